"""A file's table, as it was written."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl


@dataclass
class Source:
    name: str
    cells: pl.DataFrame
    is_text: bool = False  # columns of text may yet turn out to be numbers or dates
    separator: str = ""
    index: str | None = None  # an unnamed first column of row names
    remarks: list[str] = field(default_factory=list)
    line_of: Callable[[int], int] | None = None

    def locate(self, row: int) -> str:
        return f"{self.name}, " + (f"line {self.line_of(row)}" if self.line_of else f"row {row}")
