"""Columns that look like a latitude and a longitude, and the note that names their kind."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ..errors import GowerError, Option, Part, Place
from ..table import Name, Table
from ..table.values import NUMBER
from .names import words_in

_LATITUDE = re.compile(r"lat(?:itude?)?(?![a-z])")
_LONGITUDE = re.compile(r"(?:lon|long|lng|longitude?)(?![a-z])")
_MOTION = re.compile(r"\b(?:acc|vel|speed|force|jump|g\b)")  # where "lat" is for lateral


def note_on_places(table: Table, names: Iterable[Name]) -> list[Part]:
    """Empty unless two of the columns have degrees, and names that differ only in those words."""
    latitudes, longitudes = dict[str, Name](), dict[str, Name]()
    for name in names:
        for word, found in (_LATITUDE, latitudes), (_LONGITUDE, longitudes):
            rest, count = word.subn("*", words_in(name))
            if count == 1 and not _MOTION.search(rest):
                found[rest] = name
    pairs = [
        (north, longitudes[rest])
        for rest, north in latitudes.items()
        if rest in longitudes
        and _is_within(table, north, 90)
        and _is_within(table, longitudes[rest], 360)
    ]
    if not pairs:
        return []
    (north, east), *others = pairs
    key = next(key for key in ("place", "location", f"{north} and {east}") if key not in table)
    python = f"columns={{{key!r}: gowerkit.Location({north!r}, {east!r})}}"
    return [
        Place(north),
        f" is compared apart from {east!r}, as if they were two unrelated numbers. ",
        Option("location", f"{north},{east}", key, python),
        " compares them as one place, by the distance over the Earth.",
        *(f" Likewise {north!r} and {east!r}." for north, east in others[:4]),
    ]


def _is_within(table: Table, name: Name, degrees: int) -> bool:
    """The median decides, as a few rows may hold codes such as 999."""
    with suppress(GowerError):  # a column that cannot be read is refused where it is used
        column = table[name].numbers()
        some = column.values[~column.gaps()][:1000]
        return column.unit == NUMBER and len(some) > 0 and bool(np.median(abs(some)) <= degrees)
    return False
