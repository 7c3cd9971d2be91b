"""Whether donors are scarce, and the warning that says why some recipients lack them."""

import numpy as np

from ..._util.result_table import counted
from ...engine.terms import Floats, Mask
from ...errors import Option, Part
from .calipers import Calipers

# In eight public tables, reuse did little for the balance up to 1.03; the others were over 1.4.
_CROWDED = 1.15


def is_crowded(distances: Floats, nearest: Floats) -> bool:
    """Whether the recipients' first donors are much farther than their nearest."""
    return bool(np.nansum(distances) > _CROWDED * nearest[distances >= 0].sum())


def causes(
    short: Mask, nearest: Floats, calipers: Calipers, k: int, is_limited: bool, has_strata: bool
) -> list[Part]:
    """From each recipient's distance to its nearest donor."""
    lack = "no donor" if k == 1 else f"fewer than {k} donors"
    total, alone = int(short.sum()), int(np.isnan(nearest[short]).sum())
    far = int((nearest[short] > calipers.overall).sum())
    parts: list[Part] = [f"{total:,} of {counted(len(short), 'recipient')} got {lack}."]
    if alone:
        parts += [f" For {alone:,}, no donor can be compared"]
        parts += [" within their class of ", Option("by"), "."] if has_strata else ["."]
    if far and calipers.columns:
        parts += [f" For {far:,}, no donor{' of their class' * has_strata} lies within "]
        parts += [Option("caliper"), "; a gap in a limited column never does."]
    elif far:
        parts += [f" For {far:,}, the nearest donor lies beyond "]
        parts += [Option("caliper", calipers.overall), "."]
    if rest := total - alone - far:
        limits = [" in their class"] * has_strata + [" within the caliper"] * bool(calipers)
        parts += [f" For {rest:,}, there are too few donors{' and'.join(limits)}"]
        parts += ["; a higher ", Option("reuse"), " lets each serve more."] if is_limited else ["."]
    return parts
