"""What row weights mean where a method counts rows, or takes a sample of them.

Estimates are those of repeated rows. But a weight is no evidence: tests and numbers of neighbours
count each row once, unless the weights are so small and whole that they can be taken as copies.
Only the ratios of the weights matter here.
"""

import numpy as np

from ..engine.terms import Floats, Integers

# A rule of thumb. It is the usual number of neighbours, which a typical row must not fill alone.
_MANY_COPIES = 5
_MOST_COPIES = 25  # a rule of thumb, which bounds the memory of a table of copies
_WIDEST_RATIO = 1e12  # beyond which a row is lost in the rounding of a sum anyway


def in_lightest(weights: Floats) -> Floats:
    """In units of the lightest above 0."""
    least = max(weights[weights > 0].min(), weights.max() / _WIDEST_RATIO)
    return np.where(weights > 0, (weights / least).clip(1), 0)


def as_counts(weights: Floats) -> Floats:
    """As they are, or scaled up until no row that counts is less than one row."""
    return weights if 1 <= weights[weights > 0].min() <= _WIDEST_RATIO else in_lightest(weights)


def effective_rows(weights: Floats) -> float:
    """How many rows of equal weight would give as precise a mean (Kish, 1965)."""
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / np.square(shares).sum())


def copies_of(weights: Floats, places: int = 1) -> Integers | None:
    """The least whole numbers in the ratios of the weights, if the copies of a typical row are too
    few to fill so many places among the nearest."""
    ratios = in_lightest(weights)
    typical = ratios.sum() / effective_rows(ratios)
    for lightest in range(1, int(np.ceil(max(places, _MANY_COPIES) / typical))):
        copies = np.rint(ratios * lightest)
        if np.abs(copies - ratios * lightest).max() < 1e-6:
            return copies.astype(np.intp)
    return None


def counted_rows(weights: Floats, places: int = 1) -> tuple[Integers, Floats | None]:
    """The rows above 0: each once for each copy, or else once, with a weight of at least 1.

    `places` is as for `copies_of`, but holds only for weights that are the least whole numbers.
    """
    copies = copies_of(weights, min(places, _MOST_COPIES))
    if copies is not None and not np.array_equal(copies, weights):  # then they are hardly counts
        copies = copies_of(weights)
    if copies is not None:
        return np.arange(len(weights)).repeat(copies), None
    return np.flatnonzero(weights), in_lightest(weights[weights > 0])


def by_priority(weights: Floats, random: np.random.Generator) -> tuple[Integers, Floats]:
    """The rows in a random order that favours the heavy, for priority sampling (Duffield, Lund and
    Thorup, 2007); and the priority of the next one after each. `sampled_weights` needs those."""
    priorities = weights / (1 - random.random(len(weights)))
    order = np.argsort(-priorities)
    return order, np.append(priorities[order], 0)[1:]


def sampled_weights(weights: Floats, priorities: Floats, rows: int) -> Floats:
    """Those under which the first rows by priority stand for all, with a mean of 1."""
    own = np.maximum(weights[:rows], priorities[:rows][-1])
    return np.asarray(own / own.mean())


def thinned(weights: Floats) -> Integers:
    """Different rows that are like the population: those of typical weight or more, and of the
    lighter ones a share in proportion, by systematic sampling."""
    chances = (weights * (effective_rows(weights) / weights.sum())).clip(max=1)
    return np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))


def resampled(weights: Floats, count: int, start: float = 0.5) -> Integers:
    """So many rows in order, each about as often as its share asks: systematic resampling."""
    ends = np.cumsum(weights)
    rows: Integers = np.searchsorted(ends[:-1], (np.arange(count) + start) * (ends[-1] / count))
    return rows
