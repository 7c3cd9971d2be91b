import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import random_case

import gowerkit as gk
from gowerkit.analysis.permanova.pairwise import adjust
from gowerkit.sums import Sums

FOLDER = Path(__file__).parent / "r"
R = json.loads((FOLDER / "adonis2.json").read_text())
DESIGNS = pd.read_csv(FOLDER / "designs.csv")


@pytest.fixture(scope="module")
def metric():
    return gk.fit(DESIGNS[["height", "yield", "colour"]], missing="skip")


@pytest.mark.filterwarnings("ignore:Left out 3 rows for gaps")
@pytest.mark.parametrize("formula", dict.fromkeys(each["formula"] for each in R["tables"]))
def test_tables_are_those_of_adonis2(formula, metric):
    for expected in (each for each in R["tables"] if each["formula"] == formula):
        options = {key: expected[key] for key in ("marginal", "sqrt")}
        test = gk.permanova(DESIGNS, None, 9, terms=formula, metric=metric, **options)
        # R lists a term that adds nothing only among marginal tests.
        rows = [row for row in test if row["df"] or expected["marginal"]]
        assert [set(row["term"].split(":")) for row in rows] == [
            set(term.split(":")) for term in expected["term"]
        ]
        for field in "df", "sum_of_squares", "r2", "statistic":
            theirs = np.array(expected[field], float)
            theirs[(field == "statistic") & (np.array(expected["df"]) == 0)] = np.nan
            assert_close([row[field] for row in rows], theirs, 1e-11)


@pytest.mark.parametrize("term", R["exact"])
def test_exact_p_values_are_those_of_adonis2(term, metric):
    test = gk.permanova(DESIGNS[6:13], terms=[term], metric=metric)
    assert test.exact and test.p_value == pytest.approx(R["exact"][term])


def test_pairs_are_those_of_adonis2(metric):
    found = gk.permanova(DESIGNS, terms="site + soil", metric=metric).pairwise("site")
    by_sites = {frozenset((row["first"], row["second"])): row for row in found}
    for pair in R["pairs"]:
        row = by_sites.pop(frozenset(pair["sites"]))
        assert_close([row["r2"], row["statistic"]], [pair["r2"], pair["statistic"]])
    assert not by_sites
    assert found["p_adjusted"] == adjust(np.array(found["p_value"]), "holm").tolist()


@pytest.mark.parametrize("method", R["adjusted"])
def test_adjustments_are_those_of_p_adjust(method):
    p_values = np.array(R["adjusted"]["none"], float)
    assert_close(adjust(p_values, method), np.array(R["adjusted"][method], float))


def hat(*columns):
    return (joined := np.column_stack(columns)) @ np.linalg.pinv(joined)


@settings(max_examples=8)
@given(st.integers(0, 999), st.booleans(), st.booleans())
def test_p_values_are_freedman_and_lanes_over_all_orders(seed, sqrt, blocked):
    random, strata = np.random.default_rng(seed), np.arange(6) // 3 * blocked
    u, v, first, second = random.normal(size=(4, 6))
    table = {"u": u, "v": v, "first": first, "second": second}
    test = gk.permanova(table, terms="first + second", marginal=True, sqrt=sqrt, strata=strata)
    blocks = strata[:, None] == np.unique(strata)
    reduced, full = np.eye(6) - hat(blocks, first), np.eye(6) - hat(blocks, first, second)
    gram = reduced @ gk.matrix(table, metric=test.metric) ** (2 - sqrt) @ reduced / -2
    orders = [each for each in map(list, permutations(range(6))) if (strata[each] == strata).all()]
    shuffled = np.array([gram[order][:, order] for order in orders])
    angles = np.arctan2(*((shuffled * each).sum(axis=(1, 2)) for each in (reduced - full, full)))
    assert test.terms["p_value"][1] == pytest.approx(np.mean(angles >= angles[0] - 1e-9))


