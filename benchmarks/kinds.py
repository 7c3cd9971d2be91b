"""What each kind of column, and learning weights, costs."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import gowerkit as gk

from . import tables
from .timing import THREADS, at_most, race, seconds

ROWS, COLUMNS = 15_000, 12


def columns():
    """`condensed` on a Polars frame of 15,000 rows and 12 columns of one kind."""
    random = np.random.default_rng(0)

    def tags():
        return [
            random.choice(64, size, replace=False).tolist()
            for size in random.integers(6, size=ROWS)
        ]

    def levels():
        return random.integers(9, size=ROWS)

    kinds = {
        "numeric": (gk.Numeric(), partial(random.random, ROWS), 1),
        "nominal": (gk.Nominal(), levels, np.inf),
        "asymmetric binary": (gk.Binary(True), lambda: random.random(ROWS) < 0.5, np.inf),
        "ordinal, levels": (gk.Ordinal(), levels, 2),
        "ordinal, podani": (gk.Ordinal(method="podani"), levels, 2),
        "circular": (gk.Circular(1), partial(random.random, ROWS), 2),
        "tags, 64 labels": (gk.Tags(), tags, 4),
    }
    calls = []
    for kind, draw, _ in kinds.values():
        table = pl.DataFrame({f"c{at}": draw() for at in range(COLUMNS)})
        declared = dict.fromkeys(table.columns, kind)
        calls.append(partial(gk.condensed, table, columns=declared, threads=THREADS))
    found = race(*calls, rounds=11)
    for (name, (*_, target)), time in zip(kinds.items(), found, strict=True):
        yield {
            "Kind": name,
            "Time": seconds(time),
            "Over numeric": at_most(time / found[0], target),
        }


def weights():
    """`fit` on a million rows. It always measures what `describe` shows."""
    flights = tables.real("flights")
    chosen = {
        "diamonds, grown": tables.grown(tables.real("diamonds"), 1_000_000),
        "flights, three times": pd.concat([flights] * 3),
    }
    for name, table in chosen.items():
        plain, balanced, correlation = race(
            *(
                partial(gk.fit, table, weights=how, threads=THREADS)
                for how in (None, "balanced", "correlation")
            )
        )
        yield {
            "Table": name,
            "Plain": seconds(plain),
            "Balanced": seconds(balanced),
            "Over plain": at_most(balanced / plain, 3),
            "Correlation": seconds(correlation),
        }


TABLES = [columns, weights]
