"""Learning a metric from tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from ..columns import Kind
from ..columns.choice import choose_kinds
from ..engine.scheduler import Progress, Scheduler
from ..errors import GowerError, Option, listing, suggestion, warn
from ..table import Name, Table, read_table
from ..table.joining import join_tables
from .correlation import correlation_weights
from .definition import Definition, checked_undefined
from .encoding import Values
from .gower import Gower
from .summary import Summary, summarise
from .weights import AUTOMATIC, balanced_weights, checked_groups, given_weights, units

_THREADED_CELLS = 100_000


class Options(TypedDict, total=False):
    """The options of `fit`, which every job takes in place of a metric."""

    columns: Mapping[Any, Kind | str] | None
    weights: Mapping[Any, float] | Sequence[float] | str | None
    missing: str
    undefined: float
    groups: Mapping[Any, Sequence[Any]] | None


def fit(
    table: Any,
    columns: Mapping[Any, Kind | str] | None = None,
    weights: Mapping[Any, float] | Sequence[float] | str | None = None,
    missing: str = "skip",
    undefined: float = math.nan,
    *,
    groups: Mapping[Any, Sequence[Any]] | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Gower:
    """Learn each column's kind and scale from a table.

    columns: kinds by name, such as `{"id": "ignore", "hour": Circular(24)}`; the rest are inferred.
    weights: a mapping, a sequence in column order, "balanced" or "correlation".
    missing: "skip" leaves a gap out for that pair; "distinct" makes it a value of its own.
    undefined: the distance between rows that have nothing to compare.
    groups: lists of columns that count as one variable, by a name for each group.
    """
    options = Options(
        columns=columns, weights=weights, missing=missing, undefined=undefined, groups=groups
    )
    scheduler = Scheduler(threads, progress)
    return Gower._of(learn([read_table(table)], options, scheduler, described=True)[0])


def prepare(
    tables: Sequence[Table], metric: Gower | None, options: Options, scheduler: Scheduler
) -> tuple[Definition, list[Values]]:
    """The metric of a job, given or fitted on all the tables, and their values under it."""
    for option in options.keys() - Options.__annotations__.keys():
        known = [*Options.__annotations__, "metric", "threads", "progress"]
        raise TypeError(f"There is no option {option!r}. {suggestion(option, known)}")
    if metric is None:
        return learn(tables, options, scheduler.quiet())
    if not isinstance(metric, Gower):
        raise GowerError(f"metric must come from gowerkit.fit, Gower or load, not {metric!r:.60}.")
    if given := [name for name, value in options.items() if value is not None]:
        raise GowerError(
            f"A metric is already fitted, so {listing(given)} cannot apply. Pass that to "
            "gowerkit.fit, or leave out metric=."
        )
    return metric._definition, [metric._definition.read(table) for table in tables]


def learn(
    tables: Sequence[Table], options: Options, scheduler: Scheduler, described: bool = False
) -> tuple[Definition, list[Values]]:
    """Fit on the tables together. Summaries cost a sort a column, so jobs go without."""
    named = next((table for table in tables if not table.positional), tables[0])
    tables = [table.renamed(named.names) if table.positional else table for table in tables]
    kinds = choose_kinds(tables, options.get("columns"))
    groups = checked_groups(options.get("groups"), kinds)
    weights = options.get("weights")
    automatic = weights if isinstance(weights, str) and weights in AUTOMATIC else None
    values = [{name: kind.read(table, name) for name, kind in kinds.items()} for table in tables]
    definition = Definition(
        {name: kind.fit([each[name] for each in values]) for name, kind in kinds.items()},
        given_weights(None if automatic else weights, kinds, groups, named.names) if kinds else {},
        groups,
        options.get("missing", "skip"),
        checked_undefined(options.get("undefined", math.nan)),
        tuple(named.names),
        named.positional,
    )
    if automatic or described:
        table = join_tables(tables)
        whole = values[0] if len(tables) == 1 else definition.read(table)
        if table.rows * len(kinds) < _THREADED_CELLS:
            scheduler = Scheduler(1, scheduler.progress)
        definition = _with_summaries(definition, whole, scheduler)
        if automatic == "balanced":
            means = {name: summary.mean for name, summary in definition.summaries.items()}
            definition = replace(definition, weights=balanced_weights(means, units(kinds, groups)))
        elif automatic:
            definition = _with_correlation_weights(definition, whole, table.rows, scheduler)
    weighed = [name for name, weight in definition.weights.items() if weight]
    return definition, [{name: each[name] for name in weighed} for each in values]


def _with_summaries(definition: Definition, values: Values, scheduler: Scheduler) -> Definition:
    found: dict[Name, Summary] = {}

    def work(task: tuple[Name, Kind]) -> None:
        name, kind = task
        found[name] = summarise(kind, values[name], definition.missing)

    scheduler.run(work, list(definition.kinds.items()))
    return replace(definition, summaries={name: found[name] for name in values})


def _with_correlation_weights(
    definition: Definition, values: Values, rows: int, scheduler: Scheduler
) -> Definition:
    counted = units(definition.kinds, definition.groups)
    weights, dropped = correlation_weights(definition.variables(values), counted, rows, scheduler)
    summaries = dict(definition.summaries)
    reason = "equal correlations would need a negative weight, as other columns already carry it"
    for name in (name for unit in dropped for name in counted[unit]):
        notes = *summaries[name].notes, f"is dropped: {reason}"
        summaries[name] = replace(summaries[name], notes=notes)
    if dropped:
        warn(Option("weights", "correlation"), f" drops {listing(dropped, 20)}: {reason}.")
    return replace(definition, weights=weights, summaries=summaries)
