"""Optimal matching and PERMANOVA."""

import numpy as np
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


def permanova():
    """PERMANOVA of three groups with 999 permutations. At 10,000 rows it is beside scikit-bio,
    which is handed a ready matrix; at 200,000 it has `sqrt=True`."""
    from skbio import DistanceMatrix
    from skbio.stats.distance import permanova as peer

    def ours(table, sqrt=False):
        return gk.permanova(table, np.arange(len(table)) % 3, sqrt=sqrt, threads=THREADS)

    for name in "diamonds", "flights":
        table = tables.sample(tables.real(name), 10_000)
        matrix = DistanceMatrix(gk.matrix(table, missing="average"), validate=False)
        own, theirs = race(
            lambda t=table: ours(t), lambda m=matrix: peer(m, np.arange(10_000) % 3), rounds=2
        )
        grown = [tables.grown(tables.real(name), rows) for rows in (200_000, 20_000)]
        large, small = race(*(lambda t=t: ours(t, True) for t in grown), rounds=2)
        yield {
            "Table": name,
            "10,000 rows": f"{seconds(own)}, {at_least(theirs / own, 15)} faster",
            "200,000 rows": seconds(large),
            "Over a tenth": at_most(large / small, 15),
        }


TABLES = [beside_scipy, growth, permanova]
