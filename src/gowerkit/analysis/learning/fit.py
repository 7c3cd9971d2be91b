"""`gowerkit.fit`, which can also learn weights for a target."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._util.result_table import counted
from ...columns.choice import Declared, choose_kinds
from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Floats
from ...errors import GowerError, Option, Place, check_count, refusing_row_weights, warn
from ...metric.definition import Definition, Missing
from ...metric.encoding import Values
from ...metric.fitting import Options, described
from ...metric.gower import Gower, metric_of
from ...metric.weights import Automatic, summing_to_one
from ...table import Name, Table, read_table

_TARGET = Option("target")


@refusing_row_weights
def fit(
    table: Any,
    columns: Mapping[Any, Declared] | None = None,
    weights: Mapping[Any, float] | Sequence[float] | Automatic | None = None,
    missing: Missing = "auto",
    undefined: float = math.nan,
    *,
    groups: Mapping[Any, Sequence[Any]] | None = None,
    literal: bool = True,
    target: Any = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Gower:
    """Learn each column's kind and scale from a table.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    columns : mapping, optional
        Kinds by name, such as ``{"id": "ignore", "hour": Circular(24)}``. The rest are inferred.
    weights : mapping, sequence, "balanced", "correlation" or "structure", optional
        By name (the rest get 1) or in column order. "balanced" makes every variable add the same
        to the mean distance, "correlation" makes each correlate equally with it, and "structure"
        favours the variables that go with others.
    missing : {"auto", "skip", "average", "distinct"}
        Where either cell is a gap, the variable is left out ("skip"), counts at its mean partial
        distance ("average"), or counts as 1, or 0 between two gaps ("distinct"). "auto" skips in
        `matrix` and the formula's other functions, and averages wherever rows are picked, grouped
        or placed.
    undefined : float
        The distance between rows that have nothing to compare.
    groups : mapping, optional
        Lists of columns that count as one variable, by a name for each group.
    literal : bool
        Compare every column as its type, as `fit` and the formula's functions do by default. All
        other jobs default to False: they leave out identifiers, and read tick boxes, ordered
        answers, postcodes and the like as their owner means them.
    target : name or sequence, optional
        A column, which is then never compared, or a label or number for each row. The weights are
        learnt so that near rows have like targets, and `describe` shows each column's importance as
        its share. Rows whose target is missing only set the scales.
    seed : int
        For the rows that a target's weights are learnt on.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Gower
        For the `metric=` of any job.

    Examples
    --------
    >>> table = {"size": [10, 20, 50], "colour": ["red", "red", "blue"]}
    >>> metric = gk.fit(table, weights={"colour": 3})
    >>> metric.columns["size"]
    Numeric(range=40.0)
    >>> gk.condensed(table, metric=metric)
    array([0.0625, 1.    , 0.9375])
    >>> table = {"x": range(60), "noise": [3, 1, 4, 1, 5] * 12, "y": [0] * 30 + [1] * 30}
    >>> gk.fit(table, target="y").describe()["share"][0] > 0.9
    True
    """
    options = Options(
        columns=columns,
        weights=weights,
        missing=missing,
        undefined=undefined,
        groups=groups,
        literal=literal,
    )
    scheduler, table = Scheduler(threads, progress), read_table(table)
    if target is None:
        return metric_of(described(table, options, scheduler)[0])
    if weights is not None:
        raise GowerError(
            _TARGET, " learns every weight, so it cannot be used with ", Option("weights"), "."
        )
    if (
        isinstance(target, str)
        or np.ndim(target) == 0
        or (isinstance(target, tuple) and target in table)
    ):
        own = {target: (columns or {}).get(target)}
        source, options["columns"] = table, {**(columns or {}), target: "ignore"}
    else:
        source, own = read_table({"target": target}), {"target": None}
        if source.rows != table.rows:
            raise GowerError(
                _TARGET,
                f" has {counted(source.rows, 'value')} for {counted(table.rows, 'row')}. "
                "Give one a row.",
            )
    ((name, declared),) = own.items()
    goal, rows = _read_target(source, name, None if declared == "ignore" else declared)
    definition, values = described(table, options, scheduler.quiet())
    (learnt,) = (
        supervised(definition, values, goal, rows, check_count("seed", seed, 0), stage)
        for stage in scheduler.stages(1)
    )
    if learnt is None:
        warn("No column predicts the target, so all keep the same weight.")
    return metric_of(learnt or definition)


def supervised(
    definition: Definition,
    values: Values,
    target: Any,
    rows: Any,
    seed: int,
    scheduler: Scheduler,
    row_weights: Floats | None = None,
) -> Definition | None:
    """With the weights learnt for the target of some rows; None if no variable earns any."""
    from .learner import Learner

    learnt = Learner(definition, values, seed, row_weights).weights(target, rows, scheduler)
    if not learnt:
        return None
    weights = summing_to_one(dict.fromkeys(definition.weights, 0.0) | learnt)
    return replace(definition, weights=weights, weighted=True, learnt="target")


def _read_target(table: Table, name: Name, declared: Any) -> tuple[Any, Any]:
    """The target, and the rows that have one."""
    from .learner import FEWEST_ROWS
    from .targets import Target

    table.require(name)
    alone = Table([name], table.rows, table.__getitem__)
    (kind,) = choose_kinds([alone], {name: declared} if declared else None).values()
    values = kind.read(alone, name)
    rows = np.flatnonzero(~kind.gaps(values))
    if len(rows) < FEWEST_ROWS:
        raise GowerError(
            Place(name),
            f" has {counted(len(rows), 'value')}, and a target needs {FEWEST_ROWS} or more. "
            "Give more rows, or leave out ",
            _TARGET,
            ".",
        )
    target = Target.of([term.take(rows) for term in kind.fit([values]).encode(values)])
    if not target.varies():
        raise GowerError(
            Place(name), " is constant, so there is nothing to learn. Choose another ", _TARGET, "."
        )
    return target, rows
