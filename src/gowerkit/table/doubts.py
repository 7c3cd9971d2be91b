"""Columns that would be compared as their owner did not intend, and the warning about them."""

import re
from collections.abc import Container, Iterable

from ..errors import Option, Part, Place, declaration, listing, warn
from .column import Column, Labels
from .identifiers import FEWEST_ROWS, why_identifier
from .table import Name, Table

# A leading zero makes a code.
_NUMBER = r"[-+]?[$€£]?(?!0\d)(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?%?"
_DATE = r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ]\d\d?:\d\d.*)?"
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
    if unit := held_as_text(column):
        return f"holds {unit} as text, which are compared as labels"
    reason = why_identifier(name, column)
    return reason and f"looks like an identifier: {reason}"


def plain_kind(column: Column) -> str:
    """The kind that a doubtful column has unless it is declared."""
    return "nominal" if isinstance(column, Labels) else "numeric"


def warn_of_doubts(table: Table, names: Iterable[Name], declared: Container[Name]) -> None:
    """One warning for all the compared columns whose kind was left to be inferred."""
    if table.rows < FEWEST_ROWS:
        return
    doubts = {
        name: doubt
        for name in names
        if name not in declared and (doubt := doubt_about(name, table[name]))
    }
    if not doubts:
        return
    name, *others = doubts
    column = table[name]
    parts: list[Part] = [Place(name), f" {doubts[name]}. "]
    parts += ["Convert it, or leave" if held_as_text(column) else "Leave", " it out with "]
    parts += [Option("ignore", name, python=f"columns={{{name!r}: 'ignore'}}"), "; "]
    parts += [declaration(plain_kind(column), name), " keeps it as it is."]
    parts += [f" Column {other!r} {doubts[other]}." for other in others[:4]]
    warn(*parts, *([f" Also check {listing(others[4:])}."] if others[4:] else []))
