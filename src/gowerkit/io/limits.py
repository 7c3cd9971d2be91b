"""The most that a file may hold, checked before it is unpacked."""

from typing import NoReturn

from .._util.machine import require_memory, size_text
from ..errors import GowerError, TooLargeError

MOST_COLUMNS = 100_000
MOST_FIELDS = 10_000  # of JSON, where each costs time on every line
DEEPEST = 32
BYTES_A_CELL = 24
_GREATEST_GROWTH = 5000  # times the size of the file; real tables stay below a fifth of that
_ANY_GROWTH = 500_000_000  # bytes


def require_room(name: str, needed: int, stored: int, remedy: str) -> None:
    """For a file of `stored` bytes that would take `needed` once read."""
    if needed > max(_ANY_GROWTH, _GREATEST_GROWTH * stored):
        raise TooLargeError(
            f"{name} has {size_text(stored)} and would unpack to some {size_text(needed)}, "
            f"which is over {_GREATEST_GROWTH:,} times as much. {remedy}"
        )
    require_memory(needed, f"Reading {name}", remedy)


def check_columns(name: str, columns: int, most: int = MOST_COLUMNS) -> None:
    if columns > most:
        raise GowerError(
            f"{name} has over {most:,} columns, which is the most that can be read. Keep fewer, "
            "or turn a column for each label into one of tags."
        )


def refuse_depth(place: str) -> NoReturn:
    raise GowerError(
        f"{place} has lists or records nested over {DEEPEST} deep, which is the most that can be "
        "read. Flatten them, or leave them out."
    )
