import json
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import assert_close
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest
from tables import cases, random_case

import gowerkit as gk
from gowerkit.analysis.permanova.permutations import Permutations
from gowerkit.engine.scheduler import Scheduler
from gowerkit.sums import Sums

FOLDER = Path(__file__).parent / "r"
VEGAN = json.loads((FOLDER / "vegan.json").read_text())


@pytest.mark.parametrize("blocked", [False, True])
@pytest.mark.parametrize("sqrt", [False, True])
@pytest.mark.parametrize("groups", ["two", "three"])
def test_adonis2_and_betadisper(groups, sqrt, blocked):
    expected = VEGAN[f"{groups} {sqrt} {blocked}".replace("True", "TRUE").replace("False", "FALSE")]
    table = pl.read_csv(FOLDER / "gappy.csv")[["normal", "count", "skewed", "colour"]]
    strata = VEGAN["strata"] if blocked else None
    test = gk.permanova(table, expected["labels"], 9999, strata=strata, sqrt=sqrt, missing="skip")
    assert_close([test.statistic, test.r2], [expected["statistic"], expected["r2"]])
    assert_close(test.spread.distances, expected["distances"])
    assert_close([mean for _, mean in sorted(test.spread.means.items())], expected["means"])
    assert_close(test.spread.statistic, expected["spread_statistic"], 1e-11)
    assert_close(test.p_value, expected["p"], 0.02)


def sums_within(squares, groups, count):
    batches = Permutations(groups, np.zeros(len(groups), int), count, 0).batches(Scheduler(1))
    shuffled = np.concatenate([batch for batch, _ in batches])
    return np.array([(squares * (g[:, None] == g) / np.bincount(g)[g]).sum() for g in shuffled])


@pytest.mark.kernels
@given(cases((7, 65, 130)), st.integers(2, 5), st.booleans())
def test_p_values_are_those_of_the_matrix(case, count, sqrt):
    case.table["whole"], groups = list(range(case.rows))[::-1], np.arange(case.rows) % count
    case.options["columns"]["whole"] = gk.Circular(7)
    test = gk.permanova(case.table, groups, 70, sqrt=sqrt, **case.options)
    found = sums_within(gk.matrix(case.table, metric=test.metric) ** (2 - sqrt), groups, 70)
    assert np.mean(found <= found[0]) <= test.p_value <= np.mean(found <= found[0] * 1.00001 + 1e-9)


@pytest.mark.parametrize(("count", "sweeping"), [(2, True), (11, True), (3, False), (300, False)])
def test_sweeps_and_pairs_agree_with_the_matrix(count, sweeping, monkeypatch):
    monkeypatch.setattr(Sums, "sweeps_beat", lambda *_: sweeping)
    case, groups = (
        random_case(700, ["floats", "few", "hours"], [0, 0.1, 0.1]),
        np.arange(700) % count,
    )
    test = gk.permanova(case.table, groups, 39, sqrt=True, **case.options)
    found = sums_within(gk.matrix(case.table, metric=test.metric), groups, 39)
    assert test.p_value == np.mean(found <= found[0])


def test_p_values_are_uniform_when_nothing_differs():
    random, found = np.random.default_rng(0), []
    for seed in range(200):
        table = {"x": random.normal(size=40), "y": random.integers(3, size=40) == 0}
        test = gk.permanova(table, np.arange(40) % 5 == 0, 99, seed=seed)
        found.append([test.p_value, test.spread.p_value])
    assert all(kstest(each, "uniform").pvalue > 0.005 for each in np.transpose(found))


def test_strata_keep_a_confounder_from_making_a_difference():
    random, site = np.random.default_rng(0), np.arange(200) % 2
    table = {"x": site + random.normal(0, 0.3, 200), "site": site}
    table["treated"] = random.random(200) < 0.2 + 0.6 * site
    assert gk.permanova(table, "treated").p_value == 0.001
    assert gk.permanova(table, "treated", strata="site").p_value > 0.05


def test_tied_shuffles_count():
    assert gk.permanova({"x": [0.1, 0.2, 0.8, 0.9]}, list("aabb")).p_value == 1 / 3
    assert gk.permanova({"x": [1] * 6}, list("aaabbb")).p_value == 1


