"""What fitting notes about each variable, for `describe` and for balanced weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..columns import Kind
from ..engine.means import mean_distance
from .encoding import variable_terms


@dataclass(frozen=True)
class Summary:
    missing: int
    mean: float | None  # partial distance, over the pairs that can be compared
    notes: tuple[str, ...]


def summarise(kind: Kind, values: Any, missing: str) -> Summary:
    terms = variable_terms(kind, values, None, "skip")
    gaps = np.isnan(terms[0].planes[0])
    if missing != "skip":
        terms = variable_terms(kind, values, None, missing)
    mean = mean_distance(terms)
    if gaps.all():
        notes = ["has no values"]
    elif not mean > 0 and len(gaps) > 1:
        notes = ["is constant, so it tells no rows apart"]
    else:
        notes = kind.remarks(values)
    return Summary(int(gaps.sum()), mean if mean == mean else None, tuple(notes))
