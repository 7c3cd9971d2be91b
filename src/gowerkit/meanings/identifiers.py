"""Columns that tell rows apart without describing them: counters, keys, names and free text.

Jobs leave these out, and the formula's functions warn of them. Most columns are dismissed
by their name and first few values, since every fit asks.
"""

import re
from functools import lru_cache

import numpy as np

from ..table.column import Column, Floats, Labels, Numbers
from ..table.table import Name
from ..table.values import NUMBER, TEXT
from .names import UNNAMED_INDEXES, words_in

FEWEST_ROWS = 3
JUDGED_ROWS = 100_000  # the first ones, which a run on a cluster can also have at hand
_FEWEST_UNNAMED = 10  # rows; a shorter column is often all distinct by chance
_MANY = 100
_YEARS = range(1500, 2101)
_NEARLY_ALL = 0.9
_SENTENCE = 3  # spaces

# What a name may say, as lower-case words with single spaces between.
_THING = "case|client|cust|customer|member|patient|person|participant|respondent|subj|subject|user"
_FILED = f"{_THING}|account|accession|invoice|order|policy|record|row|sample|specimen"
_KEY = re.compile(
    rf"(.+ )?(id|uid|uuid|guid|identifier)|id (?!of ).+|({_FILED})(id| ?(no|nr|num|number))"
    r"|row ?names?|unnamed 0"
)
_SERIAL = re.compile(
    rf"(.+ )?(no|nr|code|key|(id|serial)( ?num| number)?)|{_FILED}|pidnum|obs|index|idx"
)
_PERSONAL = re.compile(
    r"(.+ )?(\w*name|address|e ?mail|url|title|ticket|comments?|notes?|description|text)( .+)?"
    r"|first|last"
)
_PHONE = re.compile(r"(.+ )?((tele|cell)?phone|mobile|tel|fax)( ?(no|nr|num|number|\d))?")
_PERSON = re.compile(
    r"(.+ )?((first|last|full|given|family|sur|fore|host|guest|contact|employee|student|customer"
    r"|client|member|patient|participant|respondent|user) ?name|e ?mail( address)?)"
)
_COMMENT = re.compile(r"(.+ )?(comments?|remarks?|notes|feedback|suggestions?|specify|text)( .+)?")
_STEPPED = re.compile(
    r"(.+ )?(age|year|month|week|day|hour|time|period|count|rank|dose)s?( .+)?|n .+"
)


def why_identifier(name: Name, column: Column) -> str | None:
    """The reason to take a column for an identifier, if there is one."""
    if len(column) < FEWEST_ROWS:
        return None
    if name in UNNAMED_INDEXES:
        return "it is the saved index of a frame"
    role = _role(name)
    if role is _PHONE and _are_phone_numbers(column):
        return "it holds phone numbers"
    if isinstance(column, Numbers):
        return _numbers(role, column) if column.unit == NUMBER else None
    if not isinstance(column, Labels) or column.ordered:
        return None
    if role is _PERSON and column.units == {TEXT} and len(column.used()) >= FEWEST_ROWS:
        return "it holds people's names or addresses"
    return "it holds free comments" if _are_comments(role, column) else _labels(role, column)


def is_free_text(name: Name, column: Column) -> bool:
    """Whether an identifier is a name, title or remark, whose spellings can be close."""
    is_text = isinstance(column, Labels) and column.units == {TEXT}
    return is_text and _role(name) not in (_KEY, _SERIAL, _PHONE)


def is_named_as_phone(name: Name) -> bool:
    return _role(name) is _PHONE


def is_named_as_key(name: Name) -> bool:
    return _role(name) is _KEY


@lru_cache(maxsize=4096)
def _role(name: Name) -> re.Pattern[str] | None:
    if name in ("x", "y", "z", "t"):  # but X is what R calls row names that it reads back
        return _STEPPED
    if name in UNNAMED_INDEXES:
        return _KEY
    words = words_in(name)
    roles = _KEY, _PHONE, _SERIAL, _PERSON, _COMMENT, _PERSONAL, _STEPPED
    return next((role for role in roles if role.fullmatch(words)), None)


