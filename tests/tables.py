"""Random tables of every kind, from a seed or as a Hypothesis strategy."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

import gowerkit as gk

LEVELS = ["e", "a", "d", "b", "c"]


def tags(labels, most):
    return lambda r, n: [r.integers(labels, size=r.integers(most + 1)).tolist() for _ in range(n)]


def texts(letters, longest):
    return lambda r, n: ["".join(r.choice([*letters], r.integers(longest))) for _ in range(n)]


def labels(count):
    return lambda r, n: [f"L{code}" for code in r.integers(count, size=n)]


# For each sort of column: its kind, and its values from a random generator and a length.
SORTS = {
    "floats": (gk.Numeric(), lambda r, n: r.normal(50, 20, n)),
    "ties": (gk.Numeric(), lambda r, n: r.integers(-2, 3, n)),
    "constant": (gk.Numeric(), lambda r, n: np.full(n, 3.5)),
    "huge": (gk.Numeric(), lambda r, n: 2**62 + r.integers(5000, size=n)),
    "given": (gk.Numeric(range=1.5), lambda r, n: r.normal(size=n) + 1e9 * (r.random(n) < 0.1)),
    "iqr": (gk.Numeric(range="iqr"), lambda r, n: r.exponential(size=n)),
    "log": (gk.Numeric(log=True), lambda r, n: r.lognormal(size=n)),
    "few": (gk.Nominal(), labels(3)),
    "many": (gk.Nominal(), labels(100)),
    "most": (gk.Nominal(), labels(1000)),
    "binary": (gk.Binary(), lambda r, n: r.random(n) < 0.5),
    "asymmetric": (gk.Binary(asymmetric=True), lambda r, n: r.random(n) < 0.3),
    "levels": (gk.Ordinal(LEVELS), lambda r, n: r.choice(LEVELS, n)),
    "ranks": (gk.Ordinal(method="ranks"), lambda r, n: r.integers(8, size=n) ** 2),
    "podani": (gk.Ordinal(LEVELS, "podani"), lambda r, n: r.choice(LEVELS, n)),
    "hours": (gk.Circular(24), lambda r, n: r.integers(-60, 60, n) / 2),
    "tags": (gk.Tags(), tags(5, 3)),
    "tags_in_words": (gk.Tags(), tags(200, 12)),
    "tags_in_lists": (
        gk.Tags(),
        lambda r, n: [[tag][: tag % 30] for tag in r.integers(900, size=n).tolist()],
    ),
    "text": (gk.Text(), texts("aAéb -", 7)),
    "text_in_lists": (gk.Text(), texts("abcdefgÉ1 ,", 40)),
    "shares": (None, lambda r, n: r.integers(3, size=n)),
    "places": (gk.Location(0, 1), lambda r, n: r.integers(-6, 7, n) * 15),
    "near_places": (gk.Location(0, 1, 150), lambda r, n: r.normal(60, 1, n)),
}


class Case(NamedTuple):
    table: dict
    options: dict

    @property
    def rows(self):
        return len(next(iter(self.table.values())))

    def take(self, rows):
        return {name: [values[row] for row in rows] for name, values in self.table.items()}


def random_case(rows, sorts=tuple(SORTS), gaps=0.0, seed=0, **options):
    """`gaps` is the share of missing cells, for all columns or for each."""
    random = np.random.default_rng(seed)
    table, columns = {}, {}
    for number, (sort, share) in enumerate(zip(sorts, np.resize(gaps, len(sorts)), strict=True)):
        kind, draw = SORTS[sort]
        name = f"{sort}{number}"
        columns[name] = kind or gk.Shares([name + part for part in "abc"])
        if isinstance(kind, gk.Location):
            columns[name] = gk.Location(name + "north", name + "east", kind.range)
        for source in columns[name].sources(name):
            values = draw(random, rows)
            values = values if isinstance(values, list) else values.tolist()
            table[source] = [None if random.random() < share else value for value in values]
    return Case(table, {"columns": columns, **options})


@st.composite
def cases(draw, sizes=(1, 2, 3, 7, 63, 65, 70)):
    sorts = draw(st.lists(st.sampled_from(list(SORTS)), min_size=1, max_size=7))
    each = {"min_size": len(sorts), "max_size": len(sorts)}
    gaps = draw(st.just(0) | st.lists(st.sampled_from([0, 0, 0.02, 0.5, 1]), **each))
    case = random_case(draw(st.sampled_from(sizes)), sorts, gaps, draw(st.integers(0, 999)))
    some_weights = st.lists(st.sampled_from([1, 0, 2, 0.5, 0.3, 1 / 7, 1e-9, 1e7]), **each)
    weights = draw(st.none() | some_weights.filter(any))
    case.options["weights"] = weights and dict(zip(case.options["columns"], weights, strict=True))
    case.options["missing"] = draw(
        st.sampled_from(["average", "skip", "average", "skip", "distinct"])
    )
    return case
