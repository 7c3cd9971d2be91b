"""Optimal matching."""

from scipy.optimize import linear_sum_assignment

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, peak_memory, race, seconds


def two_tables(name, recipients, donors):
    table, rows = tables.real(name), recipients + donors
    table = tables.sample(table, rows) if rows <= len(table) else tables.grown(table, rows)
    return table[:recipients], table[recipients:]


def dense(recipients, donors):
    return linear_sum_assignment(gk.matrix(recipients, donors, missing="average", threads=THREADS))


def beside_scipy():
    """Matching 10,000 recipients, beside our matrix with SciPy's `linear_sum_assignment`."""
    for name in "diamonds", "TV16", "flights":
        row = {"Table": name}
        for donors, target in (25_000, 5), (10_000, 1):
            pair = two_tables(name, 10_000, donors)
            ours, theirs = race(
                lambda p=pair: gk.match(*p, threads=THREADS), lambda p=pair: dense(*p), rounds=2
            )
            row[f"{donors:,} donors"] = f"{seconds(ours)}, {at_least(theirs / ours, target)} faster"
        yield row


def growth():
    """Matching 100,000 recipients to a million donors. `Fertility` is nearly all duplicates."""
    for name in "diamonds", "Fertility":
        pairs = [two_tables(name, rows, 10 * rows) for rows in (100_000, 10_000)]
        large, small = race(*(lambda p=p: gk.match(*p, threads=THREADS) for p in pairs), rounds=3)
        setup = f"from benchmarks.matching import two_tables as t; p = t({name!r}, 10**5, 10**6)"
        yield {
            "Table": name,
            "Time": seconds(large),
            "Over a tenth": at_most(large / small, 20),
            "Peak memory": f"{peak_memory(setup, 'gk.match(*p)')[1] / 1e9:.2f} GB",
        }


TABLES = [beside_scipy, growth]