def test_sweeps_tiles_and_threads_agree(monkeypatch):
    case, random = (
        random_case(700, ["floats", "few", "hours"], [0, 0.1, 0.1]),
        np.random.default_rng(0),
    )
    options = {"metric": gk.fit(case.table, **case.options), "terms": "a*b", "sqrt": True}
    table, found = case.table | {"a": random.random(700), "b": random.random(700) < 0.3}, []
    for sweeping, threads in (True, 1), (False, 1), (False, 2):
        monkeypatch.setattr(Sums, "sweeps_beat", lambda *_, answer=sweeping: answer)
        found.append(gk.permanova(table, None, 99, threads=threads, **options).terms.to_dict())
    assert found[0]["p_value"] == found[1]["p_value"] and found[1] == found[2]


def simulated(make, rows=48, studies=60, **options):
    """`make` gives a design, and the centre and the spread of each row's two numbers."""
    random = np.random.default_rng(0)
    for seed in range(studies):
        design, centre, spread = make(random, rows)
        table = dict(zip("uv", centre + spread * random.normal(size=(2, rows)), strict=True))
        yield gk.permanova(table | design, None, 39, metric=gk.fit(table), seed=seed, **options)


def claims(tests, words="'group' has an effect"):
    return np.mean([words in test.verdict for test in tests])


def confounded(size):
    def make(random, rows):
        depth = random.normal(size=rows)
        group = depth + random.normal(size=rows) > 0.5
        return {"depth": depth, "group": group}, 3 * depth + size * group, 1

    return make


def in_subjects(size, is_constant):
    def make(random, rows):
        subject = np.arange(rows) // 3
        own = random.normal(size=rows)[subject]
        group = subject % 2 == 0 if is_constant else own + random.normal(size=rows) > 0
        design = {"subject": subject, "group": group, "time": random.normal(size=rows)}
        return design, 2 * own + size * group, 1

    return make


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (confounded, {"terms": "group + depth"}),
        (lambda size: in_subjects(size, False), {"terms": "time + group", "strata": "subject"}),
        (lambda size: in_subjects(2 * size, True), {"terms": "time + group", "strata": "subject"}),
    ],
)
def test_effects_are_claimed_where_they_are(make, options):
    assert claims(simulated(make(0), **options)) <= 0.12
    assert claims(simulated(make(2.5), studies=15, **options)) >= 0.8


def test_the_curve_of_a_number_is_not_taken_for_an_effect_of_groups():
    tests = list(simulated(confounded(0), 400, 12, terms="depth + group", sqrt=True))
    assert claims(tests, "a curved effect of 'depth'") >= 0.5 and claims(tests) <= 0.2
    assert np.mean([test.pairwise()["p_value"][0] <= 0.05 for test in tests]) <= 0.2


def test_unequal_spreads_are_named_as_a_cause():
    def make(random, rows):
        group = np.arange(rows) < 10
        return {"group": group, "depth": random.normal(size=rows)}, 0, 1 + 3 * group

    tests = list(simulated(make, studies=20, terms="depth + group"))
    assert claims(tests) >= 0.2
    assert claims(tests) - claims(tests, "spreads differ too") <= 0.1


@pytest.mark.parametrize("crossed", [False, True])
def test_an_interaction_is_doubted_only_if_its_parts_have_effects(crossed):
    a, b = np.arange(80) % 2 == 0, np.arange(80) < 40
    x = np.random.default_rng(0).normal(size=80) + 5 * (a ^ b if crossed else 1 * a + b)
    verdict = gk.permanova({"x": x, "a": a, "b": b}, terms="a*b", sqrt=True).verdict
    assert "'a:b' has an effect" in verdict
    assert ("its parts have effects too" in verdict) != crossed


def test_a_perfect_fit_leaves_nothing_for_later_terms():
    test = gk.permanova({"x": range(40), "a": range(40), "b": [True, False] * 20}, terms="a + b")
    assert test["sum_of_squares"][1:3] == [0, 0] and test.terms["p_value"] == [0.001, 1]


