"""Which rows may be a query's neighbours, whatever their distance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import helper, inline, kernel
from ..engine.lanes import LANES, load, lowest_bit, to_bits
from .tree import NO_STRATUM, PackedRows


@inline
def eligible(
    queries: PackedRows, place: int, table: PackedRows, leaf: int, same_rows: bool, among: int = -1
) -> int:
    """A bit for each row of the leaf that is allowed, is in the query's stratum and is no padding.
    With `same_rows`, the query itself is left out. Only the bits of `among` can be set."""
    positions = load(table.positions, leaf * LANES)
    rows: int = among & to_bits(positions == positions)
    if same_rows:
        rows &= ~to_bits(positions == queries.positions[place])
    if len(queries.strata) and queries.strata[place] == NO_STRATUM:
        return 0
    if len(table.strata):
        rows &= to_bits(load(table.strata, leaf * LANES) == queries.strata[place])
    if len(table.allowed):
        rows = _allowed_of(rows, table, leaf)
    return rows


@helper
def _allowed_of(rows: int, table: PackedRows, leaf: int) -> int:
    allowed = 0
    while rows:
        lane = lowest_bit(rows)
        rows &= rows - 1
        allowed |= _is_allowed(table, leaf * LANES + lane) << lane
    return allowed


@inline
def _is_allowed(table: PackedRows, place: int) -> int:
    position = table.positions[np.uintp(place)]
    row = int(position) if position == position else 0
    return int(table.allowed[np.uintp(row >> 3)]) >> (row & 7) & int(position == position)


@kernel
def rule_out_empty_nodes(table: PackedRows, nodes: NDArray[Any], counts: NDArray[np.int64]) -> None:
    """Give no first row to the nodes that have no allowed row. `counts` is for the number of
    leaves with one that come before each leaf."""
    counts[0] = 0
    for leaf in range(len(counts) - 1):
        place = leaf * LANES
        while place < (leaf + 1) * LANES and not _is_allowed(table, place):
            place += 1
        counts[leaf + 1] = counts[leaf] + (place < (leaf + 1) * LANES)
    for node in nodes:
        if counts[node.first_leaf] == counts[node.last_leaf + 1]:
            node.first_row = np.inf
