"""PERMANOVA: its speed, and how often it finds effects that are there and that are not."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, peak_memory, race, seconds


def one_way():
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


MODELS = {"diamonds": ("color", "depth"), "flights": ("origin", "distance")}
R_PERMUTATIONS = 4, 24
ADONIS2 = """
suppressMessages({ library(cluster); library(vegan) })
x <- read.csv("%s", stringsAsFactors = TRUE)
d <- daisy(x[-(1:2)], "gower")
for (count in c(%d, %d))
  cat(system.time(adonis2(d ~ group * number, x, count, by = "terms"))[["elapsed"]], "")
"""


def adonis2_time(table, group, number):
    """For 999 permutations, along the line through two shorter runs."""
    rest = table.drop(columns=[group, number])
    named = rest.assign(group=table[group], number=table[number])[["group", "number", *rest]]
    with tempfile.TemporaryDirectory() as folder:
        named.to_csv(path := Path(folder) / "table.csv", index=False)
        found = subprocess.check_output(["Rscript", "-e", ADONIS2 % (path, *R_PERMUTATIONS)])
    return np.polyval(np.polyfit(R_PERMUTATIONS, list(map(float, found.split())), 1), 999)


def with_terms(table, group, number, sqrt=False, permutations=999):
    terms = f"{group}*{number}"
    return gk.permanova(table, None, permutations, terms=terms, sqrt=sqrt, threads=THREADS)


def several_terms():
    """PERMANOVA of a label, a number and their interaction, on 3,000 rows with 999 permutations.
    `adonis2` has one thread and a ready matrix; its time is extrapolated from runs of 4 and 24
    permutations."""
    for name, model in MODELS.items():
        table = tables.sample(tables.real(name).dropna(), 3_000)
        (own,) = race(lambda t=table, m=model: with_terms(t, *m), rounds=2)
        theirs = adonis2_time(table, *model)
        yield {
            "Table": name,
            "Degrees of freedom": sum(with_terms(table, *model, permutations=1).terms["df"]),
            "Time": seconds(own),
            "`adonis2`": seconds(theirs),
            "Faster by": at_least(theirs / own, 20),
        }


def growth():
    """The same terms with `sqrt=True` and 99 permutations, on 100,000 rows."""
    for name, model in MODELS.items():
        grown = [tables.grown(tables.real(name), rows) for rows in (100_000, 10_000)]
        calls = (lambda t=t, m=model: with_terms(t, *m, True, 99) for t in grown)
        large, small = race(*calls, rounds=2)
        setup = (
            "from benchmarks.permanova import with_terms\n"
            f"table = tables.grown(tables.real({name!r}), 10**5)"
        )
        peak = peak_memory(setup, f"with_terms(table, *{model}, True, 9)")[1]
        yield {
            "Table": name,
            "Time": seconds(large),
            "Over a tenth": at_most(large / small, 15),
            "Peak memory": f"{peak / 1e9:.2f} GB",
        }


STUDIES, PERMUTATIONS, ROWS = 200, 99, 48


def study(random, rows):
    """A design whose groups are unequal and go with `depth`, and whose subjects differ in size."""
    group = random.permutation(np.repeat([0, 1, 2], [rows // 2, rows // 3, rows // 6]))
    subject = np.sort(np.append(np.repeat(np.arange(12), 2), random.integers(12, size=rows - 24)))
    own = random.normal(size=12)[subject]
    return {
        "group": np.array(list("abc"))[group],
        "depth": random.normal(size=rows) + (group == 1),
        "other": random.normal(size=rows),
        "subject": subject,
        "arm": subject % 2 == 0,
        "dose": own + random.normal(size=rows),
        "time": own + random.normal(size=rows),
    }, 2 * own


def is_b(design):
    return design["group"] == "b"


def uneven(design):
    return 1 + 2 * (design["group"] == "c")


class Case(NamedTuple):
    options: dict  # of the call
    others: Callable = lambda design, own: 0  # effects beside the tested one; `own` are subjects'
    term: str = "group"
    effect: Callable = is_b
    spread: Callable = lambda design: 1  # of the noise
    rows: int = ROWS


def analysed(case, size, random, permutations, **options):
    """A simulated study of four numbers and a label: its table, its design and its test."""
    design, own = study(random, case.rows)
    tested, others = size * case.effect(design), case.others(design, own)
    noise = random.normal(size=(5, case.rows)) * case.spread(design)
    table = {
        "u": noise[0] + tested + others,
        "v": noise[1] - tested,
        "w": noise[2] + others,
        "skewed": np.exp(noise[3] / 2),
        "label": noise[4] + others / 2 > 0,
    }
    options |= {**case.options, "metric": gk.fit(table), "seed": int(random.integers(2**31))}
    return table, design, gk.permanova(table | design, None, permutations, threads=1, **options)


BEFORE = Case({"terms": "group + depth"}, lambda d, _: 3 * d["depth"])
INTERACTION = Case(
    {"terms": "group*depth"},
    lambda d, _: 3 * is_b(d) + 2 * d["depth"],
    "group:depth",
    lambda d: is_b(d) * d["depth"],
)
CASES = {
    "A group, with no other effect": Case({"terms": "depth + group"}),
    "A group after a strong number that goes with it": Case(
        {"terms": "depth + group"}, BEFORE.others
    ),
    "A group before that number": BEFORE,
    "A number, marginal, beside strong groups": Case(
        {"terms": "depth + group", "marginal": True},
        lambda d, _: 5 * is_b(d),
        "depth",
        lambda d: d["depth"] / 2,
    ),
    "Within strata that differ, and go with both terms": Case(
        {"terms": "time + dose", "strata": "subject"},
        lambda d, own: own + d["time"],
        "dose",
        lambda d: d["dose"] / 2,
    ),
    "A term that is constant within strata": Case(
        {"terms": "arm + other", "strata": "subject"},
        lambda d, own: own + d["other"],
        "arm",
        lambda d: 2 * d["arm"],
    ),
    "An interaction, with no other effect": INTERACTION._replace(others=lambda d, _: 0),
    "A number, beside groups of unequal spread": Case(
        {"terms": "group + depth"}, term="depth", effect=lambda d: d["depth"] / 2, spread=uneven
    ),
}
MISLEADING = {
    "Groups after a number with a curved effect, 600 rows": Case(
        {"terms": "depth + group"}, lambda d, _: d["depth"] ** 2, rows=600
    ),
    "Groups of which the smallest is three times as wide": Case(
        {"terms": "depth + group"}, spread=uneven
    ),
    "An interaction whose parts have strong effects": INTERACTION,
}


def shuffling_rows(table, design, test, case, sqrt, random):
    """The p-value by adonis2's scheme, which shuffles the rows themselves within strata."""
    squares = gk.matrix(table, metric=test.metric) ** (2 - sqrt)
    gram = (centring := np.eye(ROWS) - 1 / ROWS) @ squares @ centring / -2

    def hat(names):
        blocks = [np.ones((ROWS, 1))]
        for name in names:
            block = blocks[0]
            for own in (design[each][:, None] for each in name.split(":")):
                block = block * (own == np.unique(own) if own.dtype.kind == "U" else own)
            blocks.append(block)
        return (columns := np.hstack(blocks)) @ np.linalg.pinv(columns)

    names, term, options = test.terms["term"], case.term, case.options
    upto = names if options.get("marginal") else names[: names.index(term) + 1]
    own, left = hat(upto) - hat(set(upto) - {term}), np.eye(ROWS) - hat(names)
    strata = design["subject"] * ("strata" in options)
    orders = [np.argsort(strata + random.random(ROWS)) for _ in range(PERMUTATIONS)]
    grams = np.array([gram, *(gram[order][:, order] for order in orders)]).reshape(-1, ROWS**2)
    ratios = grams @ own.ravel() / (grams @ left.ravel())
    return np.mean(ratios >= ratios[0] - 1e-12)


