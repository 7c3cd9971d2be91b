"""Matching on one number, such as a propensity score, within classes of rows.

Labels may be compared too, wherever the best pairs are sure to agree on them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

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


class _Line(NamedTuple):
    """The nodes of one table that can be matched. A donor counts once for each service."""

    nodes: Integers
    classes: Integers
    values: Floats
    counts: Integers

    def in_order(self) -> "_Line":
        order = np.lexsort((self.values, self.classes))
        return _Line(self.nodes[order], self.classes[order], self.values[order], self.counts[order])

    def places_of(self, other: "_Line") -> Integers:
        """For each of the other's nodes, the first of these that is not before it."""
        return np.searchsorted(self.classes + 1j * self.values, other.classes + 1j * other.values)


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
        demand, supply = self._totals()
        return bool((demand * self.k <= supply).all())

    def _totals(self) -> tuple[Floats, Floats]:
        """Each class's recipients, and the services that its donors can give."""
        size = max(each.max() for each in self.classes) + 1
        ours, theirs = (
            np.bincount(line.classes, line.counts, size) for line in map(self._line, range(2))
        )
        return ours.astype(float), theirs.astype(float)

    def solve(self, random: np.random.Generator, scheduler: Scheduler) -> tuple[Pairs, Floats]:
        """As `best_pairs`. The sweep is slow to choose who goes without, so it is spared that
        where it can be: in a class that is short of donors, the donors choose the recipients."""
        ours, theirs = self._line(0).in_order(), self._line(1).in_order()
        demand, supply = self._totals()
        is_free = self.caliper == 1 and not self.donors.limited
        is_short = (supply < demand) & (is_free or self.k == 1)
        each = np.full(len(demand), self.k)
        if is_free:  # no recipient gets two more donors than another
            each = np.minimum(each, np.ceil(supply / demand.clip(1)).astype(int))
        windows = _windows(ours, theirs, None if is_free else self._allows)
        to_nearest = np.full(len(self.recipients.counts), np.nan)
        to_nearest[ours.nodes] = np.where(windows[0] < windows[1], 0, np.inf)
        wanted = (each * ~is_short)[ours.classes]
        served, serving = _swept(ours, wanted, theirs, windows, random, scheduler)
        if (wanted := is_short[theirs.classes]).any():
            windows = _windows(theirs, ours, None if is_free else lambda a, b: self._allows(b, a))
            more = _swept(theirs, wanted.astype(int), ours, windows, random, scheduler.quiet())
            served, serving = np.append(served, more[1]), np.append(serving, more[0])
        return self._pairs(served, serving), to_nearest

    def _line(self, side: int) -> "_Line":
        nodes = self.donors if side else self.recipients
        values = nodes.terms[self.term].planes[0]
        known = ~np.isnan(values)
        rows = np.flatnonzero(
            known if nodes.strata is None else known & (nodes.strata != NO_STRATUM)
        )
        counts = nodes.counts[rows] * (self.reuse if side else 1)
        return _Line(rows, self.classes[side][rows], values[rows], counts)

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


def _windows(
    ours: _Line, theirs: _Line, allows: Callable[[Integers, Integers], Mask] | None
) -> tuple[Integers, Integers]:
    """Where the nodes start that each of ours may be paired with, and where they stop."""
    lows = np.searchsorted(theirs.classes, ours.classes, "left")
    highs = np.searchsorted(theirs.classes, ours.classes, "right")
    if allows is None:
        return lows, highs
    above = theirs.places_of(ours)
    return (
        _bisect(lows, above, lambda at, to: allows(ours.nodes[at], theirs.nodes[to])),
        _bisect(above, highs, lambda at, to: ~allows(ours.nodes[at], theirs.nodes[to])),
    )


def _swept(
    ours: _Line,
    wanted: Integers,
    theirs: _Line,
    windows: tuple[Integers, Integers],
    random: np.random.Generator,
    scheduler: Scheduler,
) -> tuple[Integers, Integers]:
    """Both nodes of each pair, where each row of a node of ours has `wanted` slots."""
    sizes = ours.counts * wanted
    slot_ends, ends = (np.append(0, np.cumsum(each)) for each in (sizes, theirs.counts))
    of_slot, of_unit = (np.arange(len(each)).repeat(each) for each in (sizes, theirs.counts))
    # Ranks rise among identical slots, so that a search for one to drop soon ends.
    ranks = count_within(sizes) // ours.counts[of_slot] + random.random(len(of_slot))
    slots = Slots(
        ours.values[of_slot],
        ends[windows[0]][of_slot],
        ends[windows[1]][of_slot],
        ends[theirs.places_of(ours)][of_slot],
        np.sort(of_slot + 1j * ranks).imag.copy(),
        np.zeros(len(of_slot), bool),
    )
    units = Units(theirs.values[of_unit], slot_ends[ours.places_of(theirs)][of_unit], of_unit, ends)
    used = _used_units(slots, units, random, scheduler)
    return ours.nodes[of_slot[slots.served]], theirs.nodes[of_unit[used]]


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