def test_many_pairs_get_enough_permutations():
    groups = np.arange(132) % 12
    test = gk.permanova({"x": 100 * groups + np.arange(132) // 12}, groups)
    assert max(test.pairwise()["p_adjusted"]) <= 0.05
    assert "takes more permutations" in test.pairwise(permutations=99).verdict


def test_a_date_is_a_number_and_gaps_leave_rows_out(metric):
    dates = DESIGNS.assign(rain=pd.Timestamp("2020-01-01") + pd.to_timedelta(DESIGNS["rain"], "s"))
    with pytest.warns(gk.GowerNote, match="Left out 3 rows for gaps in the terms: 3 in 'rain'"):
        found = [gk.permanova(t, terms="rain*soil", metric=metric) for t in (DESIGNS, dates)]
    assert found[0].rows == 45
    assert_close(found[0]["r2"], found[1]["r2"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give either"),
        ({"labels": "site", "terms": "soil"}, "Give either"),
        ({"labels": "site + soil"}, "For several, use terms"),
        ({"terms": []}, "is empty"),
        ({"terms": "site + soyl"}, "no column 'soyl'.*'soil'"),
        ({"terms": [DESIGNS["site"]]}, "takes the names of columns"),
        ({"terms": "same"}, "All rows are alike"),
        ({"terms": "factor(row) + soil"}, "fit all 48 rows exactly"),
        ({"terms": "site + empty"}, "Every row has a gap in 'empty'"),
        ({"terms": "site + endless"}, "'endless', row 0: infinity"),
        ({"terms": "site + soil", "row_weights": "depth"}, "counts every row once"),
    ],
)
def test_bad_input(options, message, metric):
    table = DESIGNS.assign(same="a", row=range(48), empty=np.nan, endless=[np.inf] + [1] * 47)
    with pytest.raises(gk.GowerError, match=message):
        gk.permanova(table, metric=metric, **options)


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        ("depth", {}, "No term is made of labels"),
        ("site + depth", {"term": "depth"}, "Choose from 'site'"),
        ("site", {"adjust": "holmes"}, "'holm'"),
    ],
)
def test_bad_pairs(terms, options, message, metric):
    with pytest.raises(gk.GowerError, match=message):
        gk.permanova(DESIGNS, None, 9, terms=terms, metric=metric).pairwise(**options)


def test_the_command_gives_what_the_library_does(command, penguins):
    line = "test penguins.csv --terms species factor(year) --marginal --strata island -o test.csv"
    expected = gk.permanova(
        penguins, terms="species + factor(year)", marginal=True, strata="island"
    )
    command(line)
    pd.testing.assert_frame_equal(pd.read_csv("test.csv"), expected.to_pandas())
    command(f"{line} --pairwise species --adjust fdr")
    pairs = expected.pairwise("species", adjust="fdr")
    pd.testing.assert_frame_equal(pd.read_csv("test.csv"), pairs.to_pandas())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give either"),
        ("species --adjust fdr", "--adjust is for"),
        ("--terms species*year --target year", "learnt for the groups"),
        ("--terms species sex --row-weights year", "counts every row once"),
    ],
)
def test_the_command_refuses(command, line, message):
    assert message in command(f"test penguins.csv {line}", 1)[1]


def test_codes_in_a_term_are_groups_and_dates_get_a_slope_however_written():
    days = pd.Series(pd.to_datetime(["2018-12-30", "2019-01-02", "2019-03-01"]).repeat(8))
    table = pd.DataFrame({"y": np.random.default_rng(0).normal(size=24), "site_id": [1, 2, 7] * 8})
    expected = gk.permanova(table.assign(day=days), terms="factor(site_id) + day").terms
    assert expected["df"] == [2, 1]
    for written in days.dt.strftime("%Y-%m-%d"), days.dt.strftime("%Y%m%d").astype(int):
        found = gk.permanova(table.assign(day=written), terms="site_id + day").terms
        assert_close(found["r2"], expected["r2"])


@pytest.mark.parametrize("formula", ["d ~ colour", "colour*(height+yield)", "log(height)"])
def test_the_rest_of_r_s_notation_is_refused_with_what_works(formula):
    with pytest.raises(gk.GowerError, match="only a formula's right side"):
        gk.permanova(DESIGNS, terms=formula)
