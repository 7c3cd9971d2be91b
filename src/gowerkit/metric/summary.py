"""What fitting notes about each variable, for `describe` and for balanced weights."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from .._util.sampling import fixed_sample
from ..columns import Kind
from ..engine.means import mean_distance
from ..engine.terms import Integers
from .encoding import distinct

_SAMPLED_ROWS = 2000  # for sets, whose mean needs pairs; a rule of thumb
_MANY_GAPS = 0.2


@dataclass(frozen=True)
class Summary:
    missing: int
    mean: float | None  # partial distance, over the pairs that can be compared
    notes: tuple[str, ...]


def summarise(kind: Kind, values: Any, missing: str, rough_mean: float | None = None) -> Summary:
    """The exact mean costs a sort, which a `rough_mean` above 0 saves."""
    gaps, mean = kind.gaps(values), rough_mean
    if not mean:
        terms = kind.encode(values)
        terms = distinct(terms) if missing == "distinct" else terms
        mean = mean_distance(terms, partial(_sample, min(_SAMPLED_ROWS, kind.sampled_rows)))
    if gaps.all():
        notes = ["has no values"]
    elif not mean > 0 and len(gaps) > 1:
        hint = '; if a gap means "no", write that in its place' * bool(gaps.mean() >= _MANY_GAPS)
        notes = [f"is constant, so it tells no rows apart{hint}"]
    else:
        notes = kind.remarks(values)
    return Summary(int(gaps.sum()), mean if mean == mean else None, tuple(notes))


def _sample(size: int, rows: Integers) -> Integers:
    return rows if len(rows) <= size else rows[fixed_sample(len(rows), size)]
