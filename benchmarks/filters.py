"""Searches among the rows that a mask allows."""

from itertools import cycle

import numpy as np

import gowerkit as gk

from . import tables
from .timing import THREADS, at_most, race

K = 5
SHARES = 0.99, 0.5, 0.1, 0.01, 0.001
TARGET = 2


def masks(table, column):
    yield "20 rows", np.isin(range(len(table)), np.linspace(0, len(table) - 1, 20, dtype=int))
    for share in SHARES:
        chance = np.random.default_rng(0).random(len(table))
        yield f"{share:.1%} at random", chance < share
        yield (
            f"top {share:.1%} by {column}",
            table[column].rank(pct=True, method="first") > 1 - share,
        )


def ratios(index, part, mask, batches):
    """To the time of `part`: with a mask that the index has not just seen, and with one it has."""
    other = mask.copy()
    other[mask.argmax()] = False
    changing = cycle([mask, other])
    own, new = race(
        lambda: [part.nearest(each, K) for each in batches],
        lambda: [index.nearest(each, K, where=next(changing)) for each in batches],
        rounds=3,
    )
    (again,) = race(lambda: [index.nearest(each, K, where=mask) for each in batches], rounds=4)
    return at_most(new / own, TARGET), at_most(again / own, TARGET)


def filtered():
    """The time of a search with `where=`, over that of searching an index built beforehand from
    only the allowed rows. Five neighbours, for records one by one (the mean of 20) and for 10,000
    queries at once. A new mask differs from that of the search before it."""
    chosen = {
        "diamonds": (tables.real("diamonds"), "price"),
        "flights": (tables.real("flights"), "distance"),
        "diamonds, grown to a million": (tables.grown(tables.real("diamonds"), 10**6), "price"),
    }
    for name, (table, column) in chosen.items():
        index, queries = gk.Index(table, threads=THREADS), tables.sample(table, 10_000)
        for wording, mask in masks(table, column):
            mask = np.asarray(mask)
            part = gk.Index(table[mask], metric=index.metric, threads=THREADS)
            one = ratios(index, part, mask, queries[:20].to_dict("records"))
            many = ratios(index, part, mask, [queries])
            yield {
                "Table": name,
                "Mask": wording,
                "One, new mask": one[0],
                "One, same mask": one[1],
                "Many, new mask": many[0],
                "Many, same mask": many[1],
            }


TABLES = [filtered]
