"""The call that scores rows as outliers, and its result."""

from typing import Any, Unpack

import numpy as np

from ..._util.result_table import ResultTable, Row, cell_text
from ..._util.sampling import fixed_sample
from ...columns.phrases import rounded
from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Floats
from ...errors import GowerError, check_count
from ...metric.definition import Definition
from ...metric.fitting import Options, given_or_learnt
from ...metric.gower import Gower
from ...table import Labels, Name, Table, read_rows, read_table
from .attribution import Suspect, suspects
from .scorer import OutlierScorer

# Rules of thumb
_MOST_REASONS = 3
_LEAST_SHARE = 1 / 3  # of the weightiest reason
_CLEARLY_EXTREME, _CLEAR_MISFIT = 0.1, 0.5  # points
_LEAST_ADDED = 0.05
_SAMPLE = 2000


class Reasons(ResultTable):
    """Why a row is unusual: a row for each of up to three columns, the weightiest first.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are column, value, similar (what similar rows have),
    adds (to the score) and reason.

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
    A pandas frame with an index of its own also gives label.

    Examples
    --------
    >>> gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).top(1)["row"]
    [8]
    """

    formats = {"row": "d", "score": ".2f"}

    def _shown(self) -> list[str]:
        return [field for field in self._fields if field not in ("columns", "reasons")]

    def _footer(self) -> list[str]:
        return [f"Row {row['row']}: {'; '.join(row['reasons'])}" for row in self if row["reasons"]]


class SuspectCells(ResultTable):
    """The cells to check, those of the oddest row first.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are row (its position), column, value, similar (what
    similar rows have, in words) and score (the row's). A pandas frame with an index of its own
    also gives label.

    Examples
    --------
    >>> gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).cells()["value"]
    [999]
    """

    formats = {"row": "d", "score": ".2f"}


