"""Fills the cache of compiled code ahead of time, by running every job on made-up tables.

Numba compiles a kernel for each combination of argument types that it meets. Kinds of column do
not change those types. Precision, lists of tags, counts of groups and the paths for large tables
do, so each has its turn here. A test fails if a kernel is left out.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gowerkit as gk

from .analysis.clustering.agglomerative.agglomeration import agglomerate
from .analysis.clustering.unique_rows import UniqueRows
from .analysis.duplicates.texts import TextComparison
from .engine.jit import cache_folder, check_cache
from .engine.scheduler import Progress, Scheduler
from .metric.fitting import prepare
from .table import read_table

Columns = dict[str, Any]
Step = Callable[[], object]

_FEW = 200  # rows, which are scanned, or held as a matrix
_SOME = 2100  # which get a tree, samples and sweeps
_MANY = 8200  # whose rare labels get an index


def compile_ahead(progress: Progress = False) -> str:
    """Returns the cache's folder. Raises GowerError if the code cannot be saved."""
    steps = list(_steps())
    with warnings.catch_warnings(), Scheduler(1, progress).reporting(len(steps)) as report:
        warnings.simplefilter("ignore", gk.GowerWarning)
        for done, step in enumerate(steps):
            step()
            check_cache()
            report(done + 1)
    return cache_folder()


def _steps() -> Iterator[Step]:
    yield from _all_pairs(_table(_FEW))
    yield from _clusters(_table(_FEW))
    yield from _sums(_table(_SOME))
    yield from _tests(_table(300))
    yield from _learning(_table(_FEW))
    yield from _long_table(_table(_MANY))
    yield from _matching(_table(_FEW), _table(2 * _FEW))
    yield from _diversity(list("abcdefgh"))
    yield from _texts(_table(_FEW))
    # Sets of over 255 tags are counted in wider integers.
    for longest in 0, 30, 300:
        yield from _searches(_table(_SOME // (1 + bool(longest)), longest))


def _table(rows: int, longest_set: int = 0) -> Columns:
    random = np.random.default_rng(rows)
    x, y = random.random((2, rows))
    table = {"x": x, "y": x + y, "label": random.choice(list("abc"), rows)}
    if longest_set:
        sizes = [longest_set, *[3] * (rows - 1)]
        table["tags"] = [random.choice(1000, size, replace=False).tolist() for size in sizes]
    return table


def _first(table: Columns, rows: int) -> Columns:
    return {name: column[:rows] for name, column in table.items()}


def _all_pairs(table: Columns) -> Iterator[Step]:
    for dtype in np.float64, np.float32:
        yield partial(gk.matrix, table, dtype=dtype)
    yield partial(gk.paired, table, table)
    record = {"x": 0.5, "y": 0.5, "label": "a"}
    yield lambda: gk.fit(table).distance(record, record)


def _clusters(table: Columns) -> Iterator[Step]:
    def assessed() -> object:
        return gk.assess(table, gk.cluster(table, 2, method="kmedoids"), resamples=2)

    def linked_without_a_matrix() -> object:
        """As tables are whose matrix would not fit."""
        scheduler = Scheduler(1)
        definition, values = prepare(read_table(table), None, {}, scheduler)
        unique = UniqueRows.of(definition.encode(values), 1.0)
        return agglomerate(unique, "average", scheduler, most_cells=0)

    yield partial(gk.cluster, table, 2)
    yield assessed
    yield partial(gk.linkage, table, "single")
    yield partial(gk.linkage, table, "average")
    yield linked_without_a_matrix


def _sums(table: Columns) -> Iterator[Step]:
    def product(count: int) -> object:
        return gk.operator(table) @ np.ones((_SOME, count))

    for count in 1, 4, 8:  # the numbers of vectors for which sweeps are compiled
        yield partial(product, count)
    for rows in _FEW, _SOME // 3:  # in one stored block, and in several
        yield partial(gk.pcoa, _first(table, rows), sqrt=False)
    yield partial(gk.kmedoids, table, 2)


def _tests(table: Columns) -> Iterator[Step]:
    """Groups are bytes if they are few, and few rows have all their orders listed."""
    for groups in 2, 280:
        yield partial(gk.permanova, table, np.arange(300) % groups, 9)
    yield partial(gk.permanova, _first(table, 6), [0, 0, 0, 1, 1, 1])


def _learning(table: Columns) -> Iterator[Step]:
    labels = [None, *table["label"][1:]]
    yield partial(gk.impute, table | {"label": labels})


def _long_table(table: Columns) -> Iterator[Step]:
    shops = np.arange(_MANY) % (_MANY // 4)
    yield partial(gk.hdbscan, table | {"shop": shops}, columns={"shop": "nominal"})
    # The mask rules out whole nodes of the tree.
    yield lambda: gk.Index(table).nearest(_first(table, 1), where=table["x"] < 0.7)


def _matching(recipients: Columns, donors: Columns) -> Iterator[Step]:
    yield partial(gk.match, {"x": recipients["x"]}, {"x": donors["x"]})
    yield partial(gk.match, recipients, donors, caliper={"x": 0.1})


def _diversity(species: list[str]) -> Iterator[Step]:
    counts = {name: [at % 3, 1] for at, name in enumerate(species)}
    yield partial(gk.diversity, {"name": species} | _table(len(species)), counts, species="name")


def _texts(table: Columns) -> Iterator[Step]:
    names = [f"{label}x{at % 150} model {at % 150}" for at, label in enumerate(table["label"])]

    def reworded() -> object:
        """As two lists are that name the same things in other words."""
        texts, rows = gk.Text().read(read_table({"name": names}), "name"), np.arange(2)
        return TextComparison("name", texts).code_signs(rows, rows)

    yield reworded
    yield partial(gk.fit, {"tags": [["a"], ["b"]]})
    yield partial(gk.duplicates, table | {"name": names}, columns={"name": "text"})


def _searches(table: Columns) -> Iterator[Step]:
    yield partial(gk.nearest, _first(table, 20))
    yield partial(gk.hdbscan, table)
    yield partial(gk.match, _first(table, _FEW), table)
