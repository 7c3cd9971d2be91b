"""Votes on one target among a table's rows, for the classifier and the regressor."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.machine import require_memory
from ..._util.result_table import ResultTable
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...errors import listing, warn
from ...metric.fitting import Options, described
from ...metric.gower import Gower, metric_of
from ...table import Table
from ..grouping import ignoring
from ..row_weights import prepare_weighted, read_row_weights, scaled_by_counted_rows
from ..weighting import in_lightest
from .fit import supervised
from .learner import FEWEST_ROWS, Learner, VoteModel
from .tallies import Labels, Means
from .targets import Target
from .voters import Ballots, Voters, VoteRule


class Votes(ResultTable):
    """The training rows behind a prediction, with the largest share of the vote first.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are row (its position), share and target.

    Attributes
    ----------
    overall : float
        The share that goes to all training rows alike, as far as the neighbours are not trusted.

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKNeighborsRegressor
    >>> model = GowerKNeighborsRegressor(2).fit({"x": [0, 1, 9]}, [5, 6, 7])
    >>> model.explain({"x": 0})["row"]
    [0, 1]
    """

    formats = {"row": "d", "share": ".1%"}

    def __init__(self, rows: Integers, shares: Floats, targets: Any, overall: float) -> None:
        self.overall = overall
        cells = zip(rows.tolist(), shares.tolist(), targets.tolist(), strict=True)
        fields = "row", "share", "target"
        super().__init__([dict(zip(fields, each, strict=True)) for each in cells], fields)

    def _footer(self) -> list[str]:
        rest = 1 - self.overall - sum(self["share"])
        parts = {"other near rows": rest, "all training rows alike": self.overall}
        return [f"{share:.1%} goes to {whom}." for whom, share in parts.items() if share > 5e-4]


class Predictor:
    """With `supervise` it learns the weights, and unless it is given a `rule`, that too."""

    def __init__(
        self,
        table: Table,
        target: Target,
        row_weights: Any,
        metric: Gower | None,
        options: Options,
        rule: VoteRule | None,
        supervise: bool,
        seed: int,
        scheduler: Scheduler,
    ) -> None:
        if supervise:
            options = options | {"columns": ignoring(table, [row_weights], options.get("columns"))}
            definition, values = described(table, options, scheduler)
            definition = definition.deciding("average")
            weights = read_row_weights(table, row_weights)
            if weights is not None:
                definition = scaled_by_counted_rows(definition, table, weights, scheduler)
        else:
            definition, values, weights = prepare_weighted(
                table, row_weights, metric, options, scheduler
            )
        rows, counts, self._width = np.arange(table.rows), weights, target.width
        if weights is not None:
            rows, weights = np.flatnonzero(weights), in_lightest(weights)
            target = Target(target.values[rows])
        self._rows, strata = rows, np.zeros(len(rows), np.intp)
        self._definition, self._values = definition, values
        can_learn = supervise and len(rows) >= FEWEST_ROWS
        if can_learn:
            definition = (
                supervised(definition, values, target, rows, seed, scheduler, weights) or definition
            )
        self.metric = metric_of(definition)
        self.table = definition.align(table).copy(definition.weighed_sources)
        if can_learn and rule is None:
            self._model, self._voters = Learner(self._definition, values, seed, weights).fit(
                target, rows, strata, scheduler
            )
        else:
            own = {name: definition.weights[name] for name in values}
            self._model = VoteModel(own, rule or VoteRule(math.isqrt(len(rows))))
            terms = self._model.terms(
                self._definition.variables(values), None if weights is None else rows
            )
            weighing = (None if each is None else each[rows] for each in (weights, counts))
            self._voters = Voters(terms, strata, seed, scheduler, *weighing)
        self._tally = (
            Labels(self._voters, target.values, seed, self._width)
            if target.is_label
            else Means(self._voters, target.features())
        )

    def predict(self, table: Table, scheduler: Scheduler) -> Floats:
        """Each label's share or each column's mean, [row, label or column]."""
        is_label = isinstance(tally := self._tally, Labels)
        columns = f"{self._width:,} {'classes' if is_label else 'targets'}"
        require_memory(
            8 * table.rows * self._width,
            f"A result of {table.rows:,} rows x {columns}",
            "Pass fewer rows at a time" + ", or use predict" * is_label + ".",
        )
        out = np.empty((table.rows, self._width))
        return self._tallied(
            table, tally.shares if isinstance(tally, Labels) else tally, out, scheduler
        )

    def likeliest(self, table: Table, scheduler: Scheduler) -> Integers:
        """Each row's label with the greatest share, without a table of all shares."""
        assert isinstance(self._tally, Labels)
        return self._tallied(table, self._tally.likeliest, np.empty(table.rows, np.intp), scheduler)

    def _tallied(
        self, table: Table, tally: Callable[[Ballots], Any], out: NDArray[Any], scheduler: Scheduler
    ) -> NDArray[Any]:
        lost = []
        for ballots in self._ballots(table, scheduler):
            out[ballots.queries] = tally(ballots)
            if self._model.rule.trust:
                lost += ballots.queries[ballots.shares[:, -1] == 1].tolist()
        if lost:
            warn(
                "These rows have no neighbour to vote, so they get the prediction for all training "
                f"rows: {listing(sorted(lost))}."
            )
        return out

    def votes(self, record: Table, targets: Any, most: int, scheduler: Scheduler) -> Votes:
        (ballots,), voters = self._ballots(record, scheduler), self._voters
        each = np.bincount(ballots.groups[0, :-1], ballots.shares[0, :-1], voters.count)
        shares = (each / voters.sizes[: voters.count])[voters.of_row]
        shares = shares if voters.weights is None else shares * voters.weights
        rows = np.flatnonzero(shares)
        rows = rows[np.argsort(-shares[rows], kind="stable")[:most]]
        positions = self._rows[rows]
        return Votes(positions, shares[rows], targets[positions], float(ballots.shares[0, -1]))

    def _ballots(self, table: Table, scheduler: Scheduler) -> Iterator[Ballots]:
        variables = self._definition.variables(self._definition.read(table), self._values)
        strata = np.zeros(table.rows, np.intp)
        return self._voters.ballots(
            self._model.terms(variables), strata, self._model.rule, scheduler
        )