def _are_phone_numbers(column: Column) -> bool:
    """And not the answers to "do you have a phone?", or the minutes spent on it."""
    if isinstance(column, Numbers):
        is_long = column.unit == NUMBER and np.fmin.reduce(column.values) >= 10**6
        return bool(is_long and _is_whole(column))
    first = column.values[:_MANY] if isinstance(column, Labels) else []
    return 2 * sum(sum(map(str.isdigit, str(label))) >= 7 for label in first) > len(first)


def _are_comments(role: re.Pattern[str] | None, column: Labels) -> bool:
    """Remarks that people typed, however few did: most cells are blank, and most texts occur once.

    Without a name that says so, they must be sentences, and hardly any may recur.
    """
    first = [label for label in column.values[:_MANY] if isinstance(label, str)]
    spaces = sum(label.count(" ") for label in first)
    if not first or (role is not _COMMENT and spaces < _SENTENCE * len(first)):
        return False
    present, once = column.counts.sum(), np.count_nonzero(column.counts == 1)
    if not spaces and 4 * present > len(column):  # single words that many rows have are labels
        return False
    if role is _COMMENT:
        is_varied = 2 * once >= np.count_nonzero(column.counts) > 0
        return bool(is_varied and (2 * present <= len(column) or once >= FEWEST_ROWS))
    return bool(2 * present <= len(column) and once >= max(1, present * 0.75))


def _numbers(role: re.Pattern[str] | None, column: Numbers) -> str | None:
    """Being distinct is never enough: a price may be that."""
    if role is _KEY:
        is_key = _is_whole(column) and _is_varied(column.labels(), _share(column.labels()))
        return "it is named as one, and its numbers seldom repeat" if is_key else None
    if role is _STEPPED or len(column) < _FEWEST_UNNAMED:
        return None
    if counts_rows(column.values):
        return "it counts the rows"
    if role is _SERIAL and _is_whole(column) and _is_varied(column.labels(), _NEARLY_ALL):
        # Unlike a count of things, serial numbers fill a run, keep their length or go up.
        known = column.values[~column.gaps()]
        is_run = np.ptp(known) < 2 * len(known)
        is_even = len(f"{known.min():.0f}") == len(f"{known.max():.0f}") > 4
        if is_run or is_even or (np.diff(known) > 0).all():
            return "it is a serial number"
    return None


def counts_rows(values: Floats) -> bool:
    """Whether they count up the rows. Ranks in another order, or heights of 58, 59, 60, do not."""
    first, last, rows = float(values[0]), float(values[-1]), len(values)
    if not (first.is_integer() and rows - 1 <= last - first < 2 * rows):
        return False
    if first in _YEARS and last in _YEARS:
        return False
    steps = np.diff(values)
    if rows < _MANY:
        return first in (0, 1) and bool((steps == 1).all())
    return bool((steps > 0).all() and not (steps % 1).any())  # some rows may have been dropped


def _is_whole(column: Numbers) -> bool:
    return not (column.values % 1 > 0).any()


def _labels(role: re.Pattern[str] | None, column: Labels) -> str | None:
    is_named = role in (_KEY, _SERIAL, _PERSON, _COMMENT, _PERSONAL)
    fewest = FEWEST_ROWS if role is _KEY else _FEWEST_UNNAMED
    if len(column.values) < fewest or not _is_varied(column, _share(column) if is_named else 0.5):
        return None
    if column.units != {TEXT}:
        return None
    if _is_varied(column, _NEARLY_ALL):
        return "nearly every row has its own label"
    first = list(map(str, column.values[:_MANY]))
    spaces = sum(label.count(" ") for label in first) / len(first)
    if is_named or spaces >= (1 if len(first) == _MANY else 3) or all("@" in x for x in first):
        return "it holds names or free text that seldom repeat"
    return None


def _share(column: Labels) -> float:
    """How distinct a column must be that is named as an identifier. Many people share a name."""
    return 1 / 3 if len(column.values) >= _MANY else 1 / 2


def _is_varied(column: Labels, share: float) -> bool:
    """Whether the labels in use are more than this share of the cells that have one."""
    present = np.count_nonzero(column.codes >= 0)
    if len(column.values) <= share * present:
        return False
    used = np.count_nonzero(column.counts)
    return bool(
        used >= FEWEST_ROWS
        and (used > share * present)
        and (used >= _FEWEST_UNNAMED or used == present)
    )
