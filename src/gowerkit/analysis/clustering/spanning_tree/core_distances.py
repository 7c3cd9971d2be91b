"""Core distances: from each row to its `min_samples`th nearest, counting itself and all copies."""

from functools import partial

import numpy as np

from ....engine.passes import by_rows
from ....engine.scheduler import Scheduler, spans
from ....engine.terms import Floats, Integers
from ....neighbors.result import Neighbors
from ....neighbors.searcher import Searcher
from ....sums import Patterns
from ..unique_rows import UniqueRows

# These two bound the memory when `min_samples` is large.
_MOST_KEPT = 16  # neighbours for each row
_NEIGHBOURS_AT_ONCE = 2**23


def core_distances(
    searcher: Searcher, unique: UniqueRows, min_samples: int, k: int, scheduler: Scheduler
) -> tuple[Floats, Neighbors]:
    """For each unique row, its core distance and the first few of its k nearest."""
    count, kept = len(unique.counts), min(k, _MOST_KEPT)
    cores = np.zeros(count)
    nearest = Neighbors(np.empty((count, kept)), np.empty((count, kept), int))
    undefined = None if unique.searchable else Patterns(unique.terms).undefined_with(unique.counts)
    positions = searcher.rows.rows.positions

    def note(places: Integers, found: Neighbors, part: slice) -> None:
        rows, distances = positions[places[part]].astype(np.intp), found.distances[part]
        indices = found.indices[part]
        nearest.distances[rows], nearest.indices[rows] = distances[:, :kept], indices[:, :kept]
        if min_samples == 1:
            return
        others = np.where(indices < 0, 0, unique.counts[indices])
        others -= indices == rows[:, None]
        covered = np.cumsum(others, axis=1, out=others)
        cores[rows] = _nth_distance(distances, covered, min_samples - 1)
        if undefined is not None:
            # The search skipped these rows, which all lie at the distance given for them.
            beyond = _nth_distance(distances, covered, min_samples - 1 - undefined[rows, None])
            cores[rows] = np.minimum(cores[rows], np.maximum(beyond, unique.undefined))

    filled, batches = np.flatnonzero(positions >= 0), spans(count, max(1, _NEIGHBOURS_AT_ONCE // k))
    for stage, batch in zip(scheduler.stages(len(batches)), batches, strict=True):
        places = filled[slice(*batch)]
        found = searcher.nearest(searcher.rows.at(places, None, stage), k, stage)
        by_rows(partial(note, places, found), len(places), stage)
    return cores, nearest


def _nth_distance(distances: Floats, covered: Integers, n: int | Floats) -> Floats:
    """For each query, the least distance that covers n other rows; infinite if none does."""
    enough = covered >= n
    found = np.take_along_axis(distances, enough.argmax(axis=1)[:, None], 1)
    return np.where(np.less_equal(n, 0), 0.0, np.where(enough[:, -1:], found, np.inf))[:, 0]
