"""Matching on one number, such as a propensity score, within classes of rows.

Labels may be compared too, wherever the best pairs are sure to agree on them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import distinct_rows, distinct_values
from ...engine.forms import Interval, Label
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Mask
from ...metric.encoding import pair_distances
from ...neighbors.tree import NO_STRATUM
from ...table.column import count_within
from .network import ROUNDING
from .nodes import Nodes, Pairs
from .sweep import BLOCK, Slots, Sweep, Units, advance

# Rules of thumb.
_UNITS_A_ROW = 16  # with more, listing them takes much memory, and donors are seldom contested
_STEPS_A_TASK = 2_000_000
_MARGIN = 1 - 1e-9  # for the rounding of a distance


class OneScore(NamedTuple):
    recipients: Nodes
    donors: Nodes
    term: int
    classes: tuple[Integers, Integers]  # of the recipients and of the donors
    k: int
    reuse: int
    caliper: float

    @classmethod
    def of(
        cls, recipients: Nodes, donors: Nodes, k: int, reuse: int, caliper: float
    ) -> "OneScore | None":
        """None unless the sweep gives the optimum. It cannot keep a recipient from getting one
        donor twice, so either `k` or `reuse` must be 1."""
        numbers = [at for at, term in enumerate(donors.terms) if term.form is not Label]
        most = _UNITS_A_ROW * (k * len(recipients.members) + len(donors.members))
        if len(numbers) != 1 or min(k, reuse) > 1 or int(donors.counts.sum()) * reuse > most:
            return None
        (at,), cut = numbers, len(recipients.counts)
        if not _is_plain(recipients, at) or not _is_plain(donors, at):
            return None
        score, presence = donors.terms[at], sum(term.presence for term in donors.terms)
        values = np.append(recipients.terms[at].planes[0], score.planes[0])
        span = np.fmax.reduce(values) - np.fmin.reduce(values)
        if not (span <= score.cap or caliper < score.weight / presence * _MARGIN):
            return None  # the distance would stop growing at the cap
        classes, lightest = _classes(recipients, donors)
        self = cls(recipients, donors, at, (classes[:cut], classes[cut:]), k, reuse, caliper)
        if caliper < lightest / presence * _MARGIN:
            return self
        # No recipient would pay for a label that outweighs the score, while its class has a donor.
        is_free = caliper == 1 and not donors.limited
        return self if is_free and lightest >= score.weight and self._has_enough() else None

    def _has_enough(self) -> bool:
        size = max(each.max() for each in self.classes) + 1
        demand = np.bincount(self.classes[0], self.recipients.counts, size) * self.k
        supply = np.bincount(self.classes[1], self.donors.counts, size) * self.reuse
        return bool((demand <= supply).all())

    def solve(self, random: np.random.Generator, scheduler: Scheduler) -> tuple[Pairs, Floats]:
        """As `best_pairs`."""
        (ours, our_keys), (theirs, their_keys) = self._in_order(0), self._in_order(1)
        above = np.searchsorted(their_keys, our_keys)
        lows: Integers = np.searchsorted(their_keys.real, our_keys.real, "left")
        highs: Integers = np.searchsorted(their_keys.real, our_keys.real, "right")
        to_nearest = np.full(len(self.recipients.counts), np.nan)
        if self.caliper < 1 or self.donors.limited:
            lows = _bisect(lows, above, lambda at, to: self._allows(ours[at], theirs[to]))
            highs = _bisect(above, highs, lambda at, to: ~self._allows(ours[at], theirs[to]))
        to_nearest[ours] = np.where(lows < highs, 0, np.inf)
        wanted, given = self.recipients.counts[ours], self.donors.counts[theirs] * self.reuse
        slot_ends, ends = (np.append(0, np.cumsum(each)) for each in (wanted * self.k, given))
        of_slot = np.arange(len(ours)).repeat(wanted * self.k)
        of_unit = np.arange(len(theirs)).repeat(given)
        # Ranks rise among identical slots, so that a search for one to drop soon ends.
        ranks = count_within(wanted * self.k) // wanted[of_slot] + random.random(len(of_slot))
        slots = Slots(
            our_keys.imag[of_slot],
            ends[lows][of_slot],
            ends[highs][of_slot],
            ends[above][of_slot],
            np.sort(of_slot + 1j * ranks).imag.copy(),
            np.zeros(len(of_slot), bool),
        )
        first_slots = slot_ends[np.searchsorted(our_keys, their_keys)]
        units = Units(their_keys.imag[of_unit], first_slots[of_unit], of_unit, ends)
        used = _used_units(slots, units, random, scheduler)
        return self._pairs(ours[of_slot[slots.served]], theirs[of_unit[used]]), to_nearest

    def _in_order(self, side: int) -> tuple[Integers, NDArray[np.complex128]]:
        """The nodes that can be matched, by class and score; and those two as complex numbers."""
        nodes = self.donors if side else self.recipients
        values = nodes.terms[self.term].planes[0]
        known = ~np.isnan(values)
        rows = np.flatnonzero(
            known if nodes.strata is None else known & (nodes.strata != NO_STRATUM)
        )
        rows = rows[np.lexsort((values[rows], self.classes[side][rows]))]
        return rows, self.classes[side][rows] + 1j * values[rows]

    def _allows(self, ours: Integers, theirs: Integers) -> Mask:
        allowed = np.ones(len(ours), bool)
        if self.caliper < 1:
            allowed &= self._distances(ours, theirs) <= self.caliper
        for own, other in zip(self.recipients.limited, self.donors.limited, strict=True):
            allowed &= abs(own.planes[0][ours] - other.planes[0][theirs]) <= own.cap
        return allowed

    def _distances(self, ours: Integers, theirs: Integers) -> Floats:
        if not len(ours):
            return np.empty(0)
        return pair_distances(self.recipients.terms, self.donors.terms, ours, theirs)

    def _pairs(self, ours: Integers, theirs: Integers) -> Pairs:
        """From the nodes of the slots and units that are paired in order."""
        starts = np.flatnonzero(np.diff(ours, prepend=-1) | np.diff(theirs, prepend=-1))
        flows, ours, theirs = np.diff(starts, append=len(ours)), ours[starts], theirs[starts]
        return Pairs(ours, theirs, flows, self._distances(ours, theirs))


def _is_plain(nodes: Nodes, at: int) -> bool:
    """Whether the distance within a class, and every caliper, depend on the score alone."""
    score = nodes.terms[at]
    return (
        score.form is Interval
        and not any(term.asymmetric for term in nodes.terms)
        and (len(nodes.terms) == 1 or not any(term.missing().any() for term in nodes.terms))
        and all(np.array_equal(t.planes[0], score.planes[0], True) for t in nodes.limited)
    )


def _classes(recipients: Nodes, donors: Nodes) -> tuple[Integers, float]:
    """A number for each combination of stratum and labels, in one table and then the other; and
    the least weight among the labels that vary within a stratum."""

    def coded(ours: Floats, theirs: Floats) -> tuple[Integers, int]:
        values, codes = distinct_values(np.append(ours, theirs))
        return codes, len(values)

    count, lightest = len(recipients.counts) + len(donors.counts), np.inf
    strata: tuple[Integers, int] = np.zeros(count, np.intp), 1
    counted = np.ones(count, bool)
    if recipients.strata is not None and donors.strata is not None:
        strata = coded(recipients.strata, donors.strata)
        counted[: len(recipients.strata)] = recipients.strata != NO_STRATUM
    columns = [strata]
    for ours, theirs in zip(recipients.terms, donors.terms, strict=True):
        if ours.form is Label:
            columns.append(coded(ours.planes[0], theirs.planes[0]))
            codes, within = columns[-1][0][counted], strata[0][counted]
            any_code = np.empty(strata[1], np.intp)
            any_code[within] = codes
            if (any_code[within] != codes).any():
                lightest = min(lightest, ours.weight)
    return distinct_rows(columns, count), lightest


def _bisect(
    lows: Integers, highs: Integers, holds: Callable[[Integers, Integers], Mask]
) -> Integers:
    """For each span, the first place from which on `holds(spans, places)` is true, or its end."""
    lows, highs = lows.copy(), highs.copy()
    while len(spans := np.flatnonzero(lows < highs)):
        middles = (lows[spans] + highs[spans]) // 2
        found = holds(spans, middles)
        highs[spans[found]], lows[spans[~found]] = middles[found], middles[~found] + 1
    return lows


def _used_units(
    slots: Slots, units: Units, random: np.random.Generator, scheduler: Scheduler
) -> Integers:
    """Run the sweep, which also marks the slots that are served."""
    count, done, top = len(slots.values), 0, 0
    blocks, values = np.full(count + 1, -1, BLOCK), np.append(slots.values, units.values)
    rounding = ROUNDING * float(np.ptp(values)) if count else 0.0
    sweep = Sweep(slots, units, blocks, rounding, int(random.integers(2**62)))
    with scheduler.reporting(count) as report:
        while done < count:
            done, top = advance(sweep, done, top, _STEPS_A_TASK)
            report(done)
    starts, stops = blocks["start"][1 : top + 1], blocks["stop"][1 : top + 1]
    return np.asarray(starts.repeat(stops - starts) + count_within(stops - starts))
