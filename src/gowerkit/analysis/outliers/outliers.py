"""The call that scores rows as outliers, and its result."""

from itertools import islice
from typing import Any, Unpack

import numpy as np

from ..._util.result_table import ResultTable, Row, cell_text
from ...columns.phrases import rounded
from ...engine.scheduler import Progress, Scheduler
from ...errors import GowerError, check_count
from ...metric.definition import Definition
from ...metric.fitting import Options, given_or_learnt
from ...metric.gower import Gower
from ...table import Labels, Name, Table, read_rows, read_table
from .judge import Judge, Scored

_MOST_REASONS = 3
_CLEARLY_WILD = 0.25
_SAMPLE = 2000


class Reasons(ResultTable):
    """Why a row is unusual: a row for each of up to three columns, the weightiest first.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are column, value, adds (to the score) and reason.

    Examples
    --------
    >>> table = {"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}
    >>> gk.outliers(table).explain(8)["reason"]
    ['age is 999, while most rows have 35 to 52']
    """

    formats = {"adds": ".2f"}

    def _shown(self) -> list[str]:
        return ["column", "value", "adds"]

    def _footer(self) -> list[str]:
        return self["reason"] or ["Nothing about this row stands out."]


class OddRows(ResultTable):
    """The most unusual rows, the oddest first.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are row (its position), score, columns and reasons.

    Examples
    --------
    >>> gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).top(1)["row"]
    [8]
    """

    formats = {"row": "d", "score": ".2f"}

    def _shown(self) -> list[str]:
        return list(self.formats)

    def _footer(self) -> list[str]:
        return [f"Row {row['row']}: {'; '.join(row['reasons'])}" for row in self if row["reasons"]]


