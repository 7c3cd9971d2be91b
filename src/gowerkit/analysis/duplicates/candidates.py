"""The pairs of records that are worth comparing: each one's nearest, by sketches of its values.

A large table is searched only within blocks of consecutive records, in several orders. That is the
sorted neighbourhood method of Hernández and Stolfo (1995), "The merge/purge problem for large
databases".
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers, Mask, Term
from ...metric.encoding import weigh
from ...neighbors.searcher import Searcher
from ...table import Name
from .comparison import Comparison

# On 50,000 historical figures, twice the block and a third more orders add 0.001 to F1.
NEIGHBOURS, _BLOCK, _ORDERS, _NEIGHBOURS_AN_ORDER = 20, 64, 12, 5
_MOST_SEARCHED_WHOLE = 8_000  # records
_LARGEST_CHANCE = 0.1  # of agreeing, for a variable to sort by
_KEY_BITS = 21  # so that three keys fit in one integer
_BESIDE_A_GAP = 0.8  # of a term's greatest gap; a rule of thumb
_NONE = np.iinfo(np.int64).max
_LOW_BITS = 2**32 - 1
_RECORDS_A_TASK = 8192


class _Sketches(NamedTuple):
    terms: list[Term]
    sides: Mask | None  # if given, a record's neighbours are on the other side

    def take(self, records: Integers) -> "_Sketches":
        sides = None if self.sides is None else self.sides[records]
        return _Sketches([term.take(records) for term in self.terms], sides)

    def nearest(self, blocks: Floats | None, k: int, scheduler: Scheduler) -> Integers:
        """[record, neighbour], as keys that sort by distance and end in the neighbour."""
        if self.sides is None:
            searcher = Searcher(self.terms, scheduler.quiet(), blocks)
            return _as_keys(*searcher.nearest(searcher.rows, k, scheduler))
        nearest, quiet = np.full((len(self.sides), k), _NONE), scheduler.quiet()
        sides = [np.flatnonzero(self.sides), np.flatnonzero(~self.sides)]
        if min(map(len, sides)):
            for own, other in sides, sides[::-1]:
                strata = (None, None) if blocks is None else (blocks[own], blocks[other])
                searcher = Searcher(self.take(other).terms, quiet, strata[1])
                queries = searcher.queries(self.take(own).terms, quiet, strata[0])
                nearest[own] = _renumbered(_as_keys(*searcher.nearest(queries, k, quiet)), other)
        return nearest


def candidate_pairs(
    comparisons: list[Comparison], scheduler: Scheduler, sides: Mask | None = None
) -> tuple[Integers, Integers]:
    """Each pair once, with the lower record first. With `sides`, only pairs across them."""
    count = len(comparisons[0].codes)
    sketches = _Sketches(_terms(comparisons, scheduler), sides)
    work = count**2 if sides is None else 2 * int(sides.sum()) * int((~sides).sum())
    if work <= _MOST_SEARCHED_WHOLE**2:
        nearest = sketches.nearest(None, NEIGHBOURS, scheduler)
    else:
        nearest = _nearest_in_blocks(comparisons, sketches, scheduler)

    def listed(span: tuple[int, int]) -> Integers:
        some = nearest[slice(*span)]
        own, other = span[0] + np.nonzero(some != _NONE)[0], some[some != _NONE] & _LOW_BITS
        return np.asarray(np.minimum(own, other) << 32 | np.maximum(own, other))

    keys = np.concatenate(scheduler.quiet().map(listed, spans(count, _RECORDS_A_TASK)))
    keys.sort()
    keys = np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])
    return keys >> 32, keys & _LOW_BITS


def _terms(comparisons: list[Comparison], scheduler: Scheduler) -> list[Term]:
    """A variable weighs as much as agreeing on it says."""
    sketches = scheduler.quiet().map(lambda comparison: comparison.sketch(), comparisons)
    variables: dict[Name, list[Term]] = {
        at: [replace(term, fill=_BESIDE_A_GAP * term.cap, asymmetric=False) for term in terms]
        for at, terms in enumerate(sketches)
    }
    return weigh(variables, {at: 0.1 - np.log(own.chance) for at, own in enumerate(comparisons)})


def _as_keys(distances: Floats, others: Integers) -> Integers:
    bits = distances.astype(np.float32).view(np.int32).astype(np.int64)
    return np.where(others < 0, _NONE, bits << 32 | others)


def _renumbered(keys: Integers, records: Integers) -> Integers:
    others = records.take(keys & _LOW_BITS, mode="clip")
    return np.where(keys == _NONE, _NONE, keys & ~_LOW_BITS | others)


def _nearest_in_blocks(
    comparisons: list[Comparison], sketches: _Sketches, scheduler: Scheduler
) -> Integers:
    telling = sorted(comparisons, key=lambda own: own.chance / max(1, own.counts.sum()))
    telling = [own for own in telling[: _ORDERS // 2] if own.chance < _LARGEST_CHANCE] or telling
    orders = scheduler.quiet().map(partial(_order, telling), range(_ORDERS))
    best = np.full((len(orders[0]), NEIGHBOURS), _NONE)

    def improve(records: Integers) -> None:
        blocks = (np.arange(len(records)) // _BLOCK).astype(float)
        found = sketches.take(records).nearest(blocks, _NEIGHBOURS_AN_ORDER, Scheduler(1))
        both = np.sort(np.hstack([best[records], _renumbered(found, records)]))
        both[:, 1:][both[:, 1:] == both[:, :-1]] = _NONE
        best[records] = np.sort(both)[:, :NEIGHBOURS]

    for number, stage in enumerate(scheduler.stages(_ORDERS)):
        # Each order's blocks start elsewhere, so that none parts the same records twice.
        order = np.roll(orders[number], number * _BLOCK // _ORDERS)
        stage.run(improve, [order[slice(*span)] for span in spans(len(order), _RECORDS_A_TASK)])
    return best


def _order(telling: list[Comparison], number: int) -> Integers:
    """By one variable and then by two others, which differ from turn to turn."""
    turn, first = divmod(number, len(telling))
    others = telling[first + 1 :] + telling[:first]
    others = others[-turn % max(1, len(others)) :] + others
    keys = np.zeros(len(telling[0].codes), np.int64)
    for own in telling[first].blocking_keys(turn), *(other.codes for other in others[:2]):
        keys = keys << _KEY_BITS | (own + 1) >> max(0, int(own.max() + 1).bit_length() - _KEY_BITS)
    return np.argsort(keys, kind="stable")
