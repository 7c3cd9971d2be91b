"""The report's plots, as addresses that hold the picture itself."""

import base64
import io
import math
import warnings
from collections.abc import Callable
from functools import partial

from .. import plot
from ..errors import needing
from .findings import Findings

with needing("plot"):
    import matplotlib
    from matplotlib.figure import Figure

# Text stays text, so that the browser's fonts show any script; the salt keeps pages repeatable.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "gowerkit", "font.size": 10}


def draw_pictures(found: Findings) -> dict[str, str]:
    """Those that the findings allow, by name."""
    metric, labels = found.clusters.metric, found.labels
    for_bars = 0.8 + 0.25 * min(20, len(metric.columns))
    drawn = {"matrix": _picture(partial(plot.matrix, found.members, labels, metric=metric), 3.5)}
    if found.space is not None:
        drawn["map"] = _picture(partial(plot.embedding, found.space, labels), 3.5)
    if found.clusters.scores:
        drawn["scores"] = _picture(partial(plot.scores, found.clusters), 3)
    if found.silhouettes is not None:
        drawn["silhouettes"] = _picture(partial(plot.silhouettes, found.silhouettes, labels), 3)
    if not all(map(math.isnan, metric.describe()["share"])):
        drawn["shares"] = _picture(partial(plot.shares, metric), for_bars)
    return drawn


def _picture(draw: Callable[..., object], height: float) -> str:
    svg = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Some distances are NaN")
        canvas = Figure((4.6, height), layout="constrained")
        draw(ax=canvas.subplots())
        canvas.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
