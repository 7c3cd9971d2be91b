"""Learning a metric from tables."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

from .._util.blas import one_blas_thread
from .._util.sampling import fixed_sample
from ..columns import Kind, Location, Nominal, Ordinal
from ..columns.choice import Declared, choose_kinds, declared_kinds
from ..engine.scheduler import Scheduler
from ..errors import (
    GowerError,
    GowerNote,
    Option,
    Part,
    Place,
    declaration,
    listing,
    refuse_row_weights,
    suggestion,
    warn,
)
from ..meanings.codes import Codes
from ..meanings.doubts import find_identifiers, note_identifiers, refuse_distances, warn_of_doubts
from ..meanings.meaning import Meaning, with_meanings
from ..meanings.places import note_on_places
from ..meanings.rules import find_meanings, note_near_scales, note_on
from ..meanings.scales import Scale
from ..table import Name, Table
from ..table.joining import join_tables
from .correlation import correlation_weights
from .definition import Definition, Missing, checked_undefined
from .encoding import Values
from .gower import Gower, definition_of, metric_of
from .reading import by_variable, convert_ahead, read_values
from .structure import SAMPLED_ROWS, Structure
from .summary import summarise
from .weights import (
    AUTOMATIC,
    Automatic,
    asks_for_weights,
    balanced_weights,
    checked_groups,
    given_weights,
    units,
)

_THREADED_CELLS = 100_000


class Options(TypedDict, total=False):
    """The options of `fit`, which every job takes in place of a metric."""

    columns: Mapping[Any, Declared] | None
    weights: Mapping[Any, float] | Sequence[float] | Automatic | None
    missing: Missing
    undefined: float
    groups: Mapping[Any, Sequence[Any]] | None
    literal: bool


class Reading(NamedTuple):
    """How a job reads the columns whose kinds were not declared."""

    identifiers: dict[Name, str]  # each with the kind that brings it back
    meanings: dict[Name, Meaning]
    notes: list[list[Part]]  # on the meanings, and on coordinates

    def announce(self) -> None:
        note_identifiers(self.identifiers)
        for note in filter(None, self.notes):
            warn(*note, category=GowerNote)


def described(table: Table, options: Options, scheduler: Scheduler) -> tuple[Definition, Values]:
    """The table's metric with all that `describe` shows, and its values."""
    definition, (values,) = _learn([table], options, scheduler, described=True)
    _note_squeezed(definition, values, options, scheduler)
    return definition, values


def prepare(
    table: Table,
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    shows_metric: bool = True,
) -> tuple[Definition, Values]:
    """The metric of a job that picks, groups, places or tests rows, and the table's values.

    A job whose result has no metric needs no description, and means only where there are gaps.
    """
    definition, (values,) = given_or_learnt([table], metric, options, scheduler, shows_metric)
    if metric is None:
        _note_squeezed(definition, values, options, scheduler)
    definition = definition.deciding("average")
    if definition.missing == "average":
        names = values if shows_metric else definition.with_gaps(values)
        definition = definition.measuring(names, values, scheduler)
    return definition, values


def job_metric(table: Table, metric: Gower | None, options: Options) -> Gower:
    """The metric that a job on this table would use."""
    return metric_of(prepare(table, metric, options, Scheduler())[0])


def prepare_formula(
    tables: Sequence[Table],
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    auto: Missing = "auto",
) -> tuple[Definition, list[Values]]:
    """The metric of all the tables together, and each one's values. `auto` is the rule for gaps
    if none is given, which the formula's own functions leave open. They alone are literal."""
    if metric is None and auto == "auto":
        options = {"literal": True, **options}
    definition, values = given_or_learnt(tables, metric, options, scheduler)
    if metric is None and auto != "auto":
        _note_squeezed(definition, values[-1], options, scheduler)
    definition = definition.deciding(auto)
    if definition.missing == "average":
        names = [name for name in definition.with_gaps(*values) if name not in definition.means]
        if names:
            definition = definition.measuring(names, _whole(definition, tables, values), scheduler)
    return definition, values


