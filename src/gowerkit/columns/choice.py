"""Which kind each column gets: declared by the user, or inferred from its type."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ..errors import GowerError, Option, Place, suggestion
from ..table import Column, Lists, Name, Numbers, Table
from ..table.values import BOOLEAN, TEXT
from .binary import Binary
from .circular import Circular
from .kind import Kind
from .location import Location
from .nominal import Nominal, check_same_sort
from .numeric import Numeric
from .ordinal import Ordinal
from .shares import Shares
from .tags import Tags
from .text import Text

KINDS: dict[str, type[Kind]] = {
    kind.__name__.lower(): kind
    for kind in (Numeric, Nominal, Binary, Ordinal, Circular, Tags, Text, Shares, Location)
}
Word = Literal[
    "numeric",
    "log",
    "nominal",
    "binary",
    "asymmetric",
    "ordinal",
    "ranks",
    "tags",
    "text",
    "ignore",
]
Declared = Kind | Word
IGNORE = "ignore"
_NUMERIC = Numeric()
SHORTHANDS: dict[str, Kind | None] = {
    "numeric": _NUMERIC,
    "log": Numeric(log=True),
    "nominal": Nominal(),
    "binary": Binary(),
    "asymmetric": Binary(asymmetric=True),
    "ordinal": Ordinal(),
    "ranks": Ordinal(method="ranks"),
    "tags": Tags(),
    "text": Text(),
    IGNORE: None,
}


def declared_kinds(columns: Mapping[Name, Any] | None) -> dict[Name, Kind | None]:
    """The user's declarations, checked, with None for a column to ignore."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise GowerError(
            f"columns must map names to kinds, as in {{'id': 'ignore'}}, not {columns!r:.60}."
        )
    kinds = {name: _to_kind(Place(name), kind) for name, kind in columns.items()}
    users: dict[Name, Name] = {}
    for name, kind in kinds.items():
        for source in kind.sources(name) if kind else (name,):
            if source in users:
                raise GowerError(
                    Place(source),
                    f" is used twice, by {users[source]!r} and by {name!r}. Keep one of them.",
                )
            users[source] = name
    return kinds


def _to_kind(place: Place, declared: Any) -> Kind | None:
    if isinstance(declared, Kind):
        return declared.checked(place)
    if isinstance(declared, str) and declared in SHORTHANDS:
        return SHORTHANDS[declared]
    if isinstance(declared, type) and issubclass(declared, Kind):
        raise GowerError(place, f": call the kind, as in {declared.__name__}(...).")
    raise GowerError(place, f": {declared!r} is not a kind. {suggestion(declared, SHORTHANDS)}")


def choose_kinds(tables: Sequence[Table], columns: Mapping[Name, Any] | None) -> dict[Name, Kind]:
    """A kind for every variable, in the order of the first table's columns."""
    declared = declared_kinds(columns)
    owners: dict[Name, Name] = {}
    for name, kind in declared.items():
        sources = kind.sources(name) if kind else (name,)
        if kind or not any(name in table for table in tables):
            for source in sources:
                tables[0].require(source)
        if name not in sources and name in tables[0]:
            raise GowerError(f"The name {name!r} is used twice: it is also a column. Rename one.")
        owners.update(dict.fromkeys(sources, name))
    kinds = {}
    for source in dict.fromkeys(name for table in tables for name in table.names):
        name = owners.get(source, source)
        if name not in declared:
            if not all(source in table for table in tables):
                raise GowerError(
                    Place(source),
                    " is in only one of the tables. Add it to the other, drop it, or "
                    "ignore it with ",
                    Option("ignore", source, python=f"columns={{{source!r}: 'ignore'}}"),
                    ".",
                )
            kinds[name] = _infer([table[source] for table in tables])
        elif kind := declared[name]:
            kinds[name] = kind
    return kinds


def _infer(parts: Sequence[Column]) -> Kind:
    if len(parts) > 1:
        parts = [part for part in parts if not part.is_empty()] or parts
    shapes = set(map(type, parts))
    if Lists in shapes:
        return Tags()
    if shapes == {Numbers}:
        return _NUMERIC
    labels = [part.labels() for part in parts]
    for part in labels[1:]:
        check_same_sort(part, labels[0])
    if any(part.ordered for part in labels):
        return Ordinal()
    for part in labels:
        if len(part.units) > 1 and part.units != {TEXT, BOOLEAN} and not part.categorical:
            part.numbers()  # refuses a stray word among numbers or dates
    return Binary() if any(part.units == {BOOLEAN} for part in labels) else Nominal()
