"""What one piece of a table says about a choice of medoids. The pieces' findings add up."""

from typing import NamedTuple

import numpy as np

from ...engine.lanes import LANES
from ...engine.layout import aligned, pack
from ...engine.plan import make_plan
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...errors import UNDEFINED, GowerError
from ...metric.definition import Definition
from ...table import Table
from .assignment import add_swap_changes, assign


class Verdict(NamedTuple):
    loss: float
    sizes: Integers
    changes: Floats  # of the loss, [candidate, the medoid that it would replace]


def judge(
    definition: Definition, piece: Table, candidates: Table, medoids: Integers, scheduler: Scheduler
) -> Verdict:
    """`medoids` are positions among the candidates."""
    values, k, undefined = definition.read(candidates), len(medoids), definition.fill_value
    x = pack(definition.encode(values))
    y = pack(definition.encode(definition.read(piece), values))
    assigned = assign(make_plan(x, y), x, medoids, y, undefined, scheduler)
    labels = assigned.labels[: y.rows].astype(np.intp)
    if labels.min() < 0:
        raise GowerError(
            f"Row {labels.argmin()} of {piece.title} has no column to compare with any medoid. "
            "Drop such rows, or set ",
            UNDEFINED,
            " to a distance for them.",
        )
    changes = aligned((len(x.panels.bytes), k, LANES), np.float64)
    changes.fill(0)
    rows = np.arange(y.rows)
    add_swap_changes(make_plan(y, x), y, undefined, assigned, rows, x, changes, scheduler)
    changes = np.nan_to_num(changes.transpose(0, 2, 1).reshape(-1, k)[: x.rows], nan=np.inf)
    return Verdict(float(assigned.nearest.sum()), np.bincount(labels, minlength=k), changes)