def given_or_learnt(
    tables: Sequence[Table],
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    described: bool = False,
) -> tuple[Definition, list[Values]]:
    """The given metric or one fitted on all the tables, and their values. Means may be lacking."""
    refuse_row_weights(options)
    for option in options.keys() - Options.__annotations__.keys():
        if option == "target":
            raise TypeError("Only fit takes a target. Pass metric=gowerkit.fit(table, target=...).")
        known = [*Options.__annotations__, "metric", "threads", "progress"]
        raise TypeError(f"There is no option {option!r}. {suggestion(option, known)}")
    if metric is None:
        return _learn(tables, options, scheduler.quiet(), described)
    if not isinstance(metric, Gower):
        raise GowerError(f"metric must come from gowerkit.fit, Gower or load, not {metric!r:.60}.")
    if options.get("missing"):
        metric = with_missing(metric, options["missing"])
    if given := [
        name for name, value in options.items() if value is not None and name != "missing"
    ]:
        raise GowerError(
            f"A metric is already fitted, so {listing(given)} cannot apply. Pass that to "
            "gowerkit.fit, or leave out metric=."
        )
    definition = definition_of(metric)
    return definition, [definition.read(table, scheduler) for table in tables]


def with_missing(metric: Gower, missing: Missing) -> Gower:
    """The metric with a rule for gaps, if it has left that open."""
    if missing != "auto" and metric.missing not in ("auto", missing):
        raise GowerError(
            "The metric was fitted with ",
            Option("missing", metric.missing),
            ", so ",
            Option("missing", missing),
            " cannot apply. Fit it again, or leave that out.",
        )
    return metric_of(definition_of(metric).deciding(missing))


def _whole(definition: Definition, tables: Sequence[Table], values: list[Values]) -> Values:
    if len(tables) == 1:
        return values[0]
    return definition.read(join_tables([definition.align(table) for table in tables]))


def _learn(
    tables: Sequence[Table], options: Options, scheduler: Scheduler, described: bool = False
) -> tuple[Definition, list[Values]]:
    """Fit on the tables together. Unless it is to be `described`, it may go without summaries."""
    named = next((table for table in tables if not table.positional), tables[0])
    tables = [table.renamed(named.names) if table.positional else table for table in tables]
    largest = max(tables, key=lambda table: table.rows)
    convert_ahead(tables, options.get("columns"), scheduler)
    reading = reading_of(tables, options)
    reading.announce()
    identifiers, meanings = reading.identifiers, reading.meanings
    tables = [with_meanings(table, meanings) for table in tables]
    largest, declared = with_meanings(largest, meanings), options.get("columns")
    if identifiers:
        declared = {**dict.fromkeys(identifiers, "ignore"), **(declared or {})}
    kinds = choose_kinds(tables, declared)
    groups = checked_groups(options.get("groups"), kinds)
    weights = options.get("weights")
    automatic = weights if isinstance(weights, str) and weights in AUTOMATIC else None
    values = [read_values(kinds, table, scheduler) for table in tables]
    definition = Definition(
        by_variable(lambda n: kinds[n].fit([each[n] for each in values]), values[0], scheduler),
        given_weights(None if automatic else weights, kinds, groups, named.names) if kinds else {},
        groups,
        options.get("missing", "auto"),
        checked_undefined(options.get("undefined", math.nan)),
        tuple(named.names),
        named.positional,
        weighted=asks_for_weights(weights),
        learnt=automatic or "",
        identifiers=tuple(identifiers),
        meanings=meanings,
    )
    if automatic or described:
        whole, rows = _whole(definition, tables, values), sum(table.rows for table in tables)
        if rows * len(kinds) < _THREADED_CELLS:
            scheduler = Scheduler(1, scheduler.progress)
        if definition.missing == "average" or (described and definition.missing == "auto"):
            definition = definition.measuring(whole, whole, scheduler)
        definition = _with_summaries(definition, whole, automatic == "balanced", scheduler)
        if automatic in ("balanced", "structure"):
            means = {name: summary.mean for name, summary in definition.summaries.items()}
            definition = replace(definition, weights=balanced_weights(means, units(kinds, groups)))
        if automatic == "structure":
            definition = _with_structure_weights(definition, tables)
        elif automatic == "correlation":
            definition = _with_correlation_weights(definition, whole, rows, scheduler)
    weighed = [name for name, weight in definition.weights.items() if weight]
    settled = named_in(options) | meanings.keys()
    if not options.get("literal"):
        note_near_scales(largest, [name for name in weighed if name not in settled])
    doubts = warn_of_doubts(largest, [name for name in weighed if name not in settled])
    for name in doubts.keys() & definition.summaries.keys():
        definition.summaries[name] = replace(definition.summaries[name], notes=(doubts[name],))
    return definition, [{name: each[name] for name in weighed} for each in values]


