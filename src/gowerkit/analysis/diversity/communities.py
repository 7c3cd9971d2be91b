"""Which species each community has, from a wide or a long table, matched to the traits by name."""

from typing import Any, NamedTuple

import numpy as np

from ..._util.distinct import one_row_each
from ..._util.result_table import counted
from ...engine.terms import Floats, Integers
from ...errors import GowerError, Option, Part, Place, listing, suggestion
from ...table import Labels, Name, Table
from ...table.column import Numbers, refuse
from ...table.values import NUMBER, TEXT, to_python

_SPECIES, _COMMUNITY = (
    Option("species", python="species="),
    Option("community", python="community="),
)


class Communities(NamedTuple):
    """An entry for each species that a community has, in the order of the communities."""

    names: list[Any]
    starts: Integers  # of each community's entries, and their end
    members: Integers  # positions among `species`
    abundances: Floats
    species: list[Any]  # those that occur, in the order of the traits
    rows: Integers  # of those in the traits
    name_column: Name | None  # of the traits; None for their index

    def entries(self, community: int) -> slice:
        return slice(self.starts[community], self.starts[community + 1])


class _Names(NamedTuple):
    """A column of names, or an index. They match as text, since a file's header is text."""

    column: Name | None
    labels: list[Any]
    codes: Integers

    @classmethod
    def of(cls, table: Table, column: Name | None) -> "_Names":
        if column is None:
            codes, distinct = table.index.to_flat_index().factorize()
            return cls(None, distinct.tolist(), codes)
        found = table[column].labels().compact()
        return cls(column, list(map(to_python, found.values)), found.codes)

    def shared_with(self, keys: set[str]) -> int:
        return len(keys.intersection(map(_key, self.labels)))

    def require(self, table: Table, what: str, once: bool) -> None:
        if (gaps := self.codes < 0).any():
            raise GowerError(
                *self.at(table, gaps.argmax()), f": the {what} has no name. Give it one."
            )
        keys = np.unique(list(map(_key, self.labels)), return_inverse=True)[1][self.codes]
        if once and (row := _first_repeat(keys)) is not None:
            raise GowerError(
                *self.at(table, row),
                f": the {what} {self.labels[self.codes[row]]!r} is there twice. Keep one row.",
            )

    def at(self, table: Table, row: Any) -> list[Part]:
        if self.column is None:
            return [f"The index of the {table.title or 'traits'}, row {row}"]
        return [Place(self.column, table.title).at(row)]

    def of_rows(self) -> list[Any]:
        return [self.labels[code] for code in self.codes.tolist()]


def read_communities(
    traits: Table,
    table: Table,
    species: Name | None,
    community: Name | None,
    abundance: Name | None,
) -> Communities:
    if table.positional:
        raise GowerError(
            "The abundances have no column names, and species match by name. Give a frame with a "
            "row for each community and a column for each species."
        )
    header, inside = set(map(_key, table.names)), _candidates(table)
    known = _candidates(traits) if species is None else [_Names.of(traits, species)]
    words = header.union(*(map(_key, each.labels) for each in inside))
    names = max(
        known, key=lambda each: (each.shared_with(header), each.shared_with(words)), default=None
    )
    if names is None or not names.shared_with(words):
        raise GowerError(
            "No species is named in both tables. The abundances have the columns "
            f"{listing(table.names, 4)}. Spell the names alike, capitals included. Give the "
            "traits theirs as a pandas index, or as a column that you name with ",
            _SPECIES,
            ".",
        )
    names.require(traits, "species", once=True)
    rows = {_key(name): row for row, name in enumerate(names.of_rows())}
    if header.isdisjoint(rows) or abundance is not None:
        listed = max(inside, key=lambda each: each.shared_with(set(rows)), default=None)
        called, sites, found, amounts = _long(table, listed, community, abundance, rows)
    else:
        called, sites, found, amounts = _wide(table, community, rows)
    if not len(found):
        raise GowerError("Every abundance is 0 or missing. Give some community a species.")
    present, members = np.unique(found, return_inverse=True)
    order = np.lexsort((members, sites))
    starts = np.searchsorted(sites[order], np.arange(len(called) + 1))
    each = names.of_rows()
    kept = [each[row] for row in present.tolist()]
    return Communities(called, starts, members[order], amounts[order], kept, present, names.column)


Entries = tuple[list[Any], Integers, Integers, Floats]  # names; each entry's site, row and amount


def _wide(table: Table, community: Name | None, rows: dict[str, int]) -> Entries:
    if community is None:
        others = (name for name in table.names if _key(name) not in rows)
        community = next((name for name in others if _is_text(table, name, wholly=True)), None)
    called = list(range(table.rows))
    if community is not None or table.index is not None:
        names = _Names.of(table, community)
        names.require(table, "community", once=True)
        called = names.of_rows()
    columns = [name for name in table.names if name != community]
    keys = np.unique(list(map(_key, columns)), return_inverse=True)[1]
    if (twice := _first_repeat(keys)) is not None:
        raise GowerError(f"The abundances have two columns for {columns[twice]!r}. Add them up.")
    strangers = [name for name in columns if _key(name) not in rows]
    if strangers := [n for n in strangers if _is_text(table, n) or _amounts(table, n).any()]:
        hint: list[Part] = [" Drop any column that is no species."]
        if community is None:
            hint = [" If a column names the communities, say so with ", _COMMUNITY, "."]
        raise GowerError(_without_traits(strangers, rows), *hint)
    sites, found, amounts = [], [], []
    for name in columns:
        own = _amounts(table, name)
        sites.append(np.flatnonzero(own))
        found.append(np.full(len(sites[-1]), rows.get(_key(name), -1)))
        amounts.append(own[sites[-1]])
    return called, np.concatenate(sites), np.concatenate(found), np.concatenate(amounts)


