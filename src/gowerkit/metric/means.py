"""The mean partial distances at which gaps count.

They come from binned values and are rounded, so a table gives the same ones in any order of its
rows, and whether it is whole or tallied piece by piece.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._util.sampling import fixed_generator
from ..columns import Kind
from ..engine.forms import Interval
from ..engine.layout import extent
from ..engine.means import mean_distance
from ..engine.passes import LONG
from ..engine.terms import FILL_STEPS, Floats, Integers, Term
from ..table import Name, Table
from ..table.joining import join_tables


def gap_mean(kind: Kind, values: Any, counts: Floats | None = None) -> float | None:
    """None if no two rows can be compared. `counts` are those of a `Histogram`."""
    terms = _binned(kind, values)
    if counts is None and len(terms) == 1:
        terms, counts = _tallied(terms[0])

    def sample(rows: Integers) -> Integers:
        """Evenly spread over the rows in the order of their values, then shuffled."""
        rows = rows[np.argsort(kind.fingerprints(values, terms[0])[rows])]
        ends = np.cumsum(np.ones(len(rows)) if counts is None else counts[0, rows])
        size = int(min(kind.sampled_rows, ends.max(initial=0)))
        chosen = fixed_generator().permutation(size) + 0.5
        places: Integers = np.searchsorted(ends, chosen * ends.max(initial=0) / max(size, 1))
        return rows[places]

    mean = mean_distance(terms, sample, counts)
    if math.isnan(mean):
        return None
    fraction, exponent = math.frexp(mean)
    return min(1.0, math.ldexp(round(fraction * FILL_STEPS) / FILL_STEPS, exponent))


def _binned(kind: Kind, values: Any) -> list[Term]:
    return [term.binned() for term in kind.encode(values)]


def _tallied(term: Term) -> tuple[list[Term], Floats | None]:
    """Binned numbers as one row for each bin, with its count, where that is quicker than a sort."""
    if term.rows >= LONG and term.form is Interval:
        (bins,) = term.planes
        low, high, gaps = extent(bins)
        if high - low < term.rows:
            counts = np.bincount(((bins[bins == bins] if gaps else bins) - low).astype(np.intp))
            used = np.flatnonzero(counts)
            return [replace(term, planes=(used.astype(float) + low,))], counts[None, used].astype(
                float
            )
    return [term], None


class Histogram(NamedTuple):
    """A variable's columns with one row for each bin, and the rows in each, [term, row]."""

    table: Table
    counts: Floats

    @classmethod
    def of(cls, kind: Kind, name: Name, table: Table, counts: Floats | None = None) -> "Histogram":
        values = kind.read(table, name)
        terms = _binned(kind, values)
        sums = np.zeros((len(terms), table.rows))
        for at, term in enumerate(terms):
            keys = kind.fingerprints(values, term)
            _, firsts, bins = np.unique(keys, return_index=True, return_inverse=True)
            sums[at, firsts] = np.bincount(bins, None if counts is None else counts[at])
        rows = np.flatnonzero(sums.any(axis=0))
        columns = {source: table[source].take(rows).compact() for source in kind.sources(name)}
        return cls(Table(columns, len(rows), columns.__getitem__), sums[:, rows])

    @classmethod
    def joined(cls, kind: Kind, name: Name, parts: Sequence["Histogram"]) -> "Histogram":
        tables, counts = zip(*parts, strict=True)
        return cls.of(kind, name, join_tables(tables), np.hstack(counts))

    def mean(self, kind: Kind, name: Name) -> float | None:
        return gap_mean(kind, kind.read(self.table, name), self.counts)
