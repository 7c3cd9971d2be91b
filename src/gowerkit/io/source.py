"""A file's table, as it was written."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from ..errors import GowerError, GowerWarning, Part, Place, listing, suggestion
from ..meanings.names import UNNAMED_INDEXES as UNNAMED_INDEXES

UNNAMED = "column 1"  # row names in a text file or a sheet


class FilePlace(Place):
    """A cell whose `table` says where its row is in a file, such as "a.csv, line 7"."""

    def __str__(self) -> str:
        return f"{self.table}, column {self.column!r}"


class Categories(NamedTuple):
    """What a file declares of a column whose cells are codes."""

    labels: Mapping[Any, str]  # a code without one is its own label
    ordered: bool = False


@dataclass
class Source:
    name: str
    cells: pl.DataFrame
    is_text: bool = False  # columns of text may yet turn out to be numbers or dates
    separator: str = ""
    index: tuple[str, ...] = ()  # columns of row names, which are not compared
    categories: dict[str, Categories] = field(default_factory=dict)
    line_of: Callable[[int], int] | None = None
    remarks: list[GowerWarning] = field(default_factory=list)

    @property
    def left_out_index(self) -> str:
        if self.index[0] == UNNAMED:
            return "left out the unnamed first column as row names"
        return f"left out the index {listing(self.index)}"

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
