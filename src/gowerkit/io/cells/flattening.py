"""Lists, records and the like as text, for formats whose cells cannot hold them."""

import json

import polars as pl
import polars.selectors as cs

from ...errors import GowerError


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Text in place of the types that a cell of a spreadsheet cannot have."""
    for name, dtype in frame.schema.items():
        if dtype.base_type().__name__ == "Extension":
            raise GowerError(f"Column {name!r} has a type that only Parquet can hold. Write that.")
    frame = frame.with_columns(
        (cs.categorical() | cs.enum()).cast(pl.String),
        cs.list(~cs.nested()).cast(pl.List(pl.String)).list.join(";"),
        cs.duration().dt.to_string("iso"),
        cs.binary().bin.encode("hex"),
    )
    return frame.with_columns(
        pl.Series(
            name,
            [None if c is None else json.dumps(c, default=str) for c in cells.to_list()],
            pl.String,
        )
        for name, cells in frame.select(cs.nested()).to_dict().items()
    )
