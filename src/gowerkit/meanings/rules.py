"""The rules for what a column means. Each fires only where no owner would disagree.

Every job asks about each column, so a rule first dismisses most by their name and a few cells.
The tests run the examples, and `benchmarks/meanings.py` counts wrong firings on public tables.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import GowerError, GowerNote, Option, Part, Place, declaration, listing, warn
from ..table import Column, Labels, Lists, Name, Numbers, Table
from ..table.joining import join_tables
from . import answers, bands, codes, dates, scales, ticks
from .doubts import plain_kind
from .meaning import Meaning, Meanings

Example = dict[str, list[Any]]  # a table, of which the rule is asked about the first column


class Rule(NamedTuple):
    name: str
    may_apply: Callable[[Name, Sequence[object]], bool]  # by up to three different cells
    find: Callable[[Name, Column, Table], Meaning | None]
    examples: Sequence[Example] = ()
    counterexamples: Sequence[Example] = ()


# The first that fires decides.
RULES = (
    Rule(
        "tick boxes",
        ticks.may_apply,
        ticks.find,
        [
            {"Tea": ["Tea", None, "Tea"]},
            {"Drinks [Green tea]": ["Green tea", None, None]},
            {"vegan": [None, "x", None]},
            {"vegan": ["Yes", None] * 10},
            {"Q5_1": ["Tea", None, "Tea"], "Q5_2": [None, "Milk", "Milk"]},
            {"Q5_1": ["Tea", None, None], "Q5_2": [None, "Milk", "Milk"]},
            {"news": ["Subscribed", None, None] * 5},
            {"tea": [1, None, 1], "milk": [None, 1, 1]},
            {"Tea": ["Tea", None] * 20 + ["x"]},
            {"news": ["Subscribed", None, None] * 20 + ["yes"]},
        ],
        [
            {"country": ["US", None, "US"], "price": [1, 2, 3]},
            {"country": ["US", None, "US"], "plan": [None, "basic", "basic"]},
            {"consent": ["Yes"] * 19 + [None]},
            {"attempts": [1, None] * 10},
            {"smokes": ["No", None] * 10},
            {"smokes": ["Yes", None] * 20 + ["No"]},
            {"country": ["US", None, None] * 20 + ["CA"]},
            {"axis": ["x", "y", None] * 10},
        ],
    ),
    Rule(
        "dates as digits",
        dates.may_apply,
        dates.find,
        [{"when": [20181231, 20190101, None]}],
        [{"sales": [20181231, 20190132]}, {"people": [19_500_000, 20_100_000]}],
    ),
    Rule(
        "dates as text",
        dates.may_be_text,
        dates.find_in_text,
        [{"hired": ["2018-12-31", "2019-01-01", None]}],
        [{"part": ["2018-12-31", "2018-13-45"]}, {"month": ["2018-12", "2019-01"]}],
    ),
    Rule(
        "codes",
        codes.may_apply,
        codes.find,
        [{"zipcode": [98040, 98199]}, {"DeptID": [10, 20, 70, 10]}, {"store no": [1, 2, 3, 3]}],
        [
            {"code": [10, 20, 70, 10]},  # the score in a test of that name
            {"paid": [10, 20, 70, 10]},
            {"education_code": [1, 2, 3, 3]},
            {"lines of code": [10, 20, 70, 10]},
            {"stores per zip": [1, 2, 3, 3]},
        ],
    ),
    Rule(
        "bands",
        bands.may_apply,
        bands.find,
        [
            {"age": ["18-24", "25-34", "65+"]},
            {"income": ["Under $10,000", "$10,000 to $24,999", "$25k-50k", "Over $1 million"]},
            {"age": ["10 or younger", "11", "12", "13 or older"]},
            {"stay": ["Less than a month", "1-6 months", "6 months to 1 year", "2+ years"]},
            {"sport": ["None", "Under 1 hour", "1-2 hours", "3+ hours"]},
            {"age": ["5-9 years", "10-14", "15-19"]},
            {"rent": ["500-999 €", "1.000-1.999 €", "2.000-2.999 €"]},
            {"staff": ["1 person", "2-9", "10 or more"]},
            {"liking": ["1 - Not at all", "2", "3 (very much)"]},
        ],
        [
            {"score": ["1-0", "2-3", "4-5"]},
            {"part": ["100-200", "305-410", "500-990"]},
            {"age": ["18-30", "25-40", "65+"]},
            {"size": ["1-2 kg", "3-4 litres", "5+ metres"]},
            {"class": ["1", "2", "3"]},
            {"region": ["1 - North", "2 - South", "3 - East"]},
        ],
    ),
    Rule(
        "answers",
        answers.may_apply,
        answers.find,
        [
            {"q": ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]},
            {"q": ["Not at all useful", "Slightly useful", "Useful", "Extremely useful"]},
            {"q": ["Never", "Rarely", "Sometimes", "Often", "Always"]},
            {"q": ["1 - Poor", "2 - Fair", "3 - Very good"]},
            {"q": ["Disagree (1)", "Undecided (2)", "Agree (3)"]},
            {"risk": ["Low risk", "Medium risk", "High risk"]},
        ],
        [
            {"dose": ["Control", "Low", "High"]},
            {"status": ["Never married", "Married", "Widowed"]},
            {"q": ["Very happy", "Very tired", "Somewhat bored"]},
            {"q": ["Yes", "No", "Don't know"]},
        ],
    ),
)
MEANINGS: dict[str, type[Meaning]] = {
    each.__name__.lower(): each for each in (ticks.Ticks, dates.Dates, codes.Codes, scales.Scale)
}


def find_meanings(tables: Sequence[Table], names: Iterable[Name]) -> dict[Name, Meaning]:
    """Of those columns, in the rows of all the tables."""
    shared = [name for name in names if all(name in table for table in tables)]
    if not shared:
        return {}
    whole, found = _judged(tables, shared), dict[Name, Meaning]()
    for name in shared:
        with suppress(GowerError):  # a column that cannot be read is refused where it is used
            if not _is_dismissed(name, tables) and (firing := first_firing(name, whole)):
                found[name] = firing[1]
    return found


def first_firing(name: Name, table: Table) -> tuple[str, Meaning] | None:
    """The name of the rule that decides about a column, and what it finds."""
    column = table[name]
    if isinstance(column, Labels) and column.ordered:
        declared = scales.without_non_answers(column)
        return ("declared orders", declared) if declared else None
    some = _some_cells(column)
    for rule in RULES:
        if rule.may_apply(name, some) and (meaning := rule.find(name, column, table)):
            return rule.name, meaning
    return None


def _is_dismissed(name: Name, tables: Sequence[Table]) -> bool:
    """Whether the first of several tables shows that no rule applies, which saves joining them."""
    first, *others = parts = [table[name] for table in tables]
    if not others or isinstance(first, Lists) or len(first.values) < 3:
        return False
    if any(type(p) is not type(first) or (isinstance(p, Labels) and p.ordered) for p in parts):
        return False
    some = _some_cells(first)
    return not any(rule.may_apply(name, some) for rule in RULES)


def _some_cells(column: Column) -> Sequence[object]:
    if isinstance(column, Labels):
        return column.values[:3]
    first = column.values[:3].tolist() if isinstance(column, Numbers) else ()
    return [*{value for value in first if value == value}]


def _judged(tables: Sequence[Table], names: list[Name]) -> Table:
    """Those columns of the tables end to end, unless one of them declares an order."""
    joined = join_tables(tables)

    def column(name: Name) -> Column:
        parts = [table[name] for table in tables]
        ordered = [part for part in parts if isinstance(part, Labels) and part.ordered]
        return max(ordered, key=lambda part: len(part.values)) if ordered else joined[name]

    return Table(names, joined.rows, column if len(tables) > 1 else joined.__getitem__)


def note_on(meanings: Meanings, table: Table, remedy: Option | None = None) -> list[Part]:
    """One note for them all, if any is news. By default, its remedy is to declare a kind."""
    names: dict[str, list[Name]] = {}
    for name, meaning in meanings.items():
        if meaning.is_news(table[name]):
            names.setdefault(meaning.describe(table[name]), []).append(name)
    if not names:
        return []
    first = next(iter(names.values()))[0]
    clauses = "; ".join(f"{listing(each, 12)} as {how}" for how, each in names.items())
    remedy = remedy or declaration(plain_kind(table[first]), first)
    return [f"Read {clauses}. ", remedy, " overrules that."]


def note_near_scales(table: Table, names: Iterable[Name]) -> None:
    """Name the cells that alone keep a column of answers from being ordered."""
    for name in names:
        with suppress(GowerError):  # a column that cannot be read is refused where it is used
            if odd := answers.odd_labels(column := table[name]):
                labels = column.labels()
                row = int((labels.codes == labels.positions[odd[0]]).argmax())
                warn(
                    Place(name),
                    f" is compared as labels, with no order, only because of {listing(odd)} "
                    f"(first in row {row}, counting from 0). Correct that, or use ",
                    declaration("nominal", name),
                    " if it is meant.",
                    category=GowerNote,
                )
