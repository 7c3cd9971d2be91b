"""The rows of a file that --where chooses."""

import polars as pl

from ..errors import GowerError, suggestion
from ..io.source import Source
from .declarations import names_in


def rows_where(source: Source, conditions: list[tuple[str, str]]) -> pl.Series | None:
    """Those that meet all the conditions. Cells are compared as text, whatever their case."""
    mask = None
    for name, text in conditions:
        if source.cells[name].dtype.is_nested():
            raise GowerError(f"--where {name}: that column holds lists. Name one of plain values.")
        cells = source.cells[name].cast(pl.String).str.strip_chars().str.to_lowercase()
        held = set(cells.drop_nulls().unique())
        wanted = names_in(text.lower(), held)
        for value in wanted:
            if value not in held:
                hint = suggestion(value, sorted(held))
                raise GowerError(f"--where {name}: no row has the value {value!r}. {hint}")
        meets = cells.is_in(wanted).fill_null(False)
        mask = meets if mask is None else mask & meets
    return mask
