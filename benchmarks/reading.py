"""Reading files."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import gowerkit as gk

from . import tables
from .timing import at_most, race, seconds


def clean_csv():
    """`gk.read` on a clean CSV, beside `polars.read_csv`, which leaves dates as text and checks
    nothing."""
    with tempfile.TemporaryDirectory() as folder:
        for name in "diamonds", "TV16", "Fertility", "flights", "military":
            path, table = Path(folder) / f"{name}.csv", tables.real(name)
            table.to_csv(path, index=False)
            ours, peer = race(partial(gk.read, path), partial(pl.read_csv, path))
            yield {
                "Table": f"`{name}`",
                "Rows": f"{len(table):,}",
                "Size": f"{path.stat().st_size / 1e6:.0f} MB",
                "gowerkit": seconds(ours),
                "Polars": seconds(peer),
                "Ratio": at_most(ours / peer, 2),
            }


TABLES = [clean_csv]