def _long(
    table: Table,
    listed: _Names | None,
    community: Name | None,
    abundance: Name | None,
    rows: dict[str, int],
) -> Entries:
    if listed is None or not listed.shared_with(set(rows)):
        raise GowerError(
            Option("abundance"), " is for a table with a column of species' names. Leave it out."
        )
    others = [name for name in table.names if name not in (listed.column, community, abundance)]
    if community is None:
        texts = [name for name in others if _is_text(table, name, wholly=True)]
        repeats = len(listed.labels) < table.rows
        if listed.column is None or not (texts or repeats or abundance is not None):
            raise GowerError(
                "The abundances seem to be transposed: their rows are species. Give a row for each "
                "community and a column for each species, or the three columns community, species "
                "and abundance."
            )
        community = next(iter(texts or others), None)
        is_clear = len(texts) == 1 or len(others) <= 1 + (abundance is None and not texts)
        if community is None or not is_clear:
            raise GowerError("Say which column names the communities, with ", _COMMUNITY, ".")
        others.remove(community)
    if abundance is None and len(others) > 1:
        raise GowerError(
            f"Say which of {listing(others)} holds the abundances, with ",
            Option("abundance", python="abundance="),
            ".",
        )
    abundance = next(iter(others), None) if abundance is None else abundance
    amounts = np.ones(table.rows) if abundance is None else _amounts(table, abundance)
    names = _Names.of(table, community)
    names.require(table, "community", once=False)
    listed.require(table, "species", once=False)
    found, has = np.array([rows.get(_key(n), -1) for n in listed.labels])[listed.codes], amounts > 0
    if len(strangers := np.unique(listed.codes[has & (found < 0)])):
        raise GowerError(_without_traits([listed.labels[code] for code in strangers], rows))
    order = np.argsort(one_row_each(names.codes))  # as they first appear
    sites = np.argsort(order)[names.codes]
    pairs = np.unique((sites * len(rows) + found)[has], return_inverse=True)[1]
    if has.any() and (entry := _first_repeat(pairs)) is not None:
        row = np.flatnonzero(has)[entry]
        raise GowerError(
            *listed.at(table, row),
            f": {listed.labels[listed.codes[row]]!r} is listed twice for the community "
            f"{names.labels[names.codes[row]]!r}. Add up its abundances, and keep one row.",
        )
    return [names.labels[code] for code in order], sites[has], found[has], amounts[has]


def _candidates(table: Table) -> list[_Names]:
    """Where species' names may be. An index that only counts the rows is no such place."""
    columns = [name for name in table.names if name == table.names[0] or _is_text(table, name)]
    columns = [name for name in columns if _is_text(table, name) or _is_whole(table, name)]
    found, index = [_Names.of(table, name) for name in columns], table.index
    if index is None or (index.name is None and index.tolist() == list(range(table.rows))):
        return found
    return [_Names.of(table, None), *found]


def _is_whole(table: Table, name: Name) -> bool:
    column = table[name]
    if isinstance(column, Numbers):
        return not np.any(column.values % 1)
    return isinstance(column, Labels)


def _is_text(table: Table, name: Name, wholly: bool = False) -> bool:
    column = table[name]
    if not isinstance(column, Labels):
        return False
    return column.units == {TEXT} if wholly else TEXT in column.units


def _amounts(table: Table, name: Name) -> Floats:
    """A column of abundances. A gap is 0, as in dbFD."""
    column = table[name]
    try:
        numbers = column.numbers()
    except GowerError as error:
        row = error.row or 0
        refuse(
            column.place, row, f"{column.cell(row)!r} is no abundance. Give a number of at least 0."
        )
    if numbers.unit != NUMBER:
        raise GowerError(column.place, " holds dates or durations, not abundances. Drop it.")
    if (negative := numbers.values < 0).any():
        row = int(negative.argmax())
        refuse(column.place, row, f"the abundance {column.cell(row)} is negative. Correct it.")
    return np.fmax(numbers.values, 0)


def _without_traits(strangers: list[Any], rows: dict[str, int]) -> str:
    return (
        f"The abundances have {counted(len(strangers), 'name')} that the traits lack: "
        f"{listing(strangers)}. Correct the spelling, or add the traits. "
        + suggestion(strangers[0], rows)
    )


def _first_repeat(numbers: Integers) -> int | None:
    repeats = one_row_each(numbers)[numbers] != np.arange(len(numbers))
    return int(repeats.argmax()) if repeats.any() else None


def _key(name: Any) -> str:
    return str(name).strip()
