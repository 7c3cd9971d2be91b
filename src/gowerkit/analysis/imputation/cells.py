"""The value that a few donors agree on."""

from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...columns import Kind, Numeric
from ...engine.terms import Floats, Integers, Term
from ...metric.encoding import pair_distances
from ...table import Name, Table
from ...table.filling import Change, cells_at
from ...table.values import NUMBER


def choose_cells(
    kind: Kind, name: Name, pool: Table, donors: Integers, table: Table, rows: Integers
) -> dict[Name, Change]:
    """New cells for the variable's gaps in `rows`, from their donors in `pool`, nearest first.

    Each row has at least one donor; -1 pads the rest.
    """
    present, each = donors >= 0, np.arange(len(donors))
    terms = kind.encode(kind.read(pool.take(donors.ravel()), name))
    keys = np.where(present, terms[0].planes[0].reshape(donors.shape), np.nan)
    if len(terms) == 1 and terms[0].form.is_ordered:
        finer = terms[0].planes[-1].reshape(donors.shape)
        ordered, counts = np.take_along_axis(donors, np.lexsort((finer, keys)), 1), present.sum(1)
        lower, upper = ordered[each, (counts - 1) // 2], ordered[each, counts // 2]
        if isinstance(kind, Numeric) and (lower != upper).any():
            low, high = (cells_at(pool.raw(name), chosen) for chosen in (lower, upper))
            if isinstance(low[0], Real) and pool[name].numbers().unit == NUMBER:
                return {name: (rows, list(map(_between, low, high)))}
        chosen = lower
    else:
        chosen = donors[each, _most_central(terms, keys)]
    if kind.sources(name) != (name,):
        return _parts_of_a_whole(kind.sources(name), pool, chosen, table, rows)
    return {name: (rows, chosen if pool is table else cells_at(pool.raw(name), chosen))}


def _between(low: Any, high: Any) -> Any:
    """The median of an even count. Whole numbers stay whole."""
    if low == high:
        return low
    if isinstance(low, Integral) and isinstance(high, Integral):
        return (int(low) + int(high)) // 2
    return low / 2 + high / 2


def _most_central(terms: list[Term], keys: Floats) -> Integers:
    """The donor least far from the others: for labels, the commonest. Nearer ones win ties."""
    totals = np.where(keys == keys, 0.0, np.inf)
    places = np.arange(keys.size).reshape(keys.shape)
    for other in range(keys.shape[1]):
        if terms[0].form.is_label:
            gaps = keys != keys[:, [other]]
        else:
            partners = places[:, other].repeat(keys.shape[1])
            gaps = np.nan_to_num(pair_distances(terms, terms, None, partners)).reshape(keys.shape)
        totals += gaps * ~np.isnan(keys[:, [other]])
    return np.asarray(totals.round(12).argmin(axis=1))


def _parts_of_a_whole(
    sources: tuple[Name, ...], pool: Table, chosen: Integers, table: Table, rows: Integers
) -> dict[Name, Change]:
    """The donor's parts, on the scale of those that the row already has."""
    own = np.array([table[name].numbers().values[rows] for name in sources])
    given = np.array([pool[name].numbers().values[chosen] for name in sources])
    gaps = np.isnan(own)
    ours, theirs = (np.where(gaps, 0, parts).sum(axis=0) for parts in (own, given))
    factors = np.divide(ours, theirs, out=np.ones(len(rows)), where=(ours > 0) & (theirs > 0))
    changes: dict[Name, Change] = {}
    for name, gap in zip(sources, gaps, strict=True):
        pairs = zip(cells_at(pool.raw(name), chosen[gap]), factors[gap].tolist(), strict=True)
        if cells := [_scaled(*pair) for pair in pairs]:
            changes[name] = rows[gap], cells
    return changes


def _scaled(cell: Any, factor: float) -> Any:
    if isinstance(cell, Decimal):
        return (cell * Decimal(factor)).quantize(cell)
    return round(int(cell) * factor) if isinstance(cell, Integral) else cell * factor
