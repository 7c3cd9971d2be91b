"""What row weights mean where a method counts rows, or takes a sample of them.

Estimates are those of repeated rows. But a weight is no evidence: tests and numbers of neighbours
count each row once, unless the weights are so small and whole that they can be taken as copies.
Of any others, only the ratios matter here.
"""

import numpy as np

from ..engine.terms import Floats, Integers

# The usual number of neighbours, which a typical row must not fill alone. Small whole weights may
# also be a sample's: as copies, those of 1 to 10 doubled the clusters chosen in 13 public tables.
_MANY_COPIES = 5
MOST_COPIES = 25  # a rule of thumb, which bounds the memory of a table of copies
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
    """The weights in the user's own units, if they are whole and differ, and the copies of a
    typical row are too few to fill so many places among the nearest."""
    if (weights % 1).any() or weights[weights > 0].min() == weights.max():
        return None
    typical = np.average(weights, weights=weights / weights.max())
    return weights.astype(np.intp) if typical < max(places, _MANY_COPIES) else None


def counted_rows(weights: Floats, places: int = 1) -> tuple[Integers, Floats | None]:
    """The rows above 0: each once for each copy, or else once, with a weight of at least 1.

    `places` is as for `copies_of`.
    """
    if (copies := copies_of(weights, min(places, MOST_COPIES))) is not None:
        return np.arange(len(weights)).repeat(copies), None
    own = in_lightest(weights[weights > 0])
    return np.flatnonzero(weights), own if own.max() > 1 else None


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
