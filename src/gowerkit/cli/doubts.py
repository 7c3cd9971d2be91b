"""What the command does about columns that should not be compared as they look."""

from collections.abc import Callable, Container, Iterator
from typing import Any

import polars as pl

from .._internal import Table, doubt_about, held_as_text, plain_kind
from ..errors import GowerError, Message, Option, Place, declaration, listing

JUDGED_ROWS = 100_000  # the first ones, which a run on a cluster can also have at hand
_TAG_SEPARATORS = ",;|"
_MOST_LISTS = 1000


def settle_doubts(
    table: Table,
    names: list[str],
    wanted: Container[str],
    has_others: bool,
    note: Callable[[Message], None],
) -> dict[str, str]:
    """Leave out the identifiers among `names`, unless other options show that they are `wanted`.

    Other doubtful columns are declared as what they are, so that the library does not warn of
    what the metric's notes say. `has_others` tells whether any further column is compared.
    """
    doubtful = {name: table[name] for name in names if doubt_about(name, table[name])}
    kinds = {name: plain_kind(column) for name, column in doubtful.items()}
    identifiers = [
        name for name, column in doubtful.items() if name not in wanted and not held_as_text(column)
    ]
    if not identifiers:
        return kinds
    remedy = declaration(kinds[identifiers[0]], identifiers[0])
    if len(identifiers) == len(names) and not has_others:
        raise GowerError(
            f"Only identifiers are left to compare: {listing(identifiers)}. Use ",
            remedy,
            " if that is not one.",
        )
    what = "an identifier" if len(identifiers) == 1 else "identifiers"
    back = " brings it back." if len(identifiers) == 1 else " brings one back."
    note(Message(f"Left out {listing(identifiers, 30)} as {what}; ", remedy, back))
    return kinds | dict.fromkeys(identifiers, "ignore")


def notes_on_tags(table: pl.DataFrame, names: list[str]) -> Iterator[Message]:
    for name in names:
        if table.schema[name] == pl.String:
            cells = set(table[name].head(_MOST_LISTS).drop_nulls())
            for separator in _TAG_SEPARATORS:
                if _are_lists(cells, separator):
                    yield Message(
                        Place(name),
                        " seems to hold several labels a cell; ",
                        Option("tags", separator, name),
                        " compares them as sets.",
                    )
                    break


def _are_lists(cells: set[Any], separator: str) -> bool:
    """Unlike the parts of "Paris, France", a tag may stand anywhere in a cell."""
    split = [[piece.strip() for piece in cell.split(separator)] for cell in cells]
    first, later = {each[0] for each in split}, {piece for each in split for piece in each[1:]}
    are_several = sum(len(each) > 1 for each in split) > 1
    return (
        are_several
        and 2 * len(first & later) >= len(later)
        and len(first | later) <= 2 * len(cells)
    )
