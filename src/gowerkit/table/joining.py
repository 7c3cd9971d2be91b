"""Tables end to end, for what must be learnt from all their rows at once."""

from collections.abc import Sequence

import numpy as np

from .column import Column, Labels, Lists, Numbers
from .table import Table
from .values import Label


def join_tables(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    rows = sum(table.rows for table in tables)
    return Table(tables[0].names, rows, lambda name: _join([table[name] for table in tables]))


def _join(parts: Sequence[Column]) -> Column:
    filled = [part for part in parts if not part.is_empty()] or parts
    place = parts[0].place
    if all(isinstance(part, Numbers) for part in filled):
        numbers = [part.numbers() for part in parts]
        values, rest = np.concatenate([part.values for part in numbers]), None
        if any(part.rest is not None and part.rest.any() for part in numbers):
            rest = np.concatenate([np.zeros(len(p)) if p.rest is None else p.rest for p in numbers])
        return Numbers(place, values, filled[0].numbers().unit, rest)
    if any(isinstance(part, Lists) for part in filled):
        sizes = [p.sizes if isinstance(p, Lists) else np.full(len(p), -1) for p in parts]
        members = [part.members for part in parts if isinstance(part, Lists)]
        return Lists(place, np.concatenate(sizes), _join_labels(members))
    return _join_labels([part.labels() for part in parts])


def _join_labels(parts: Sequence[Labels]) -> Labels:
    positions: dict[Label, int] = {}
    codes = []
    for part in parts:
        renumbered = [positions.setdefault(label, len(positions)) for label in part.values]
        are_kept = renumbered == list(range(len(renumbered)))
        codes.append(part.codes if are_kept else np.array([*renumbered, -1]).take(part.codes))
    return Labels(parts[0].place, np.concatenate(codes, dtype=np.intp), list(positions))
