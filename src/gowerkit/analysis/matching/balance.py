"""How alike recipients and donors are, column by column, before and after matching.

The measure is the standardised mean difference: see Austin (2009), "Balance diagnostics for
comparing the distribution of baseline covariates between treatment groups in propensity-score
matched samples".
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..._util.result_table import ResultTable, Row, counted
from ...columns import Kind
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats
from ...errors import GowerError
from ...metric.fitting import Options
from ...metric.gower import Gower
from ...neighbors.result import Neighbors
from ...table import Labels, Lists, Numbers, Table, read_rows
from ...table.joining import join_tables
from ...table.values import NUMBER, to_python
from .shared_columns import prepare_pair

_MOST_LEVELS = 6
_NOTABLE = 0.1  # standard deviations; the usual convention
_ROUNDING = 1e-14  # of the largest value; means that are closer count as equal


class Balance(ResultTable):
    """The result of `balance`: a row for each number, common label and column with gaps.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are column, level, recipients and donors (a mean or a
    share), and before (their difference in standard deviations). With matches, served and matched
    are those means for the recipients that have donors and for their donors, and after is their
    difference.

    Examples
    --------
    >>> gk.balance({"x": [0, 2]}, {"x": [0, 2, 7]}, [[0], [1]])["after"]
    [0.0]
    """

    formats = {
        **dict.fromkeys(("recipients", "donors", "served", "matched"), ".5g"),
        **dict.fromkeys(("before", "after"), ".2f"),
    }

    def _shown(self) -> list[str]:
        all_served = all(row.get("served") == row["recipients"] for row in self._rows)
        return [field for field in self._fields if not (field == "served" and all_served)]

    def _footer(self) -> list[str]:
        counts = [
            f"{sum(abs(value) > _NOTABLE for value in self[field])} {field}"
            for field in ("before", "after")
            if field in self._fields and not np.isnan(self[field]).all()
        ]
        return [
            f"Of {counted(len(self), 'difference')}, those over {_NOTABLE} standard deviations: "
            f"{', '.join(counts) or 'none known before'} matching."
        ]


def balance(
    recipients: Any,
    donors: Any,
    indices: Any = None,
    *,
    metric: Gower | None = None,
    **options: Unpack[Options],
) -> Balance:
    """Compare two tables' means and shares, as they are and as `match` has paired them.

    Differences are in units of the two tables' pooled standard deviation before matching. A
    recipient's donors count as one row between them. Of a column's labels, the six whose shares
    differ most are listed. A circular column has its sine and cosine.

    Parameters
    ----------
    recipients, donors : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    indices : ndarray of shape (recipients, k), optional
        The donors' positions, or -1, as `match` and `nearest` give them; or their whole result.
    metric : Gower, optional
        It says which columns are listed, whatever their weights, and as what.
        Without one, `**options` do, as for `match`.

    Returns
    -------
    Balance

    Examples
    --------
    >>> cases, controls = {"age": [30, 40]}, {"age": [29, 41, 80]}
    >>> gk.balance(cases, controls, gk.match(cases, controls).indices)
    column  level  recipients  donors  before  matched  after
    age     -              35      50   -0.95       35   0.00
    <BLANKLINE>
    Of 1 difference, those over 0.1 standard deviations: 1 before, 0 after matching.
    """
    tables = [read_rows(recipients, "recipients"), read_rows(donors, "donors")]
    definition = prepare_pair(tables[0], tables[1], metric, options, Scheduler())[0]
    tables = [definition.align(table) for table in tables]
    whole = join_tables(tables)
    weights = _weights(tables[0].rows, tables[1].rows, indices)
    return Balance(
        [
            {"column": source, **row}
            for name, kind in definition.kinds.items()
            if all(source in table for source in kind.sources(name) for table in tables)
            for source in kind.sources(name)
            for row in _rows(whole, source, kind, weights)
        ]
    )


def _weights(recipients: int, donors: int, indices: Any) -> Floats:
    """What each row of the two tables counts for: in either, and then in either once matched."""
    weights = np.zeros((2 if indices is None else 4, recipients + donors))
    weights[0, :recipients] = weights[1, recipients:] = 1
    if indices is None:
        return weights
    indices = np.asarray(indices.indices if isinstance(indices, Neighbors) else indices)
    fits = indices.dtype.kind in "iu" and indices.ndim in (1, 2) and len(indices) == recipients
    if not (fits and indices.size and -1 <= indices.min() <= indices.max() < donors):
        raise GowerError(
            f"indices must hold, for the {counted(recipients, 'recipient')}, positions among the "
            f"{counted(donors, 'donor')}. Pass the indices that gowerkit.match gave for these "
            "tables."
        )
    made = indices.reshape(recipients, -1) >= 0
    counts = made.sum(axis=1)
    weights[2, :recipients] = counts > 0
    weights[3, recipients:] = np.bincount(indices[indices >= 0], 1 / counts.repeat(counts), donors)
    return weights


def _rows(table: Table, name: Any, kind: Kind, weights: Floats) -> Iterator[Row]:
    for level, column in kind.covariates(table, name).items():
        gaps = column.gaps()
        if isinstance(column, Numbers):
            yield _means(level, column, weights * ~gaps)
        else:
            yield from _levels(column, weights * ~gaps)
    if gaps.any():
        yield _row("(missing)", gaps, weights)


def _means(level: str | None, column: Numbers, weights: Floats) -> Row:
    # Far from 0, sums of the values themselves would round their differences away.
    centred = column.values - column.values[column.gaps().argmin()]
    row = _row(level, centred if column.rest is None else centred + column.rest, weights)
    fields = [field for field in row if field not in ("level", "before", "after")]
    means = _weighted_means(np.nan_to_num(column.values), weights)
    if column.unit == NUMBER:
        return row | dict(zip(fields, means.tolist(), strict=True))
    shown = replace(column, values=np.rint(means), rest=None)
    return row | {field: shown.cell(at) for at, field in enumerate(fields)}


def _levels(column: Labels | Lists, weights: Floats) -> Iterator[Row]:
    rows, labels = np.arange(len(column)), column if isinstance(column, Labels) else column.members
    rows = rows if isinstance(column, Labels) else rows.repeat(column.sizes.clip(0))
    shares = [
        np.bincount(labels.codes.astype(np.intp) + 1, own[rows], len(labels.values) + 1)[1:]
        / max(own.sum(), 1)
        for own in weights[:2]
    ]
    used = np.flatnonzero(labels.counts)
    listed = sorted(
        used[np.argsort(-abs(shares[0] - shares[1])[used])[:_MOST_LEVELS]].tolist(),
        key=lambda code: code if labels.ordered else labels.word(labels.values[code]),
    )
    for code in listed[1:] if len(used) == 2 and labels is column else listed:  # one says all
        holders = np.zeros(len(column))
        holders[rows[labels.codes == code]] = 1
        yield _row(to_python(labels.values[code]), holders, weights)


def _weighted_means(values: Floats, weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(weights @ values / weights.sum(axis=1))


def _row(level: Any, values: Any, weights: Floats) -> Row:
    values = np.nan_to_num(values.astype(float))
    means = _weighted_means(values, weights)
    differences = means[::2] - means[1::2]
    are_equal = abs(differences) <= _ROUNDING * abs(values).max()
    with np.errstate(invalid="ignore", divide="ignore"):
        variances = [weights[at] @ (values - means[at]) ** 2 / weights[at].sum() for at in (0, 1)]
        differences = np.where(are_equal, 0.0, differences / np.sqrt(np.mean(variances)))
    fields = "recipients", "donors", "before", "served", "matched", "after"
    numbers = np.column_stack((means.reshape(-1, 2), differences)).ravel().tolist()
    return {"level": level, **dict(zip(fields, numbers, strict=False))}
