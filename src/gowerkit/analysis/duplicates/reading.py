"""Chooses how each column is compared. Unlike other jobs, this one lives on names and codes."""

from typing import Any

from ..._util.distinct import distinct_values
from ...columns import Kind, Numeric, Text
from ...columns.choice import choose_kinds, declared_kinds
from ...columns.numeric import check_unit
from ...engine.scheduler import Scheduler
from ...errors import (
    GowerError,
    GowerNote,
    Option,
    declaration,
    listing,
    refuse_row_weights,
    suggestion,
    warn,
)
from ...meanings.dates import Dates
from ...meanings.identifiers import counts_rows, is_named_as_key, why_identifier
from ...meanings.meaning import with_meanings
from ...meanings.rules import find_meanings
from ...metric.fitting import Options, given_or_learnt, named_in
from ...metric.gower import Gower
from ...table import Column, Labels, Name, Numbers, Table
from ...table.joining import join_tables
from ...table.values import NUMBER, TEXT
from .comparison import Comparison
from .measures import GapComparison, NumberComparison
from .texts import TextComparison


def read_comparisons(
    tables: list[Table], metric: Gower | None, options: Options, scheduler: Scheduler
) -> list[Comparison]:
    """For the rows of the tables, end to end."""
    _refuse_options(options)
    if metric is None:
        whole, kinds = _inferred(tables, options)
    else:
        definition = given_or_learnt(tables, metric, options, scheduler)[0]
        whole = join_tables([definition.align(table) for table in tables])
        kinds = {name: kind for name, kind in definition.kinds.items() if definition.weights[name]}
    found = scheduler.map(lambda name: _comparison(whole, name, kinds[name]), list(kinds))
    # In an order of their own, so that the order of the columns does not matter.
    comparisons = sorted(filter(None, found), key=lambda own: str(own.name))
    if not comparisons:
        raise GowerError("No column with a value is left to compare. Keep at least one.")
    return comparisons


def _refuse_options(options: Options) -> None:
    refuse_row_weights(options)
    for option, value in options.items():
        if option not in Options.__annotations__:
            known = ["columns", "literal", "metric", "threads", "progress"]
            raise TypeError(f"There is no option {option!r}. {suggestion(option, known)}")
        if option not in ("columns", "literal") and value is not None:
            raise GowerError(
                Option(option),
                " cannot apply: the search for duplicates learns what each column and gap is "
                "worth. Leave that out.",
            )


def _inferred(tables: list[Table], options: Options) -> tuple[Table, dict[Name, Kind]]:
    named = next((table for table in tables if not table.positional), tables[0])
    tables = [table.renamed(named.names) if table.positional else table for table in tables]
    declared: dict[Name, Any] = declared_kinds(options.get("columns"))
    settled = named_in(options)
    free = [
        name for name in dict.fromkeys(n for t in tables for n in t.names) if name not in settled
    ]
    lone = [name for name in free if not all(name in table for table in tables)]
    free = [name for name in free if name not in lone]
    if lone and not free and not any(declared.values()):
        raise GowerError(
            f"The tables share no column: they have {listing(tables[0].names)} and "
            f"{listing(tables[1].names)}. Give the same name to the columns to compare."
        )
    if lone:
        warn(f"Left out {listing(lone)}, which only one table has.", category=GowerNote)
    numbers = []
    if not options.get("literal"):
        whole = join_tables(tables)
        numbers = [name for name in free if len(free) > 1 and _numbers_rows(name, tables, whole)]
        free = [name for name in free if name not in numbers]
        tables = _with_dates(tables, free)
    whole = join_tables(tables)
    if numbers:
        warn(
            f"Left out {listing(numbers)}, which only numbers the rows; ",
            declaration("text", numbers[0]),
            " brings it back.",
            category=GowerNote,
        )
    declared |= dict.fromkeys(numbers) | {name: Text() for name in free if _is_text(whole[name])}
    declared |= {name: None for name in lone if name in whole}
    absent = [name for name, own in declared.items() if not own and name in tables[-1]]
    columns = {name: own or "ignore" for name, own in declared.items()}
    kinds = choose_kinds([whole.padded(absent)], columns)
    for name in kinds:
        parts = [table[name] for table in tables if name in table]
        if len(parts) > 1 and all(isinstance(part, Numbers) for part in parts):
            check_unit(parts[1].numbers(), parts[0].numbers())
    return whole, kinds


def _with_dates(tables: list[Table], names: list[Name]) -> list[Table]:
    """Each table may write its dates in its own way, but they must be dates in both."""
    found = [find_meanings([table], names) for table in tables]
    dates = [
        name
        for name in names
        if all(
            type(own.get(name)) is Dates or _is_dated(table[name])
            for own, table in zip(found, tables, strict=True)
        )
    ]
    return [
        with_meanings(table, {name: own[name] for name in dates if name in own})
        for own, table in zip(found, tables, strict=True)
    ]


def _is_dated(column: Column) -> bool:
    return column.is_empty() or (isinstance(column, Numbers) and column.unit != NUMBER)


def _numbers_rows(name: Name, tables: list[Table], whole: Table) -> bool:
    """A key that recurs is evidence, unless each table merely counts its rows."""
    parts = [table[name] for table in tables]
    if all(isinstance(part, Numbers) for part in parts):
        if all(len(part) > 2 and counts_rows(part.numbers().values) for part in parts):
            return True
        is_key = bool(why_identifier(name, parts[0]))
    else:
        is_key = is_named_as_key(name) and all(isinstance(part, Labels) for part in parts)
    return is_key and whole[name].labels().counts.max() == 1


def _is_text(column: Column) -> bool:
    return isinstance(column, Labels) and TEXT in column.units and not column.ordered


def _comparison(table: Table, name: Name, kind: Kind) -> Comparison | None:
    """None for a variable without a value."""
    values = kind.read(table, name)
    if kind.gaps(values).all():
        return None
    if isinstance(kind, Text):
        comparison = TextComparison(name, values)
        return comparison if len(comparison.hashes) else None
    if isinstance(kind, Numeric) and not kind.log:
        return NumberComparison(name, values)
    kind = kind.fit([values])
    terms = kind.encode(values)
    prints = [distinct_values(kind.fingerprints(values, term))[1] for term in terms]
    return GapComparison(name, terms, prints)
