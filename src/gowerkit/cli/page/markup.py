"""HTML in which all text is escaped unless it was built here."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib import resources
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Text stays text, so that the browser's fonts show any script; the salt keeps pages repeatable.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "gowerkit", "font.size": 10}


class Markup(str):
    pass


def tag(name: str, /, *children: Any, **attributes: str) -> Markup:
    """An element. `class_` gives the class; children may be text, elements or lists of them."""
    listed = "".join(
        f' {key.rstrip("_")}="{html.escape(text)}"' for key, text in attributes.items()
    )
    closing = "" if name in ("img", "meta") else f"{_joined(children)}</{name}>"
    return Markup(f"<{name}{listed}>{closing}")


def _joined(child: Any) -> str:
    if isinstance(child, list | tuple):
        return "".join(map(_joined, child))
    return child if isinstance(child, Markup) else "" if child is None else html.escape(str(child))


def table(
    head: Sequence[Any], rows: Iterable[Sequence[Any]], numbers: Sequence[int] = ()
) -> Markup:
    """`numbers` lists the columns to align right."""

    def line(name: str, cells: Sequence[Any]) -> Markup:
        kinds = ({"class_": "number"} if at in numbers else {} for at in range(len(cells)))
        return tag("tr", [tag(name, cell, **kind) for cell, kind in zip(cells, kinds, strict=True)])

    body = tag("tbody", [line("td", row) for row in rows])
    return tag("div", tag("table", tag("thead", line("th", head)), body), class_="scrolls")


def figure(draw: Callable[..., object], caption: str, height: float = 3.5) -> Markup:
    """What `draw(ax=...)` draws, as a picture within the page."""
    picture = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Some distances are NaN")
        canvas = Figure((4.6, height), layout="constrained")
        draw(ax=canvas.subplots())
        canvas.savefig(picture, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))


def document(title: str, *body: Any) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        tag("title", title),
        tag("style", Markup(resources.files(__package__).joinpath("style.css").read_text())),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', tag('main', *body)), lang='en')}\n"
