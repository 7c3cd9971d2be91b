"""How much closer each row is to its own cluster than to the next."""

from typing import Any, Unpack

import numpy as np

from ..engine.scheduler import Progress, Scheduler, spans
from ..engine.terms import Floats, Integers
from ..errors import GowerError
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower
from ..table import read_table
from .sums import Sums
from .sums.columnwise import WIDEST


def silhouette(
    table: Any,
    labels: Any,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Floats:
    """Each row's exact silhouette, from -1 to 1. A row alone in its cluster gets 0."""
    scheduler, table = Scheduler(threads, progress), read_table(table)
    clusters, names = read_labels(labels, table.rows)
    if len(names) < 2:
        raise GowerError("All rows have the same label. A silhouette needs two or more clusters.")
    definition, (values,) = prepare([table], metric, options, scheduler)
    sums = Sums(definition.encode(values), definition.undefined, "A silhouette")
    return silhouettes(sums, clusters, scheduler)


def read_labels(labels: Any, rows: int) -> tuple[Integers, list[Any]]:
    """Labels of any type as numbers from 0, and the label that each number stands for."""
    if isinstance(labels, str) or np.ndim(labels) != 1:
        raise GowerError(f"labels must be a sequence with one label a row, not {labels!r:.60}.")
    if len(labels) != rows:
        raise GowerError(f"There are {len(labels):,} labels for {rows:,} rows. Give one a row.")
    column = read_table({"labels": labels})["labels"].labels()
    if column.codes.min() < 0:
        raise GowerError(
            f"Row {column.codes.argmin()} has no label. Give it one, or leave the row out."
        )
    return (np.cumsum(column.counts > 0) - 1)[column.codes], column.used()


def silhouettes(sums: Sums, clusters: Integers, scheduler: Scheduler) -> Floats:
    sizes = np.bincount(clusters)
    own, other = np.empty(len(clusters)), np.full(len(clusters), np.inf)
    batches = spans(len(sizes), WIDEST)
    for stage, (start, stop) in zip(scheduler.stages(len(batches)), batches, strict=True):
        members = np.flatnonzero((start <= clusters) & (clusters < stop))
        places = clusters[members] - start
        indicators = np.eye(stop - start).take(places, axis=0)
        totals = sums.times(indicators, stage, members if len(batches) > 1 else None)
        own[members] = totals[members, places]
        totals[members, places] = np.inf
        for total, size in zip(totals.T, sizes[start:stop], strict=True):
            np.minimum(other, total / size, out=other)
    mates = sizes[clusters] - 1
    own = own.clip(0) / mates.clip(1)
    larger = np.maximum(own, other)
    scores = np.zeros(len(own))
    np.divide(other - own, larger, out=scores, where=(mates > 0) & (larger > 0))
    return scores
