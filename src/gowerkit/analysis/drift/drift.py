"""The call that compares an old table with a new one."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from ..._util.result_table import Row
from ...columns.choice import declared_kinds
from ...engine.scheduler import Progress, Scheduler
from ...errors import GowerError, check_count, check_share, listing
from ...metric.definition import Definition
from ...metric.fitting import Options, given_or_learnt
from ...metric.gower import Gower, metric_of
from ...metric.reading import convert_ahead
from ...table import Name, Table, read_table
from ...table.joining import join_tables
from ..robust_metric import RobustMetric
from .margins import findings
from .periods import marks_the_period
from .relations import most_involved, neighbour_test, sampled_rows
from .result import LARGE, NONE, TRIFLING, Drift, Relations, size_of

_COST_A_CELL = 500  # of the tests of a column, roughly, in the scheduler's units


def drift(
    old: Any,
    new: Any,
    *,
    level: float = 0.05,
    tolerance: float = 0.05,
    seed: int = 0,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Drift:
    """Test whether two tables' rows differ: in which columns, by how much, and in their relations.

    It also checks how true synthetic rows are to real ones. A date that only tells the periods
    apart is left out, unless `columns` or a metric names it. A column that one table lacks counts
    as changed.

    Parameters
    ----------
    old, new : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    level : float
        The chance of any false alarm, over all the columns and their relations.
    tolerance : float
        A smaller change is trifling, unless it brings new labels, gaps or extreme values. A share
        that goes from 50% to 55% or from 2% to 3.6% changes by about 0.05, as does a normal column
        that moves by an eighth of its standard deviation.
    seed : int
        For the sample and the shuffles that test the relations.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights` and the other
        options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Drift

    Examples
    --------
    >>> old = {"kg": [60, 72, 81, 95] * 25, "pet": ["cat", "dog"] * 50}
    >>> gk.drift(old, old | {"kg": [132, 159, 179, 209] * 25}).changed
    ['kg']
    """
    scheduler, seed = Scheduler(threads, progress), check_count("seed", seed, 0)
    level, tolerance = check_share("level", level), check_share("tolerance", tolerance, 0)
    tables = [read_table(old, "old"), read_table(new, "new")]
    if not metric:
        convert_ahead(tables, options.get("columns"), scheduler)
    unshared, periods = ([], []) if metric else _set_aside(tables[0], tables[1], options)
    if unshared or periods:
        ignored: dict[Name, Any] = dict.fromkeys([*unshared, *periods], "ignore")
        options["columns"] = {**ignored, **(options.get("columns") or {})}
    definition, values = given_or_learnt(tables, metric, options, scheduler)
    both, names = join_tables([definition.align(table) for table in tables]), list(values[0])

    # Bonferroni's correction: the relations get half of the level, and the columns share the rest.
    tests = len(names) * (2 if len(names) > 1 else 1)
    tested = partial(_column_row, definition, both, tables[0].rows, tests, level, tolerance)
    with scheduler.whole_job() as job:
        rows = job.for_work(both.rows * len(names) * _COST_A_CELL).map(tested, names)
        steady, relations = [row for row in rows if row["size"] in (NONE, TRIFLING)], None
        if len(steady) > 1:
            limits = level, tolerance
            relations = _relations(definition, both, tables[0].rows, steady, limits, seed, job)
    for name in unshared:
        note = f"only in the {'old' if name in tables[0] else 'new'} table"
        rows.append({"column": name, "size": LARGE, "change": 1.0, "p_value": 0.0, "note": note})
    used = {*definition.weighed_sources, *unshared}
    left_out = [name for name in definition.names if name not in used]
    fewest = min(table.rows for table in tables)
    return Drift(rows, relations, left_out, fewest, metric_of(definition))


def _set_aside(old: Table, new: Table, options: Options) -> tuple[list[Name], list[Name]]:
    """Of the undeclared columns, those that one table lacks and those that mark the period."""
    if old.positional or new.positional:
        return [], []
    kinds = declared_kinds(options.get("columns"))
    declared = {*kinds, *(s for name, kind in kinds.items() if kind for s in kind.sources(name))}
    names = [name for name in dict.fromkeys([*old.names, *new.names]) if name not in declared]
    if set(old.names).isdisjoint(new.names):
        raise GowerError(
            f"The old table has {listing(old.names)} and the new one {listing(new.names)}, so no "
            "column is shared. Give them the same names."
        )
    unshared = [name for name in names if name not in old or name not in new]
    shared = (name for name in names if name in old and name in new)
    periods = [name for name in shared if marks_the_period(name, old[name], new[name])]
    are_all = len(periods) == len(set(old.names) & set(new.names))
    return unshared, [] if are_all else periods


def _column_row(
    definition: Definition,
    both: Table,
    old_rows: int,
    tests: int,
    level: float,
    tolerance: float,
    name: Name,
) -> Row:
    kind = definition.kinds[name]
    found = [
        each._replace(note=f"{part or source}: {each.note}") if part or source != name else each
        for source in kind.sources(name)
        for part, column in kind.covariates(both, source).items()
        for each in findings(column, old_rows, level / tests)
    ]
    tests *= len(found)
    sure = [each for each in found if each.p_value * tests <= level]
    sure.sort(key=lambda each: -each.change)
    change = max((each.change for each in sure or found), default=0.0)
    telling = [each for each in sure if each.change >= tolerance or each.is_new] or sure[:1]
    is_new = any(each.is_new for each in sure)
    return {
        "column": name,
        "size": size_of(change, bool(sure), 0 if is_new else tolerance),
        "change": change,
        "p_value": min([1.0, *(each.p_value * tests for each in found)]),
        "note": "; ".join(dict.fromkeys(each.note for each in telling)),
    }


def _relations(
    definition: Definition,
    both: Table,
    old_rows: int,
    steady: list[Row],
    limits: tuple[float, float],
    seed: int,
    scheduler: Scheduler,
) -> Relations:
    """Among the steady columns, as one that has moved would tell the tables apart by itself."""
    random, names = np.random.default_rng(seed), [row["column"] for row in steady]
    weights = dict.fromkeys(definition.weights, 0.0) | {n: definition.weights[n] for n in names}
    definition = replace(definition, weights=weights)
    sample = sampled_rows(old_rows, both.rows - old_rows, random)
    values, is_new = definition.read(both.take(sample)), sample >= old_rows
    definition = RobustMetric(definition, values, scheduler.quiet()).telling_apart()
    p_value, excess = neighbour_test(definition.encode(values), is_new, random, scheduler)
    # The excess grows as the square of a change, and trifles in single columns add to it.
    excess -= sum(row["change"] ** 2 for row in steady if row["size"] == TRIFLING)
    p_value, change = min(1.0, 2 * p_value), min(1.0, max(0.0, excess) ** 0.5)
    size, involved = size_of(change, p_value <= limits[0], limits[1]), []
    if size not in (NONE, TRIFLING):
        involved = most_involved(definition, values, is_new, scheduler.quiet())
    return Relations(size, change, p_value, names, involved)