def rejections(case, size, sqrt):
    """The shares of studies in which the verdict, and adonis2's scheme, claim an effect."""
    random, found = np.random.default_rng(0), []
    for _ in range(STUDIES):
        table, design, test = analysed(case, size, random, PERMUTATIONS, sqrt=sqrt)
        theirs = shuffling_rows(table, design, test, case, sqrt, random)
        found.append([f"{case.term!r} has an effect" in test.verdict, theirs <= 0.05])
    return np.mean(found, axis=0)


def levels():
    """How often the verdict claims an effect at the 5% level, in 200 simulated studies of 48 rows.
    In brackets is the rate for `adonis2`'s shuffles of the rows. Chance moves a rate of 5% by
    about 3 points either way."""
    columns = {"No effect": (0, False), "No effect, `sqrt`": (0, True), "An effect": (1.5, False)}
    for name, case in CASES.items():
        rates = {title: rejections(case, *each) for title, each in columns.items()}
        yield {"Tested": name} | {key: "{:.0%} ({:.0%})".format(*own) for key, own in rates.items()}


def other_causes():
    """Terms with no effect, whose p-values are small for other reasons, as `adonis2`'s would be.
    The shares are of 200 simulated studies; in brackets are those with `sqrt=True`."""
    titles = "p-value at most 0.05", "Verdict claims an effect", "and names no other cause"
    for name, case in MISLEADING.items():
        random, found = np.random.default_rng(0), []
        for sqrt in [False, True] * STUDIES:
            test = analysed(case, 0, random, PERMUTATIONS, sqrt=sqrt)[2]
            claim = re.search(rf"{case.term!r} has an effect.*?(;|\.( |$))", test.verdict)
            found += [
                test.terms["p_value"][-1] <= 0.05,
                bool(claim),
                bool(claim) and claim[1] != ";",
            ]
        rates = np.reshape(found, (-1, 2, 3)).mean(axis=0).T
        yield {"Tested": name} | {
            key: "{:.0%} ({:.0%})".format(*own) for key, own in zip(titles, rates, strict=True)
        }


def pairs():
    """How often `pairwise` finds a false difference among three groups, and how often a true one,
    in 200 simulated studies of 48 rows."""
    cases = {
        "Groups alone": Case({"terms": "group"}),
        "Before a strong number that goes with them": BEFORE,
        "In strata that differ": Case({"terms": "group", "strata": "subject"}, lambda d, own: own),
    }
    for name, case in cases.items():
        random, found = np.random.default_rng(0), []
        for size in [0, 1.5] * STUDIES:
            test = analysed(case, size, random, 199)[2].pairwise(threads=1)
            differ = [{row["first"], row["second"]} for row in test if row["p_adjusted"] <= 0.05]
            found += [{"a", "c"} in differ, {"a", "b"} in differ] if size else [bool(differ)]
        titles = "Any, if none differ", "The equal pair, if one differs", "A true difference"
        rates = np.reshape(found, (-1, 3)).mean(axis=0)
        yield {"Design": name} | {
            key: f"{rate:.0%}" for key, rate in zip(titles, rates, strict=True)
        }


TABLES = [one_way, several_terms, growth, levels, other_causes, pairs]
