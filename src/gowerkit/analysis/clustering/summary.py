"""Each cluster's medians and shares in every column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._util.result_table import ResultTable, cell_text
from ...columns import Kind
from ...columns.phrases import fewest_holders, percent
from ...engine.terms import Floats, Integers, Mask
from ...errors import GowerError
from ...meanings.identifiers import why_identifier
from ...metric.definition import Definition
from ...table import Column, Labels, Lists, Name, Numbers, Table
from ...table.values import NUMBER, TEXT
from .medoids import members_of

_MOST_LABELS = 8  # of one column
_FEW_GAPS = 0.05  # of each cluster's rows, which get no line of their own


class _Line(NamedTuple):
    measure: str
    cells: list[Any]  # for all rows, and then for each cluster
    effects: Floats  # for each cluster
    is_share: bool = True


class Summary(ResultTable):
    """A row for each column's median, or for the share of each of its common labels.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are column, measure, all, "cluster 0" and so on, effect,
    and compared. Columns with the largest effect come first, and identifiers are left out.

    An effect is Cliff's delta between a cluster and all other rows: how much likelier a member is
    to have the higher value than the lower. For a share, that is the difference in shares. The
    field has the largest in size, from 0 to 1.

    Attributes
    ----------
    effects : list of ndarray
        For each row, each cluster's effect, from -1 to 1.
    texts : list of list of str
        For each row, its values as they are printed.

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10]}
    >>> gk.cluster(table, 2).summary(table)["cluster 1"]
    [2, 9.5]
    """

    def __init__(self, lines: list[tuple[Name, bool | None, _Line]], k: int) -> None:
        self._values = ["all", *(f"cluster {at}" for at in range(k))]
        self.formats = dict.fromkeys([*self._values, "effect"], ".2f")
        self.effects = [line.effects for _, _, line in lines]
        self.texts = [[_text(cell, line.is_share) for cell in line.cells] for _, _, line in lines]
        rows = [
            {
                "column": name,
                "measure": line.measure,
                **dict(zip(self._values, line.cells, strict=True)),
                "effect": np.nan if is_compared is None else float(_size(line)),
                "compared": is_compared,
            }
            for name, is_compared, line in lines
        ]
        super().__init__(rows)

    def _grid(self) -> list[list[str]]:
        body = [
            [
                cell_text(row["column"]),
                cell_text(row["measure"]),
                *own,
                cell_text(row["effect"], ".2f"),
            ]
            for row, own in zip(self._rows, self.texts, strict=True)
        ]
        return [["column", "measure", *self._values, "effect"], *body]


def summarise(table: Table, definition: Definition, labels: Integers, k: int) -> Summary:
    """Noise counts among all rows."""
    kinds = {s: kind for name, kind in definition.kinds.items() for s in kind.sources(name)}
    weighed, groups = set(definition.weighed_sources), _Groups(labels, k)
    table = definition.align(table)
    columns = []
    for name in table.names:
        try:
            lines = list(_lines(table, name, kinds.get(name), groups))
        except GowerError:
            if name in weighed:
                raise
            continue  # a column that was not compared may hold cells that cannot be read
        if lines:
            columns.append([(name, name in weighed, line) for line in lines])
    columns.sort(key=lambda own: -max(_size(line) for _, _, line in own))
    sizes = _Line("count", [table.rows, *groups.sizes[1:].tolist()], np.zeros(k), is_share=False)
    return Summary([("(rows)", None, sizes), *(line for own in columns for line in own)], k)


class _Groups:
    """The rows in no cluster are group 0, and the clusters follow."""

    def __init__(self, labels: Integers, k: int) -> None:
        self.of_row, self.sizes = labels + 1, np.bincount(labels + 1, minlength=k + 1)
        self.members = members_of(labels, k)

    def count(self, rows: Mask | Integers) -> Integers:
        return np.bincount(self.of_row[rows], minlength=len(self.sizes))

    def share(self, measure: str, counts: Integers, known: Integers) -> _Line:
        with np.errstate(invalid="ignore", divide="ignore"):
            own, rest = counts / known, (counts.sum() - counts) / (known.sum() - known)
            cells = [float(counts.sum() / known.sum()), *own[1:].tolist()]
        return _Line(measure, cells, np.nan_to_num(own - rest)[1:])


def _lines(table: Table, name: Name, kind: Kind | None, groups: _Groups) -> Iterator[_Line]:
    column: Column = table[name]
    if kind is None and why_identifier(name, column):
        return
    if kind is not None and kind.sources(name) == (name,) and not kind.is_quantity:
        values = kind.read(table, name)
        column = values if (tags := kind.tags(values)) is None else tags
    elif isinstance(column, Labels) and not (column.categorical or column.ordered):
        is_measured = len(column.values) > 2 and len(column.units) == 1 and TEXT not in column.units
        column = column.numbers() if is_measured else column
    gaps = column.gaps()
    if gaps.all():
        return
    known = groups.count(~gaps)
    if isinstance(column, Numbers):
        yield from _numbers(table, name, kind, column, groups, known)
    else:
        yield from _labels(column, getattr(kind, "levels", None), groups, known)
    missing = groups.share("(missing)", groups.sizes - known, groups.sizes)
    if np.nanmax(missing.cells) >= _FEW_GAPS:
        yield missing


def _numbers(
    table: Table, name: Name, kind: Kind | None, column: Numbers, groups: _Groups, known: Integers
) -> Iterator[_Line]:
    values = column.values
    ordered = np.sort(values)[: known.sum()]
    if column.unit == NUMBER and (ordered[0], ordered[-1]) == (0, 1) and not (ordered % 1).any():
        yield groups.share("is 1", groups.count(values == 1), known)
        return
    if kind is not None and kind.sources(name) == (name,) and not kind.is_quantity:
        parts = [table, *(table.take(rows) if len(rows) else None for rows in groups.members)]
        cells = [part and kind.typical(part, table, table, name) for part in parts]
        yield _Line("typical", cells, np.zeros(len(groups.members)), is_share=False)  # on a circle
        return
    cells, effects = [_median(column, ordered)], np.zeros(len(groups.members))
    for at, rows in enumerate(groups.members):
        own = np.sort(values[rows])[: known[at + 1]]
        cells.append(_median(column, own))
        if 0 < len(own) < len(ordered):
            places = np.searchsorted(ordered, own) + np.searchsorted(ordered, own, "right")
            effects[at] = (places.mean() - len(ordered)) / (len(ordered) - len(own))
    yield _Line("median", cells, effects, is_share=False)
    middle = ordered[(len(ordered) - 1) // 2]
    if column.unit == NUMBER and np.mean(ordered == middle) > 0.5 and middle < ordered[-1]:
        yield groups.share(f"above {middle:.6g}", groups.count(values > middle), known)


def _median(column: Numbers, ordered: Floats) -> Any:
    """Of dates and durations, the lower one."""
    if not len(ordered):
        return None
    lower, upper = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    middle = lower / 2 + upper / 2 if column.unit == NUMBER else lower
    return replace(column, values=np.array([middle]), rest=None).cell(0)


def _labels(
    column: Labels | Lists, levels: Any, groups: _Groups, known: Integers
) -> Iterator[_Line]:
    """The labels that tell the most, of those that several rows have."""
    rows, labels = (
        column.distinct_members() if isinstance(column, Lists) else (np.arange(len(column)), column)
    )
    common = np.argsort(-labels.counts, kind="stable")[: 5 * _MOST_LABELS]
    common = common[labels.counts[common] >= fewest_holders(len(column))]
    if isinstance(column, Labels) and set(map(repr, labels.used())) in (
        {"0", "1"},
        {"False", "True"},
    ):
        common = np.array([labels.positions[1]])
    lines = {
        code: groups.share(
            labels.word(labels.values[code]),
            groups.count(rows[labels.codes == code]),
            known,
        )
        for code in common.tolist()
    }
    kept = set(sorted(lines, key=lambda code: -_size(lines[code]))[:_MOST_LABELS])
    levels = levels or (labels.values if labels.ordered else ())
    places = {labels.positions.get(level): at for at, level in enumerate(levels)}
    yield from (
        lines[code] for code in sorted(lines, key=lambda c: places.get(c, 0)) if code in kept
    )


def _size(line: _Line) -> float:
    return float(np.abs(line.effects).max(initial=0))


def _text(cell: Any, is_share: bool) -> str:
    if cell is None or cell != cell:
        return "-"
    if is_share:
        return percent(cell)
    if isinstance(cell, int | float):
        # Four digits get no comma, as they may be a year.
        return f"{cell:,.0f}" if 9999.5 <= abs(cell) < 1e15 else f"{cell:.4g}"
    return cell_text(cell)