def test_a_small_design_is_exact_and_says_what_is_possible():
    test = gk.permanova({"x": [1, 2, 3, 101, 102, 103]}, list("aaabbb"))
    assert (test.p_value, test.exact, test.permutations) == (0.1, True, 19)
    assert "no p-value smaller than 0.1 is possible" in test.verdict


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=6))
def test_every_arrangement_within_strata_comes_once(rows):
    strata, groups = np.array(sorted(rows, key=lambda row: row[0])).T.copy()
    orders = [list(order) for order in permutations(range(len(rows)))]
    expected = {tuple(groups[order]) for order in orders if (strata[order] == strata).all()}
    ((found, _),) = Permutations(groups, strata, 9, 0).batches(Scheduler(1))
    assert sorted(map(tuple, found)) == sorted(expected) and (found[0] == groups).all()


def test_tuples_name_columns_and_strata_may_be_several(penguins):
    table = penguins.dropna()
    both = table["species"] + table["island"]
    expected = gk.permanova(table.drop(columns=["species", "island"]), "year", 99, strata=both)
    renamed = table.set_axis([("bird", name) for name in table], axis=1)
    strata = [("bird", "species"), ("bird", "island")]
    for found in (
        gk.permanova(table, "year", 99, strata=["species", "island"]),
        gk.permanova(renamed, ("bird", "year"), 99, strata=strata),
    ):
        assert found.to_dict() == expected.to_dict()
    found = gk.permanova(renamed, terms=[("bird", "sex"), [("bird", "sex"), ("bird", "year")]])
    assert found.terms["df"] == [1, 2]


def test_unequal_spread_is_told_apart():
    values = np.random.default_rng(0).normal(size=200) * np.repeat([1, 4], 100)
    test = gk.permanova({"x": values}, ["narrow"] * 100 + ["wide"] * 100)
    assert test.spread.p_value == 0.001 and "spreads differ" in test.verdict
    assert test.spread.means["wide"] > 3 * test.spread.means["narrow"]


def test_threads_and_blank_rows_change_nothing(penguins):
    table, years = penguins.drop(columns="year"), penguins["year"]
    one, two = (gk.permanova(table, years, threads=threads) for threads in (1, 2))
    assert one.to_dict() == two.to_dict()
    longer = gk.permanova(table.reindex(range(345)), [*years, 1999])
    assert longer.to_dict() == one.to_dict() and np.isnan(longer.spread.distances[-1])


def test_groups_that_are_also_compared_get_a_warning(penguins):
    with pytest.warns(gk.GowerWarning, match="'species' gives the groups"):
        gk.permanova(penguins, penguins["species"])
    assert "species" not in gk.permanova(penguins, "species").metric.columns


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (list("aaaa"), {}, "one group, 'a'"),
        (["a", None, "b", "b"], {}, "Row 1 has no label"),
        (list("aab"), {}, "3 labels for 4 rows"),
        (list("abcd"), {}, "group of its own"),
        ("sight", {}, "no column 'sight'"),
        (list("aabb"), {"strata": [1, 2]}, "2 strata for 4 rows"),
        (list("aabb"), {"strata": [1, 1, 2, 2]}, "Each stratum holds one group"),
        (list("aabb"), {"row_weights": [1, 2, 1, 1]}, "counts every row once"),
        (list("aabb"), {"permutations": 0}, "permutations must be"),
    ],
)
def test_bad_input(labels, options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.permanova({"x": [1, 2, 3, 5]}, labels, **options)


def test_the_command(command, penguins):
    command("test penguins.csv year --strata species --sqrt -o test.csv")
    expected = gk.permanova(penguins, "year", strata="species", sqrt=True)
    assert_close(pl.read_csv("test.csv")["statistic"], expected["statistic"])
    assert pl.read_csv("test.csv")["p_value"].to_list() == expected["p_value"]
    assert "The groups differ" in command("test penguins.csv species")[0]
    assert "line 5, column 'sex'" in command("test penguins.csv sex", 1)[1]


def test_mistakes_that_would_mislead(command, penguins):
    assert "learnt for the groups" in command("test penguins.csv year --target year", 1)[1]
    complete = penguins.dropna()
    with pytest.raises(gk.GowerError, match="look like measurements"):
        gk.permanova(complete, "bill_depth_mm")
    with pytest.warns(gk.GowerWarning, match="another order"):
        gk.permanova(complete.drop(columns="sex")[::-1], complete["sex"], 19)
    assert "below 0.1" in gk.permanova(complete, "sex", 9).verdict
