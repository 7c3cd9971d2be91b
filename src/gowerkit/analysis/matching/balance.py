"""How alike recipients and donors are, column by column, before and after matching."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..._util.result_table import ResultTable, Row, counted
from ...columns import Kind
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Mask
from ...errors import GowerError, listing
from ...metric.fitting import Options
from ...metric.gower import Gower
from ...neighbors.result import Neighbors
from ...table import Labels, Lists, Name, Numbers, Table, read_rows
from ...table.joining import join_tables
from ...table.values import NUMBER, to_python
from .advice import warn_of_poor_balance
from .moments import MEANS, Design, compare, paired_z
from .result import warn_if_reordered
from .shared_columns import prepare_pair, weights_of_pair

_MOST_LEVELS = 6
_NOTABLE = 0.1  # standard deviations; the usual convention
_WIDEST_RATIO = 2  # likewise
_FALSE_ALARMS = 0.05  # of all the rows together


class Balance(ResultTable):
    """The result of `balance`: a row for each number, common label and column with gaps.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are:

    - column, level
    - recipients, donors: a mean or a share.
    - before: their difference, in the recipients' standard deviations.
    - served, matched, after: the same for the recipients that have donors, and for those donors.
    - ratio_before, ratio_after: the recipients' variance over the donors'; NaN for a share.

    Attributes
    ----------
    poor : list of names
        The columns whose difference after matching is over 0.1 and more than chance, worst first.

    Examples
    --------
    >>> gk.balance({"x": [0, 2]}, {"x": [0, 2, 7]}, [[0], [1]])["after"]
    [0.0]
    """

    formats = {
        **dict.fromkeys(MEANS, ".5g"),
        **dict.fromkeys(("before", "after", "ratio_before", "ratio_after"), ".2f"),
    }
    poor: list[Name]

    def _shown(self) -> list[str]:
        all_served = all(row.get("served") == row["recipients"] for row in self._rows)
        return [field for field in self._fields if not (field == "served" and all_served)]

    def _footer(self) -> list[str]:
        def counts(prefix: str, low: float, high: float) -> str:
            values = {s: self[prefix + s] for s in ("before", "after") if s in self._fields}
            return ", ".join(
                f"{sum(value < low or value > high for value in own)} {stage}"
                for stage, own in values.items()
                if not np.isnan(own).all()
            )

        lines = []
        if differences := counts("", -_NOTABLE, _NOTABLE):
            lines += [f"Differences over {_NOTABLE} standard deviations: {differences} matching."]
        if ratios := counts("ratio_", 1 / _WIDEST_RATIO, _WIDEST_RATIO):
            lines += [f"Variance ratios outside 0.5 to {_WIDEST_RATIO}: {ratios} matching."]
        return lines + [f"The balance stays poor in {listing(self.poor)}."] * bool(self.poor)


class _Finding(NamedTuple):
    row: Row
    z: float  # of the paired differences


def balance(
    recipients: Any,
    donors: Any,
    indices: Any = None,
    *,
    row_weights: Any = None,
    metric: Gower | None = None,
    **options: Unpack[Options],
) -> Balance:
    """Compare two tables' means, shares and variances, as they are and as `match` has paired them.

    As in MatchIt, differences are in units of the recipients' standard deviation before matching,
    which for a share p is the root of p(1 - p). A recipient's donors count as one row between them.
    Of a column's labels, the six whose shares differ most are listed. A circular column has its
    sine and cosine. If the balance stays poor, a warning says what to try.

    Parameters
    ----------
    recipients, donors : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    indices : Matching or ndarray of shape (recipients, k), optional
        The result of `match` or `nearest`; or the donors' positions, with -1 for none.
    row_weights : name or array, optional
        A column of either table or both, or a number for each donor. After matching, a donor
        counts for the weights of the recipients that it serves.
    metric : Gower, optional
        It says which columns are listed, whatever their weights, and as what.
        Without one, `**options` do, as for `match`.

    Returns
    -------
    Balance

    Examples
    --------
    >>> cases, controls = {"age": [30, 40]}, {"age": [29, 41, 80]}
    >>> gk.balance(cases, controls, gk.match(cases, controls))
    column  level  recipients  donors  before  matched  after  ratio_before  ratio_after
    age     -              35      50   -2.12       35   0.00          0.07         0.69
    <BLANKLINE>
    Differences over 0.1 standard deviations: 1 before, 0 after matching.
    Variance ratios outside 0.5 to 2: 1 before, 0 after matching.
    """
    ours, theirs = read_rows(recipients, "recipients"), read_rows(donors, "donors")
    if isinstance(indices, Neighbors):
        warn_if_reordered(indices, (ours, theirs))
    own_weights, weights = weights_of_pair(ours, theirs, row_weights)
    definition = prepare_pair(ours, theirs, metric, options, Scheduler(), row_weights)[0]
    tables = [definition.align(ours), definition.align(theirs)]
    whole = join_tables(tables)
    design = Design.of(
        np.ones(ours.rows) if own_weights is None else own_weights,
        np.ones(theirs.rows) if weights is None else weights,
        None if indices is None else _checked(indices, ours.rows, theirs.rows),
    )
    findings = [
        _Finding({"column": source, **row}, z)
        for name, kind in definition.kinds.items()
        if all(source in table for source in kind.sources(name) for table in tables)
        for source in kind.sources(name)
        for row, z in _findings(whole, source, kind, design)
    ]
    result, poor = Balance([each.row for each in findings]), _poor(findings)
    result.poor = list(dict.fromkeys(row["column"] for row in poor))
    warn_of_poor_balance(poor, indices, whole, definition)
    return result


def _checked(indices: Any, recipients: int, donors: int) -> Integers:
    indices = np.asarray(indices.indices if isinstance(indices, Neighbors) else indices)
    fits = indices.dtype.kind in "iu" and indices.ndim in (1, 2) and len(indices) == recipients
    if not (fits and indices.size and -1 <= indices.min() <= indices.max() < donors):
        raise GowerError(
            f"indices must hold, for the {counted(recipients, 'recipient')}, positions among the "
            f"{counted(donors, 'donor')}. Pass the indices that gowerkit.match gave for these "
            "tables."
        )
    return np.asarray(indices, np.intp).reshape(recipients, -1)


def _poor(findings: list[_Finding]) -> list[Row]:
    """Worst first. Small samples exceed 0.1 by chance, so the pairs must also lean one way."""
    critical = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(1, len(findings)))
    rows = [row for row, z in findings if abs(z) > critical and abs(row["after"]) > _NOTABLE]
    return sorted(rows, key=lambda row: -abs(row["after"]))


def _findings(table: Table, name: Name, kind: Kind, design: Design) -> Iterator[_Finding]:
    for level, column in kind.covariates(table, name).items():
        gaps = column.gaps()
        if isinstance(column, Numbers):
            yield _of_numbers(level, column, design)
        else:
            for label, holders in _levels(column, design):
                yield _finding(label, holders, ~gaps, design)
    if gaps.any():
        yield _finding("(missing)", gaps.astype(float), np.ones(len(gaps), bool), design)


def _finding(
    level: Any, values: Floats, known: Mask, design: Design, is_binary: bool = True
) -> _Finding:
    row = {"level": level, **compare(values, known, design, is_binary)}
    return _Finding(row, paired_z(values, known, design))


def _of_numbers(level: str | None, column: Numbers, design: Design) -> _Finding:
    known = ~column.gaps()
    is_binary = column.unit == NUMBER and bool(np.isin(column.values[known], (0, 1)).all())
    # Far from 0, sums of the values themselves would round their differences away.
    origin = 0.0 if is_binary else float(column.values[known.argmax()])
    centred = column.values - origin + (0 if column.rest is None else column.rest)
    row, z = _finding(level, np.nan_to_num(centred), known, design, is_binary)
    fields = [field for field in MEANS if field in row]
    means = np.array([row[field] for field in fields]) + origin
    if column.unit == NUMBER:
        return _Finding(row | dict(zip(fields, means.tolist(), strict=True)), z)
    shown = replace(column, values=np.rint(means), rest=None)
    return _Finding(row | {field: shown.cell(at) for at, field in enumerate(fields)}, z)


def _levels(column: Labels | Lists, design: Design) -> Iterator[tuple[Any, Floats]]:
    """The labels whose shares differ most, before or after matching, and their holders."""
    rows, labels = np.arange(len(column)), column if isinstance(column, Labels) else column.members
    rows = rows if isinstance(column, Labels) else rows.repeat(column.sizes.clip(0))
    codes, shares = labels.codes.astype(np.intp) + 1, []
    for group in design.groups:
        weights = np.zeros(len(column))
        weights[group.rows] = group.weights
        weights[column.gaps()] = 0
        totals = np.bincount(codes, weights[rows], len(labels.values) + 1)[1:]
        shares.append(totals / (weights.sum() or 1))
    differences = abs(np.subtract(shares[::2], shares[1::2])).max(axis=0)
    used = np.flatnonzero(labels.counts)
    listed = sorted(
        used[np.argsort(-differences[used])[:_MOST_LEVELS]].tolist(),
        key=lambda code: code if labels.ordered else labels.word(labels.values[code]),
    )
    for code in listed[1:] if len(used) == 2 and labels is column else listed:  # one says all
        holders = np.zeros(len(column))
        holders[rows[labels.codes == code]] = 1
        yield to_python(labels.values[code]), holders
