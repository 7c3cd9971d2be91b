"""Each cluster's medians and shares in every column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
from .profile import standing_for

_MOST_LABELS = 8  # of one column
_FEW_GAPS = 0.05  # of each cluster's rows, which get no line of their own
_ROUNDING = 1e-12  # of a sum of weights

Counts = NDArray[Any]  # of rows, or sums of their weights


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


def summarise(
    table: Table,
    names: list[Name],
    definition: Definition,
    labels: Integers,
    k: int,
    weights: Floats | None,
) -> Summary:
    """Of some columns of a table under the metric's names. Noise counts among all rows."""
    kinds = {s: kind for name, kind in definition.kinds.items() for s in kind.sources(name)}
    weighed, groups = set(definition.weighed_sources), _Groups(labels, k, weights)
    columns = []
    for name in names:
        try:
            lines = list(_lines(table, name, kinds.get(name), groups))
        except GowerError:
            if name in weighed:
                raise
            continue  # a column that was not compared may hold cells that cannot be read
        if lines:
            columns.append([(name, name in weighed, line) for line in lines])
    columns.sort(key=lambda own: -max(_size(line) for _, _, line in own))
    cells = [groups.sizes.sum().item(), *groups.sizes[1:].tolist()]
    sizes = _Line("count" if weights is None else "weight", cells, np.zeros(k), is_share=False)
    return Summary([("(rows)", None, sizes), *(line for own in columns for line in own)], k)


class _Groups:
    """The rows in no cluster are group 0, and the clusters follow."""

    def __init__(self, labels: Integers, k: int, weights: Floats | None) -> None:
        self.of_row, self.sizes = labels + 1, np.bincount(labels + 1, weights, minlength=k + 1)
        self.weights = weights
        self.members = members_of(labels, k)

    def count(self, rows: Mask | Integers) -> Counts:
        weights = None if self.weights is None else self.weights[rows]
        return np.bincount(self.of_row[rows], weights, minlength=len(self.sizes))

    def distribution(self, values: Floats, rows: Integers | slice = slice(None)) -> "_Distribution":
        own = values[rows]
        known = np.count_nonzero(own == own)
        if self.weights is None:
            return _Distribution(np.sort(own)[:known], np.arange(known + 1.0))
        order = np.argsort(own)[:known]
        return _Distribution(own[order], np.append(0, np.cumsum(self.weights[rows][order])))

    def share(self, measure: str, counts: Counts, known: Counts) -> _Line:
        with np.errstate(invalid="ignore", divide="ignore"):
            own, rest = counts / known, (counts.sum() - counts) / (known.sum() - known)
            cells = [float(counts.sum() / known.sum()), *own[1:].tolist()]
        return _Line(measure, cells, np.nan_to_num(own - rest)[1:])


class _Distribution(NamedTuple):
    ordered: Floats
    below: Floats  # the weight before each value, and last that of all

    @property
    def total(self) -> float:
        return float(self.below[-1])

    def middle(self) -> tuple[float, float]:
        """The lower and the upper median."""
        halves = self.total / 2 * (1 + np.array([-1, 1]) * _ROUNDING)
        lower, upper = self.ordered[np.searchsorted(self.below, halves) - 1]
        return lower, upper

    def around(self, values: Floats) -> tuple[Floats, Floats]:
        """The weight below each, and that up to and including it."""
        return (
            self.below[np.searchsorted(self.ordered, values)],
            self.below[np.searchsorted(self.ordered, values, "right")],
        )


def _lines(table: Table, name: Name, kind: Kind | None, groups: _Groups) -> Iterator[_Line]:
    column: Column = table[name]
    if kind is None and why_identifier(name, column):
        return
    if kind is not None and kind.sources(name) == (name,) and not kind.is_quantity:
        values = kind.read(table, name)
        column = values if (tags := kind.tags(values)) is None else tags
    elif kind is not None and kind.sources(name) != (name,):
        column = kind.covariates(table, name)[None]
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
    missing = groups.share("(missing)", groups.count(gaps), groups.sizes)
    if np.nanmax(missing.cells) >= _FEW_GAPS:
        yield missing


def _numbers(
    table: Table, name: Name, kind: Kind | None, column: Numbers, groups: _Groups, known: Counts
) -> Iterator[_Line]:
    values = column.values
    whole = groups.distribution(values)
    ordered = whole.ordered
    if column.unit == NUMBER and (ordered[0], ordered[-1]) == (0, 1) and not (ordered % 1).any():
        yield groups.share("is 1", groups.count(values == 1), known)
        return
    if kind is not None and kind.sources(name) == (name,) and not kind.is_quantity:
        everyone = standing_for(table, np.arange(table.rows), groups.weights)
        parts = [
            everyone,
            *(
                standing_for(table, rows, groups.weights) if len(rows) else None
                for rows in groups.members
            ),
        ]
        cells = [part and kind.typical(part, table, table, name) for part in parts]
        yield _Line("typical", cells, np.zeros(len(groups.members)), is_share=False)  # on a circle
        return
    cells, effects = [_median(column, whole)], np.zeros(len(groups.members))
    for at, rows in enumerate(groups.members):
        own = groups.distribution(values, rows)
        cells.append(_median(column, own))
        if len(own.ordered) and (rest := np.delete(known, at + 1).sum()):
            shares = np.diff(own.below) / own.total
            place = np.sum(np.add(*whole.around(own.ordered)) * shares)
            effects[at] = np.clip((place - whole.total) / rest, -1, 1)
    yield _Line("median", cells, effects, is_share=False)
    middle = whole.middle()[0]
    is_usual = np.ptp(whole.around(np.array(middle))) > whole.total / 2
    if column.unit == NUMBER and is_usual and middle < ordered[-1]:
        yield groups.share(f"above {middle:.6g}", groups.count(values > middle), known)


def _median(column: Numbers, values: _Distribution) -> Any:
    """Of dates and durations, the lower one."""
    if not len(values.ordered):
        return None
    lower, upper = values.middle()
    middle = lower / 2 + upper / 2 if column.unit == NUMBER else lower
    return replace(column, values=np.array([middle]), rest=None).cell(0)


def _labels(column: Labels | Lists, levels: Any, groups: _Groups, known: Counts) -> Iterator[_Line]:
    """The labels that tell the most, of those that several rows have."""
    rows, labels = (
        column.distinct_members() if isinstance(column, Lists) else (np.arange(len(column)), column)
    )
    counts = labels.counts
    if groups.weights is not None:
        counts = np.bincount(
            labels.codes.astype(np.intp) + 1, groups.weights[rows], len(counts) + 1
        )[1:]
    common = np.argsort(-counts, kind="stable")[: 5 * _MOST_LABELS]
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