def reading_of(tables: Sequence[Table], options: Options) -> Reading:
    """A column that the options name is no identifier, and a declared kind overrules a meaning."""
    literal, largest = options.get("literal", False), max(tables, key=lambda table: table.rows)
    if literal not in (True, False):
        raise GowerError(Option("literal"), f" must be True or False, not {literal!r}.")
    if literal:
        return Reading({}, {}, [])
    refuse_distances(largest)
    weights, identifiers = options.get("weights"), {}
    declared = declared_kinds(options.get("columns"))
    if weights is None or isinstance(weights, str) or hasattr(weights, "items"):  # not by position
        named = named_in(options)
        has_others = any(declared.get(name, True) for name in named)
        names = [name for name in largest.names if name not in named]
        identifiers = find_identifiers(largest, names, has_others)
    settled = named_in({"columns": options.get("columns")}) | identifiers.keys()
    names = [name for name in largest.names if name not in settled]
    meanings = find_meanings(tables, names)
    notes = [note_on(meanings, largest), note_on_places(largest, names)]
    return Reading(identifiers, meanings | _completing(tables, declared), notes)


def _completing(tables: Sequence[Table], declared: dict[Name, Kind | None]) -> dict[Name, Meaning]:
    """Meanings that agree with a declared kind: the order of an ordinal that lists no levels, and
    codes among labels, which one reader gives as numbers and another as text."""
    wanted = {
        name: Codes if kind == Nominal() else Scale
        for name, kind in declared.items()
        if kind == Nominal() or (isinstance(kind, Ordinal) and kind.levels is None)
    }
    found = find_meanings(tables, wanted)
    return {name: each for name, each in found.items() if type(each) is wanted[name]}


def _note_squeezed(
    definition: Definition, values: Values, options: Options, scheduler: Scheduler
) -> None:
    """Name the columns that count for little, because a few rows set their ranges."""
    if options.get("literal"):
        return
    shares = by_variable(lambda n: definition.kinds[n].squeezed(values[n]), values, scheduler)
    names = [name for name, share in shares.items() if share]  # at 0, the few are all that differ
    for name in names:
        declared = declared_kinds(options.get("columns")).get(name)
        if isinstance(declared, Location) and declared.range is None:
            warn(
                Place(name),
                f" has its range set by a few far places: the other rows span {shares[name]:.1%} "
                "of it, so it hardly tells them apart. Make wrong places gaps, or set ",
                Option("range", "KILOMETRES", name, "Location's range"),
                ".",
                category=GowerNote,
            )
    if names and (names := [name for name in names if name not in named_in(options)]):
        first, *others = names
        warn(
            Place(first),
            f" has its range set by a few outliers: the other rows span {shares[first]:.1%} of it, "
            "so it hardly tells them apart. ",
            declaration("ranks", first),
            " spreads them, even with zeros." + f" Likewise {listing(others)}." * bool(others),
            category=GowerNote,
        )


def named_in(options: Options) -> set[Name]:
    """The columns and variables that are declared, weighed or grouped."""
    declared = declared_kinds(options.get("columns"))
    named = {*declared, *(s for name, kind in declared.items() if kind for s in kind.sources(name))}
    weights: Any = options.get("weights")
    named.update(weights.keys() if hasattr(weights, "items") else ())
    groups = options.get("groups")
    for members in groups.values() if isinstance(groups, Mapping) else ():
        named.update(members if isinstance(members, Iterable) else ())
    return named


def _with_summaries(
    definition: Definition, values: Values, exact: bool, scheduler: Scheduler
) -> Definition:
    means = {} if exact else definition.means
    summaries = scheduler.map(
        lambda name: summarise(
            definition.kinds[name], values[name], definition.missing, means.get(name)
        ),
        list(values),
    )
    return replace(definition, summaries=dict(zip(values, summaries, strict=True)))


def _with_structure_weights(balanced: Definition, tables: Sequence[Table]) -> Definition:
    whole = join_tables([balanced.align(each) for each in tables]) if tables[1:] else tables[0]
    sample = balanced.read(balanced.align(whole).take(fixed_sample(whole.rows, SAMPLED_ROWS)))
    with one_blas_thread():
        return replace(
            balanced, weights=Structure.of(balanced.kinds, sample).weights(balanced.weights)
        )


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
