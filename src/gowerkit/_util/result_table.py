"""Small tables of findings that read well in a terminal or notebook and convert to a frame."""

import html
import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..errors import suggestion

Row = dict[str, Any]


class ResultTable:
    """Rows of named fields. Iterating gives a dict a row; `table[field]` gives a column."""

    formats: Mapping[str, str] = {}

    def __init__(self, rows: list[Row], fields: Iterable[str] = ()) -> None:
        """`fields` are needed only if there may be no rows."""
        self._rows, self._fields = rows, list(rows[0] if rows else fields)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Row]:
        return map(dict, self._rows)

    def __getitem__(self, field: str) -> list[Any]:
        if field not in self._fields:
            raise KeyError(f"There is no field {field!r}. {suggestion(field, self._fields)}")
        return [row[field] for row in self._rows]

    def to_dict(self) -> dict[str, list[Any]]:
        """As a dict, with a list for each field."""
        return {field: self[field] for field in self._fields}

    def to_pandas(self) -> Any:
        """As a pandas frame."""
        import pandas as pd

        return pd.DataFrame(self.to_dict())

    def to_polars(self) -> Any:
        """As a Polars frame, in which a field of mixed types becomes text."""
        import polars as pl

        columns = self.to_dict()
        for field, values in columns.items():
            types = set(map(type, values)) - {type(None)}
            if len(types) > 1 or types & {list, tuple, dict}:
                columns[field] = [None if value is None else str(value) for value in values]
        return pl.DataFrame(columns)

    def _shown(self) -> list[str]:
        return list(self._fields)

    def _footer(self) -> list[str]:
        return []

    def _grid(self) -> list[list[str]]:
        fields = self._shown()
        cells = [
            [cell_text(row[key], self.formats.get(key)) for key in fields] for row in self._rows
        ]
        return [fields, *cells]

    def __repr__(self) -> str:
        grid = self._grid()
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        pads = [
            f"{'<>'[field in self.formats]}{width}"
            for field, width in zip(grid[0], widths, strict=True)
        ]
        lines = ["  ".join(map(format, row, pads)).rstrip() for row in grid]
        footer = self._footer()
        return "\n".join(lines + [""] * bool(footer) + footer)

    def _repr_html_(self) -> str:
        head, *body = self._grid()

        def line(tag: str, row: list[str]) -> str:
            sides = ("right" if field in self.formats else "left" for field in head)
            cells = (
                f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        rows = "".join(line("td", row) for row in body)
        footer = "".join(f"<p>{html.escape(text)}</p>" for text in self._footer())
        return f"<table><thead>{line('th', head)}</thead><tbody>{rows}</tbody></table>{footer}"


def cell_text(value: Any, style: str | None = None, widest: int = 40) -> str:
    if value is None or value != value:
        return "-"
    is_styled = isinstance(value, float) or (style and isinstance(value, numbers.Real))
    text = format(value, style or ".10g") if is_styled else str(value)
    if not text.isprintable():
        text = repr(text)
    return text if len(text) <= widest else text[: widest - 3] + "..."


def weight_format(total: float) -> str:
    """For the parts of a sum of row weights, which may be 1 or many millions."""
    return ",.0f" if total >= 100 else ".3g"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
