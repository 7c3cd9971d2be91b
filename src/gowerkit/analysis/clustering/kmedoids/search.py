"""The search for medoids: FasterPAM on a small table, or on samples that are then refined."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...._util.machine import require_memory
from ....engine.fill import fill
from ....engine.lanes import LANES
from ....engine.layout import Packed, aligned, take_lanes
from ....engine.plan import Plan, make_plan
from ....engine.scheduler import Scheduler
from ....engine.terms import Floats, Integers
from .assignment import Assignment, add_swap_changes, assign, keep_own
from .faster_pam import faster_pam

SMALL = 1500  # rows, up to which FasterPAM gets the whole matrix

# Each start solves a sample and is refined on the screening rows; the finalists then on the judged
# rows, which are enough to tell two losses apart to about a thousandth. These sizes are rules of
# thumb, checked by the loss against FasterPAM's in benchmarks/analysis.py.
_STARTS, _FINALISTS, _STARTS_IN_A_TRIAL = 6, 2, 2
_CLOSE = 1.005  # times the best loss on the screening rows, for a finalist to have a chance
_SAMPLE, _SAMPLE_A_CLUSTER = 512, 6
_SCREENING_ROWS, _SCREENING_A_CLUSTER = 4096, 100
_JUDGED_ROWS, _JUDGED_A_CLUSTER = 2**17, 4096
_FAR_ROWS = 4096
_MOST_SWAPS, _MOST_ROUNDS = 8_000_000, 50
_MOST_SCANS = 3  # rounds that try every row; the others retry the better ones
_FIRST_ROWS = 16  # for each cluster, in the first round of successive halving
_LEAST_GAIN, _SCREENING_GAIN = 1e-3, 5e-3  # of the loss, for another round to be worth its time


class Solution(NamedTuple):
    loss: float
    medoids: Integers
    assigned: Assignment


@dataclass(frozen=True)
class Search:
    """The table's rows must be in random order, so that any stretch of them is a sample."""

    table: Packed
    undefined: float
    weights: Floats | None = None  # of the rows

    @cached_property
    def _weights(self) -> Floats:
        return np.ones(self.table.rows) if self.weights is None else self.weights

    @cached_property
    def _plan(self) -> Plan:
        return make_plan(self.table, self.table)

    def best(
        self, k: int, random: np.random.Generator, scheduler: Scheduler, is_trial: bool
    ) -> Solution:
        rows = self.table.rows
        sample = max(_SAMPLE, k * _SAMPLE_A_CLUSTER)
        if rows <= max(SMALL, sample):
            return self._on_the_matrix(k, random, scheduler, is_trial)
        screening = min(rows, max(_SCREENING_ROWS, k * _SCREENING_A_CLUSTER))
        judged = min(rows, max(_JUDGED_ROWS, k * _JUDGED_A_CLUSTER))
        # The starts share the threads, as their own steps are too short to.
        stages, quiet = scheduler.stages(2), scheduler.quiet()
        stage = next(stages)
        each = stage.shared_by(_STARTS)

        def start(own: np.random.Generator) -> Solution:
            first = int(own.integers((rows - sample) // LANES + 1)) * LANES
            distances = self._matrix(first, first + sample, np.float32, each)
            weights = self._weights[first : first + sample]
            medoids = first + faster_pam(distances, own.choice(sample, k, replace=False), weights)
            return self.refine(medoids, screening, own, each, _SCREENING_GAIN)

        found = sorted(stage.map(start, random.spawn(_STARTS)), key=_loss)
        close = {
            frozenset(s.medoids.tolist()): s for s in found if s.loss <= found[0].loss * _CLOSE
        }
        finalists = list(zip(close.values(), random.spawn(_FINALISTS), strict=False))
        stage = next(stages)
        each = stage.shared_by(len(finalists))
        finals = stage.map(lambda f: self.refine(f[0].medoids, judged, f[1], each), finalists)
        best = min(finals, key=_loss)
        next(stages, None)
        if judged < rows:
            pool = self._near_medoids(best, judged, quiet)
            medoids = self.refine(best.medoids, judged, random, quiet, pool=pool).medoids
            best = self.solution(medoids, rows, quiet)
        return self._with_far_rows(best, random, quiet)

    def _with_far_rows(
        self, current: Solution, random: np.random.Generator, scheduler: Scheduler
    ) -> Solution:
        """A few remote rows can deserve a medoid, though no sample holds any of them."""
        rows = self.table.rows
        for _ in range(len(current.medoids)):
            nearest = current.assigned.nearest
            if self.weights is not None:  # a heavy row adds as much to the loss as a remote one
                nearest = nearest[:rows] * self.weights
            far = np.flatnonzero(nearest >= max(np.quantile(nearest[:_SAMPLE], 0.9), 1e-300))
            if len(far) > _FAR_ROWS:
                far = far[np.argpartition(nearest[far], -_FAR_ROWS)[-_FAR_ROWS:]]
            far = far[np.unique(nearest[far], return_index=True)[1][-LANES:]]
            swaps, gain, _ = self._successive_halving(current, rows, far, True, random, scheduler)
            if not len(swaps):
                break
            has_copies = not current.assigned.second[current.medoids].all()
            if gain < _LEAST_GAIN * current.loss and not has_copies:
                break
            current = self.solution(_swapped(current.medoids, swaps[:1]), rows, scheduler)
        return current

    def _near_medoids(self, sample: Solution, judged: int, scheduler: Scheduler) -> Integers:
        """Some of the whole table's rows, which are the nearest to each medoid."""
        labels, nearest, _ = (each[:judged] for each in sample.assigned)
        k, apart = len(sample.medoids), nearest > 0
        quota = max(1, min(judged, _MOST_SWAPS // k) * judged // (2 * k * self.table.rows))
        limits = np.zeros(k + 1)
        if apart.any():
            kept = np.flatnonzero(apart)[best_of_each(labels[apart], nearest[apart], quota)]
            np.maximum.at(limits, labels[kept].astype(np.intp), nearest[kept])
        labels, nearest, _ = self.solution(sample.medoids, self.table.rows, scheduler).assigned
        near = np.flatnonzero(nearest <= limits.max())
        near = near[(nearest[near] > 0) & (nearest[near] <= limits[labels[near].astype(np.intp)])]
        return near[: min(judged, _MOST_SWAPS // k)]

    def _on_the_matrix(
        self, k: int, random: np.random.Generator, scheduler: Scheduler, is_trial: bool
    ) -> Solution:
        rows, quiet = self.table.rows, scheduler.quiet()
        distances = self._matrix(0, rows, np.float32 if is_trial else np.float64, quiet)
        starts = _STARTS_IN_A_TRIAL if is_trial else int(np.clip(5e6 / rows**2, 3, 10))
        found = scheduler.map(
            lambda start: self.solution(faster_pam(distances, start, self.weights), rows, quiet),
            [random.choice(rows, k, False) for _ in range(starts)],
            None if rows >= _SAMPLE else 1,  # smaller ones are done before a thread has started
        )
        return min(found, key=_loss)

    def _matrix(self, start: int, stop: int, dtype: type, scheduler: Scheduler) -> Floats:
        size, part = stop - start, self.table.part(start, stop)
        what = "The matrix of a sample for so many clusters"
        require_memory(size**2 * np.dtype(dtype).itemsize, what, "Lower k.")
        distances: Floats = np.empty((size, size), dtype)
        fill(part, part, distances, self.undefined, scheduler.quiet())
        return distances

    def solution(self, medoids: Integers, rows: int, scheduler: Scheduler) -> Solution:
        """The medoids with their loss on the first `rows` rows."""
        part = self.table.part(0, rows)
        assigned = assign(self._plan, self.table, medoids, part, self.undefined, scheduler)
        own = np.flatnonzero(medoids < rows)
        keep_own(assigned, medoids[own], own)
        losses = (
            assigned.nearest
            if self.weights is None
            else assigned.nearest[:rows] * self.weights[:rows]
        )
        return Solution(float(losses.sum()), medoids, assigned)

    def refine(
        self,
        medoids: Integers,
        rows: int,
        random: np.random.Generator,
        scheduler: Scheduler,
        least_gain: float = _LEAST_GAIN,
        pool: Integers | None = None,
    ) -> Solution:
        """Swap medoids while that lowers the loss on the first `rows` rows. Others of those take
        their place, or rows of the `pool`."""
        current, shortlist, scans = self.solution(medoids, rows, scheduler), None, 0
        for _ in range(_MOST_ROUNDS):
            scanning = shortlist is None
            candidates = pool if shortlist is None else shortlist
            candidates = self._candidates(current) if candidates is None else candidates
            swaps, gain, shortlist = self._successive_halving(
                current, rows, candidates, scanning, random, scheduler
            )
            before = current.loss
            # Swaps are judged one at a time, so together they can clash. The best alone cannot.
            while len(swaps):
                tried = self.solution(_swapped(current.medoids, swaps), rows, scheduler)
                if tried.loss <= before - gain or (len(swaps) == 1 and tried.loss < before):
                    current = tried
                    break
                swaps = swaps[: len(swaps) // 2]
            scans += scanning
            if current.loss >= before * (1 - least_gain):
                if scanning or scans == _MOST_SCANS:
                    break
                shortlist = None
        return current

    def _candidates(self, current: Solution) -> Integers:
        """All rows but the medoids' copies; for very many clusters, those nearest to a medoid."""
        labels, nearest, _ = current.assigned
        candidates, k = np.flatnonzero(nearest), len(current.medoids)
        if len(candidates) * k > _MOST_SWAPS:
            quota = max(8, _MOST_SWAPS // k**2)
            return candidates[best_of_each(labels[candidates], nearest[candidates], quota)]
        return candidates

    def _successive_halving(
        self,
        current: Solution,
        rows: int,
        candidates: Integers,
        scanning: bool,
        random: np.random.Generator,
        scheduler: Scheduler,
    ) -> tuple[Integers, float, Integers]:
        """Try the candidates on ever more rows, and let only the better ones go on, as BanditPAM
        does (Tiwari and others, 2020).

        Returns the swaps (row, cluster) that gain, best first and one a cluster at most; the
        best one's gain; and the candidates that are worth trying again.
        """
        if not len(candidates):
            return np.empty((0, 2), np.intp), 0.0, candidates
        k, shortlist, packed = (
            len(current.medoids),
            candidates,
            self.table.take(candidates, scheduler),
        )
        order = np.roll(np.arange(rows), random.integers(rows))
        changes = aligned((len(packed.panels.bytes), k, LANES), np.float64)
        changes.fill(0)
        done, stop = 0, k * _FIRST_ROWS * (1 if scanning else 4)
        while True:
            last = stop >= rows or len(candidates) <= LANES
            best, leaving = add_swap_changes(
                self._plan,
                self.table,
                self.undefined,
                current.assigned,
                order[done : rows if last else stop],
                self._weights,
                packed,
                changes,
                scheduler,
            )
            if last:
                break
            kept = best_of_each(leaving, best, max(2, LANES // k, len(candidates) // (8 * k)))
            if not done and scanning:
                shortlist = candidates[kept]
            candidates, packed, changes = (
                candidates[kept],
                packed.take(kept),
                take_lanes(changes, kept),
            )
            done, stop = stop, 4 * stop
        kept = best_of_each(leaving, best, 1)
        kept = kept[np.argsort(best[kept], kind="stable")]
        kept = kept[best[kept] < -1e-12 * current.loss]
        return (
            np.column_stack((candidates[kept], leaving[kept].astype(np.intp))),
            -float(best.min()),
            shortlist,
        )


def _loss(solution: Solution) -> float:
    return solution.loss


def _swapped(medoids: Integers, swaps: Integers) -> Integers:
    medoids = medoids.copy()
    medoids[swaps[:, 1]] = swaps[:, 0]
    return medoids


def best_of_each(clusters: Floats | Integers, scores: Floats, quota: int) -> Integers:
    """The places of each cluster's lowest scores, `quota` at most."""
    order = np.argsort(clusters + scores / (3 * abs(scores).max() or 1))
    ordered = clusters[order]
    return np.concatenate((order[:quota], order[quota:][ordered[quota:] != ordered[:-quota]]))
