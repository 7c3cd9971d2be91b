"""The warning that a matching has left its tables out of balance, and what to try."""

from typing import Any

import numpy as np

from ..._util.result_table import Row
from ...errors import Option, Part, Place, listing, warn
from ...metric.definition import Definition
from ...metric.gower import definition_of
from ...table import Numbers, Table
from ...table.values import NUMBER
from .calipers import column_caliper
from .result import Matching
from .supply import no_limit

_CALIPER = 0.1  # standard deviations, so that the difference cannot stay notable


def warn_of_poor_balance(poor: list[Row], found: Any, whole: Table, listed: Definition) -> None:
    """`poor` has the worst row first. Columns that were not matched on may be outcomes, and
    weights for a target neglect some columns on purpose. A score stands for all the columns."""
    is_known = isinstance(found, Matching)
    used = definition_of(found.metric) if is_known else listed
    sources = used.weighed_sources
    if len(sources) > 1 or set(sources) & set(listed.weighed_sources):
        poor = [row for row in poor if row["column"] in sources]
    if not poor or used.learnt == "target":
        return
    worst = poor[0]
    others = [*dict.fromkeys(row["column"] for row in poor)][1:]
    level = "" if worst["level"] is None else f" in {worst['level']!r}"
    parts: list[Part] = [
        "The balance stays poor. ",
        Place(worst["column"]),
        f" differs{level} by {abs(worst['after']):.2f} standard deviations after matching",
        f", and {listing(others, 4)} by over 0.1. " if others else ". ",
    ]
    is_crowded = not is_known or found._is_crowded
    warn(*parts, *_gentle(is_crowded, used), *_forcing(worst, whole, listed))


def _gentle(is_crowded: bool, used: Definition) -> list[Part]:
    """The remedies that keep every recipient. If those have their nearest donors already, reuse
    changes nothing: no donor is close in all the columns, but a score can balance their means."""
    if len(used.weighed_sources) == 1:
        return ["Try ", no_limit(), " first. "] if is_crowded else []
    if not is_crowded:
        return [
            "The recipients already have about their nearest donors, so try matching on a "
            "propensity score, or on fewer columns. "
        ]
    balanced: list[Part] = [" with ", Option("weights", "balanced")]
    return [
        "Try ",
        no_limit(),
        *([] if used.learnt or used.weighted else balanced),
        " first, and then matching on a propensity score. ",
    ]


def _forcing(worst: Row, whole: Table, listed: Definition) -> list[Part]:
    """The option that makes pairs agree in the worst column."""
    name, cost = worst["column"], " forces a balance there, but may leave recipients unmatched."
    column = whole[name]
    if worst["level"] == "(missing)":
        return [Option("missing", "distinct"), " pairs gaps with gaps."]
    if worst["level"] is None and isinstance(column, Numbers) and column.unit == NUMBER:
        deviation = abs((worst["served"] - worst["matched"]) / worst["after"])
        if np.isfinite(size := _CALIPER * deviation):
            return [column_caliper(name, _two_digits(size)), cost]
    if name in listed.kinds and listed.kinds[name].is_categorical:
        return [Option("by", name), cost]
    return ["A higher ", Option("weight", python="weight"), " for that column brings pairs nearer."]


def _two_digits(size: float) -> float | int:
    rounded = float(f"{size:.2g}")
    return int(rounded) if rounded.is_integer() else rounded
