"""Columns that would be compared as their owner did not intend, and the warning about them."""

import re
from collections.abc import Iterable

import numpy as np

from ..errors import (
    ColumnDoubt,
    GowerError,
    GowerNote,
    Option,
    Part,
    Place,
    declaration,
    listing,
    warn,
)
from ..table.column import Column, Labels, Numbers
from ..table.table import Name, Table
from .identifiers import (
    FEWEST_ROWS,
    JUDGED_ROWS,
    is_free_text,
    is_named_as_key,
    is_named_as_phone,
    why_identifier,
)

# A leading zero makes a code.
_NUMBER = r"[-+]?[$€£]?(?!0\d)(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?%?"
_DATE = r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ]\d\d?:\d\d.*)?"
_DATE += r"|\d\d?:\d\d(?::\d\d)?|(?:1[89]|20)\d\d[- ](?:0\d|1[0-2]|[QW]\d\d?|[A-Z][a-z]{2})"
_MEASURED = re.compile(rf"\s*(?:(?P<dates>{_DATE})|(?P<numbers>{_NUMBER}))\s*")
_MOST_CODES = 10  # so few whole numbers, often repeated, were probably made text on purpose
_MOST_EXAMINED = 200


def held_as_text(column: Column) -> str | None:
    """Either "numbers" or "dates", if nearly all of a column's text spells those."""
    if not isinstance(column, Labels) or column.ordered or column.categorical:
        return None
    labels = column.values
    # Of the first two, one may be a stray word.
    if len(labels) < FEWEST_ROWS or not (_spells(labels[0]) or _spells(labels[1])):
        return None
    spelt = list(map(_spells, labels[:_MOST_EXAMINED]))
    unit = max("numbers", "dates", key=spelt.count)
    if len(spelt) - spelt.count(unit) > (len(spelt) + 5) // 10:
        return None
    are_few = len(labels) <= min(_MOST_CODES, len(column) // 2)
    return None if are_few and all(str(label).isdigit() for label in labels) else unit


def _spells(label: object) -> str | None:
    found = _MEASURED.fullmatch(label) if isinstance(label, str) else None
    return found.lastgroup if found else None


def doubt_about(name: Name, column: Column) -> str | None:
    """The rest of a sentence that starts with the column's name, if it needs a look."""
    if not is_named_as_phone(name) and (unit := held_as_text(column)):
        return f"holds {unit} as text, which are compared as labels"
    reason = why_identifier(name, column)
    return reason and f"looks like an identifier: {reason}"


def plain_kind(column: Column) -> str:
    """The kind that a doubtful column has unless it is declared."""
    return "nominal" if isinstance(column, Labels) else "numeric"


def warn_of_doubts(table: Table, names: Iterable[Name]) -> dict[Name, str]:
    """One warning for all these columns, whose kind was left to be inferred. Returns the doubts."""
    if table.rows < FEWEST_ROWS:
        return {}
    doubts = {name: doubt for name in names if (doubt := doubt_about(name, table[name]))}
    if not doubts:
        return doubts
    name, *others = doubts
    column = table[name]
    parts: list[Part] = [Place(name), f" {doubts[name]}. "]
    parts += ["Convert it, or leave" if held_as_text(column) else "Leave", " it out with "]
    parts += [Option("ignore", name, python=f"columns={{{name!r}: 'ignore'}}"), "; "]
    if is_free_text(name, column) and not held_as_text(column):
        parts += [declaration("text", name), " compares its spelling, and "]
    parts += [declaration(plain_kind(column), name), " keeps it as it is."]
    parts += [f" Column {other!r} {doubts[other]}." for other in others[:4]]
    parts += [f" Also check {listing(others[4:])}."] if others[4:] else []
    warn(*parts, category=ColumnDoubt)
    return doubts


def find_identifiers(table: Table, names: list[Name], has_others: bool) -> dict[Name, str]:
    """Those among `names`, each with the kind that brings it back.

    `has_others` says that further columns are compared. A table's only column is no identifier.
    """
    if len(names) + has_others < 2:
        return {}
    columns = {name: table[name] for name in names}
    if table.rows > JUDGED_ROWS:
        first = np.arange(JUDGED_ROWS)
        columns = {name: column.take(first).compact() for name, column in columns.items()}
    found = {
        name: "text" if is_free_text(name, column) else plain_kind(column)
        for name, column in columns.items()
        if why_identifier(name, column)
        and (is_named_as_key(name) or is_named_as_phone(name) or not held_as_text(column))
    }
    if len(found) == len(names) and not has_others:
        raise GowerError(
            f"Only identifiers are left to compare: {listing(found)}. Use ",
            declaration(found[names[0]], names[0]),
            " if that is not one.",
        )
    return found


def refuse_distances(table: Table) -> None:
    """A square, symmetric table with zeros on its diagonal is a matrix of distances."""
    if table.rows != len(table.names) or table.rows < FEWEST_ROWS:
        return
    columns = []
    for at, name in enumerate(table.names):
        try:
            column = table[name]
        except GowerError:  # it may be one that is ignored
            return
        if not isinstance(column, Numbers) or column.values[at] != 0:
            return
        columns.append(column.values)
    square = np.array(columns)
    if (square > 0).any() and np.allclose(square, square.T, atol=0, equal_nan=True):
        raise GowerError(
            "This is square and symmetric with zeros on its diagonal, as a matrix of distances "
            "is. Jobs take the table itself, and measure its rows. If it is the table, use ",
            Option("literal", True),
            ".",
        )


def note_identifiers(found: dict[Name, str]) -> None:
    if found:
        first = next((name for name in found if found[name] == "text"), next(iter(found)))
        what, back = ("an identifier", "it") if len(found) == 1 else ("identifiers", "one")
        warn(
            f"Left out {listing(found, 30)} as {what}; ",
            declaration(found[first], first),
            f" brings {back} back" + ", compared by its spelling" * (found[first] == "text") + ".",
            category=GowerNote,
        )
