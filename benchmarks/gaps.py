"""What averaging gaps costs."""

from functools import partial

import gowerkit as gk

from . import tables
from .timing import THREADS, at_most, race, seconds

JOBS = {
    "nearest": gk.nearest,
    "silhouette": lambda table, **options: gk.silhouette(table, table.index % 8, **options),
    "pcoa": gk.pcoa,
    "kmedoids": partial(gk.kmedoids, k=8),
}
SOURCES = {
    "20 random numbers": lambda rows: tables.random(rows, 20),
    "14 random numbers, 6 labels": lambda rows: tables.random(rows, 14, 6),
    "lending_club, grown": lambda rows: tables.grown(
        tables.real("lending_club").iloc[:, :20], rows
    ),
}


def scattered():
    """50,000 rows of 20 columns with 10% of the cells missing at random, over the complete
    table's time."""
    for name, source in SOURCES.items():
        table = source(50_000)
        gappy, row = tables.with_gaps(table, 0.1), {"Table": name}
        for job, target in ("silhouette", 2), ("pcoa", 2), ("nearest", 4):
            calls = (partial(JOBS[job], each, threads=THREADS) for each in (table, gappy))
            complete, averaged = race(*calls, budget=2)
            row[f"`{job}`"] = f"{seconds(averaged)}, {at_most(averaged / complete, target)}"
        (skipped,) = race(partial(gk.nearest, gappy, missing="skip", threads=THREADS), budget=2)
        yield row | {'`nearest` over `"skip"`': at_most(averaged / skipped, 1)}


def growth():
    """The time for 500,000 such rows over that for 50,000."""
    for name, source in list(SOURCES.items())[1:]:
        sizes, row = [tables.with_gaps(source(rows), 0.1) for rows in (50_000, 500_000)], {}
        for job in "silhouette", "pcoa", "kmedoids":
            small, large = race(*(partial(JOBS[job], t, threads=THREADS) for t in sizes), budget=2)
            row[f"`{job}`"] = f"{seconds(large)}, {at_most(large / small, 15)}"
        yield {"Table": name, **row}


TABLES = [scattered, growth]