class Outliers:
    """The result of `outliers`.

    Attributes
    ----------
    scores : ndarray
        One for each row. A typical row has 1; one at 2 fits its nearest rows half as well as they
        fit theirs. A wild value adds more. A row with no value at all has 0.

    Examples
    --------
    >>> int(gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).scores.argmax())
    8
    """

    def __init__(
        self, definition: Definition, table: Table, asked: Table, judge: Judge, scored: Scored
    ) -> None:
        self._definition, self._table, self._asked, self._judge = definition, table, asked, judge
        self.scores, self._neighbours = scored
        sample = np.random.default_rng(0).choice(table.rows, min(table.rows, _SAMPLE), False)
        self._sample = table.take(sample).copy(table.names)

    def top(self, n: int = 10) -> OddRows:
        """The rows with the highest scores, and their reasons.

        Parameters
        ----------
        n : int
            At most so many.

        Returns
        -------
        OddRows

        Examples
        --------
        >>> gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).top(1)["columns"]
        [['age']]
        """
        listed = []
        for row in np.argsort(-self.scores, kind="stable")[: check_count("n", n, 0)].tolist():
            reasons, score = self.explain(row), float(self.scores[row])
            found = {"columns": reasons["column"], "reasons": reasons["reason"]}
            listed.append({"row": row, "score": score, **found})
        return OddRows(listed, ["row", "score", "columns", "reasons"])

    def explain(self, row: int) -> Reasons:
        """The columns that make a row unusual, with what other rows have there.

        Parameters
        ----------
        row : int
            Its position from 0, among the queries if there are any.

        Returns
        -------
        Reasons

        Examples
        --------
        >>> gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).explain(8)["value"]
        [999]
        """
        if not (isinstance(row, int | np.integer) and 0 <= row < len(self.scores)):
            raise GowerError(
                f"row must be a position from 0 to {len(self.scores) - 1}, not {row!r}."
            )
        own, near = self._asked.take(np.array([row])), self._neighbours[row]
        near, reasons = near[near >= 0], list[Row]()
        if len(near) and self.scores[row] > 1:
            parts = self._judge.parts(self._definition.read(own), near)
            ranked = sorted(parts, key=lambda name: -sum(parts[name]))
            least = max(0.05, sum(parts[ranked[0]]) / 4)
            weighty = [name for name in ranked if sum(parts[name]) > least]
            # If each neighbour differs in another column, only the nearest shows a contrast.
            for rows in (near, near[:1], None):
                similar = None if rows is None else self._table.take(self._judge.firsts[rows])
                found = (self._reason(name, own, similar, *parts[name]) for name in weighty)
                if reasons := list(islice(filter(None, found), _MOST_REASONS)):
                    break
        return Reasons(reasons, ["column", "value", "adds", "reason"])

    def _reason(
        self, name: Name, own: Table, similar: Table | None, wild: float, misfit: float
    ) -> Row | None:
        kind = self._definition.kinds[name]
        cells = [own[source].cell(0) for source in kind.sources(name)]
        value, column = cells[0] if len(cells) == 1 else cells, own[kind.sources(name)[0]]
        text = column.word(value) if isinstance(column, Labels) else value
        others = self._usual(name, own) if wild > max(_CLEARLY_WILD, misfit / 2) else None
        if others is None:
            typical = similar and kind.typical(similar, self._table, self._sample, name)
            if typical and typical == kind.typical(own, self._table, self._sample, name):
                return None
            others = f"similar rows {f'have {typical}' if typical else 'differ'}"
        reason = f"{name} is {cell_text(text)}, while {others}"
        return {"column": name, "value": value, "adds": wild + misfit, "reason": reason}

    def _usual(self, name: Name, own: Table) -> str | None:
        """What the whole table has, beside a wild value."""
        usual = self._judge.usual[name]
        if usual.fences:
            column, sample, fences = self._table[name].numbers(), self._sample[name], usual.fences
            ends = (int((usual.values.values == end).argmax()) for end in (fences.low, fences.high))
            low, high = (rounded(column, row, sample.numbers()) for row in ends)
            inside = (fences.tame(usual.values).values == usual.values.values).sum()
            many = "nearly all" if inside >= 0.95 * (~column.gaps()).sum() else "most"
            return f"{many} rows have {low}" + f" to {high}" * (low != high)
        if not isinstance(usual.values, Labels):
            return None
        label = own[name].labels().exact_cell(0)
        others = usual.values.count_of(label) - (self._asked is self._table)
        if others < 2:
            return f"{'only one' if others else 'no'} other row has that"
        return f"only {others:,} other rows have that"

    def __repr__(self) -> str:
        return repr(self.top(5))

    def _repr_html_(self) -> str:
        return self.top(5)._repr_html_()


def outliers(
    table: Any,
    queries: Any = None,
    k: int = 5,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Outliers:
    """Score how unusual each row is, for a wild value or an odd mix of ordinary ones.

    Gaps neither raise a score nor hide a wild value. Columns are balanced, so that each counts by
    its weight whatever its spread, and ranges that were not given are learnt without the extremes.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    queries : table or record, optional
        New rows to score against the table. By default, its own rows are scored.
    k : int
        The nearest distinct rows that each row is set beside; fewer if the table has no more.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Outliers

    Examples
    --------
    >>> table = {"age": [31, 35, 38, 40, 44, 47, 52, 58]}
    >>> gk.outliers(table, {"age": [41, 410]}).top(1)["row"]
    [1]
    """
    scheduler, table, k = Scheduler(threads, progress), read_table(table), check_count("k", k)
    if table.rows < 2:
        raise GowerError("The table has one row. A row can only be unusual beside others.")
    definition = given_or_learnt([table], metric, options, scheduler)[0]
    # Reasons are found later, by when the caller's table may have changed.
    table = definition.align(table).copy(definition.weighed_sources)
    judge = Judge(definition, definition.read(table), k, scheduler)
    if queries is None:
        return Outliers(definition, table, table, judge, judge.of_table(scheduler))
    asked = definition.align(read_rows(queries, "queries"))
    definition.read(asked)  # so that a refusal names the queries
    asked = asked.copy(definition.weighed_sources)
    scored = judge.of_queries(definition.read(asked), scheduler)
    return Outliers(definition, table, asked, judge, scored)
