"""A file's table, as it was written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import polars as pl

from ..errors import GowerError, GowerWarning, Part, Place, suggestion


class FilePlace(Place):
    """A cell whose `table` says where its row is in a file, such as "a.csv, line 7"."""

    def __str__(self) -> str:
        return f"{self.table}, column {self.column!r}"


@dataclass
class Source:
    name: str
    cells: pl.DataFrame
    is_text: bool = False  # columns of text may yet turn out to be numbers or dates
    separator: str = ""
    index: str | None = None  # an unnamed column of row names
    line_of: Callable[[int], int] | None = None
    remarks: list[GowerWarning] = field(default_factory=list)

    def locate(self, row: int) -> str:
        return f"{self.name}, " + (f"line {self.line_of(row)}" if self.line_of else f"row {row}")

    def place(self, column: str, row: int) -> Place:
        return FilePlace(column, self.locate(row), row)

    def remark(self, *parts: Part) -> None:
        """Record a guess that the user should hear of."""
        self.remarks.append(GowerWarning(f"{self.name}: ", *parts, "."))

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.cells:
                hint = suggestion(name, self.cells.columns)
                raise GowerError(f"{self.name} has no column {name!r}. {hint}")

    def row_names(self, column: str | None) -> pl.Series:
        """The identifier of each row, or its position from 0 if there is no such column."""
        if not column or column not in self.cells:
            return pl.int_range(len(self.cells), eager=True)
        names = self.cells.get_column(column)
        return names.str.strip_chars() if self.is_text and names.dtype == pl.String else names