class Outliers:
    """The result of `outliers`.

    Attributes
    ----------
    scores : ndarray
        One for each row. A typical row has 1, and seldom over one in a hundred rows of a clean
        table has 2 or more. A row with no value at all has 0.

    Examples
    --------
    >>> int(gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).scores.argmax())
    8
    """

    def __init__(
        self,
        definition: Definition,
        table: Table,
        asked: Table,
        scorer: OutlierScorer,
        scores: Floats,
        index: Any,
    ) -> None:
        is_plain = index is None or np.array_equal(index, np.arange(len(scores)))
        self._labels = None if is_plain else index
        self._definition, self._table, self._asked = definition, table, asked
        self._scorer, self.scores = scorer, scores
        sample = scorer.order[fixed_sample(len(scorer.order), _SAMPLE)]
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
        for row in self._highest(n):
            reasons, score = self.explain(row), float(self.scores[row])
            found = {"columns": reasons["column"], "reasons": reasons["reason"]}
            listed.append({**self._names(row), "score": score, **found})
        return OddRows(listed, [*self._names(0), "score", "columns", "reasons"])

    def cells(self, n: int = 100, min_score: float = 2.0) -> SuspectCells:
        """The cells that make rows unusual, beside what similar rows have there.

        Parameters
        ----------
        n : int
            The cells of at most so many rows.
        min_score : float
            And only of those that score at least this.

        Returns
        -------
        SuspectCells

        Examples
        --------
        >>> gk.outliers({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]}).cells()["similar"]
        ['about 40']
        """
        if not isinstance(min_score, int | float | np.number) or min_score != min_score:
            raise GowerError(f"min_score must be a number, not {min_score!r}.")
        fields = ["column", "value", "similar"]
        listed = [
            {**self._names(row), **{field: reason[field] for field in fields}, "score": score}
            for row in self._highest(n)
            if (score := float(self.scores[row])) >= min_score
            for reason in self.explain(row)
        ]
        return SuspectCells(listed, [*self._names(0), *fields, "score"])

    def _names(self, row: int) -> Row:
        labels = {} if self._labels is None else {"label": self._labels[row : row + 1].tolist()[0]}
        return {"row": row, **labels}

    def _highest(self, n: int) -> list[int]:
        rows: list[int] = np.argsort(-self.scores, kind="stable")[: check_count("n", n, 0)].tolist()
        return rows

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
        own, score, reasons = self._asked.take(np.array([row])), self.scores[row], list[Row]()
        for cell in suspects(self._scorer, self._definition.read(own), score) if score > 1 else ():
            least = _LEAST_SHARE * reasons[0]["adds"] if reasons else _LEAST_ADDED
            if len(reasons) == _MOST_REASONS or cell.extremeness + cell.misfit <= least:
                break
            if reason := self._reason(cell, own):
                reasons.append(reason)
        return Reasons(reasons, ["column", "value", "similar", "adds", "reason"])

    def _reason(self, cell: Suspect, own: Table) -> Row | None:
        name, kind = cell.name, self._definition.kinds[cell.name]
        cells = [own[source].cell(0) for source in kind.sources(name)]
        value, column = cells[0] if len(cells) == 1 else cells, own[kind.sources(name)[0]]
        text = column.word(value) if isinstance(column, Labels) else value
        context = self._table, self._sample, name
        similar = kind.typical(self._table.take(cell.similar), *context)
        is_alike = similar is not None and similar == kind.typical(own, *context)
        if cell.extremeness > _CLEARLY_EXTREME and name in self._scorer.metric.usual:
            many, span = self._usual_numbers(name)
            others = f"{many} rows have {span}"
            similar = span if is_alike or not similar else similar
        elif cell.extremeness > _CLEARLY_EXTREME:
            others, similar = self._rarity(name, own), None if is_alike else similar
        elif is_alike and cell.misfit < _CLEAR_MISFIT:
            return None
        else:
            similar = None if is_alike else similar
            others = f"similar rows {f'have {similar}' if similar else 'differ'}"
        return {
            "column": name,
            "value": value,
            "similar": similar,
            "adds": float(cell.extremeness + cell.misfit),
            "reason": f"{name} is {cell_text(text)}, while {others}",
        }

    def _usual_numbers(self, name: Name) -> tuple[str, str]:
        """How many rows lie in the usual range, and that in the column's own terms."""
        usual, column = self._scorer.metric.usual[name], self._table[name].numbers()
        values = self._definition.kinds[name].read(self._table, name).values  # perhaps logarithms
        ends = (int((values == end).argmax()) for end in (usual.low, usual.high))
        low, high = (rounded(column, row, self._sample[name].numbers()) for row in ends)
        inside = np.count_nonzero((values >= usual.low) & (values <= usual.high))
        many = "nearly all" if inside >= 0.95 * np.count_nonzero(values == values) else "most"
        return many, low + f" to {high}" * (low != high)

    def _rarity(self, name: Name, own: Table) -> str:
        label = own[name].labels().exact_cell(0)
        others = self._table[name].labels().count_of(label) - (self._asked is self._table)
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
    k: int = 20,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Outliers:
    """Score how unusual each row is, for an extreme value or an odd mix of ordinary ones.

    The score rests on the mean distance to the nearest rows. Unless weights are given, columns are
    balanced and their ranges learnt without the extremes. Gaps do not raise a score.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    queries : table or record, optional
        New rows to score against the table. By default, its own rows are scored.
    k : int
        The nearest rows that each row is set beside; fewer if the table has no more.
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
    index = table.index
    # Reasons are found later, by when the caller's table may have changed.
    table = definition.align(table).copy(definition.weighed_sources)
    scorer = OutlierScorer(definition, definition.read(table, scheduler), k, scheduler.quiet())
    if queries is None:
        return Outliers(definition, table, table, scorer, scorer.of_table(scheduler), index)
    queries = read_rows(queries, "queries")
    asked = definition.align(queries)
    definition.read(asked, scheduler)  # so that a refusal names the queries
    asked = asked.copy(definition.weighed_sources)
    scores = scorer.of_queries(definition.read(asked), scheduler)
    return Outliers(definition, table, asked, scorer, scores, queries.index)
