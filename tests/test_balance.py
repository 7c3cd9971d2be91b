"""`balance`, its advice and the matched table. r/matchit.R wrote MatchIt's results."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import allow_undefined, assert_close
from tables import random_case

import gowerkit as gk

R = Path(__file__).parent / "r"
MATCHIT = json.loads((R / "matchit.json").read_text())
DESIGNS = ["pairs", "two_each", "reused", "uneven", "too_few"]


@pytest.fixture
def study():
    table = pd.read_csv(R / "study.csv")
    return [table[table.treat == flag].drop(columns="treat") for flag in (1, 0)]


@allow_undefined
@pytest.mark.parametrize("design", DESIGNS)
def test_balance_equals_matchit_s(study, design):
    expected = MATCHIT[design]
    tables = [t.assign(over50=1 * (t.age > 50), past50=(t.age - 50).clip(0)) for t in study]
    found = gk.balance(*tables, expected["indices"])
    assert [row["column"] + (row["level"] or "") for row in found] == expected["covariates"]
    for stage, *means in ("before", "recipients", "donors"), ("after", "served", "matched"):
        ours = [found[field] for field in (*means, stage, f"ratio_{stage}")]
        np.testing.assert_allclose(
            np.transpose(ours), np.array(expected[stage], float), 1e-10, 1e-12
        )


@allow_undefined
@pytest.mark.parametrize("design", DESIGNS)
def test_the_matched_table_equals_matchit_s(study, design):
    expected = MATCHIT[design]
    indices = np.array(expected["indices"])
    found = gk.match(*study, indices.shape[1])
    found.indices[:] = indices
    for once, theirs in (False, expected["lines"]), (True, expected["once"]):
        table = found.table(*study, once=once)
        rows = table.match_row + len(study[0]) * (1 - table.match_recipient)
        assert_close(table.pay, pd.concat(study).pay[rows], 0)
        ours = np.array(sorted(zip(rows, table.match_weight, strict=True)))
        assert_close(ours, sorted(zip(theirs["row"], theirs["weight"], strict=True)))
        assert ("match_pair" in table) == theirs.get("has_pairs", True)
        if not once:
            sets = rows.groupby(table.match_pair), pd.Series(theirs["row"]).groupby(theirs["pair"])
            assert {*sets[0].apply(frozenset)} == {*sets[1].apply(frozenset)}


def test_matching_on_a_score_reaches_optmatch_s_total():
    scores = np.array(MATCHIT["optimal"]["scores"])
    found = gk.match({"score": scores[:60]}, {"score": scores[60:]}, 2)
    assert found.distances.sum() * np.ptp(scores) == pytest.approx(MATCHIT["optimal"]["total"])


def test_the_matched_table_has_the_caller_s_type_and_all_columns():
    cases, controls = {"age": [30, 60], "dose": [1, 2]}, {"age": [59, 90, 31], "ward": list("abc")}
    found = gk.match(cases, controls)
    table = found.table(cases, controls)
    assert (table["age"], table["match_pair"]) == ([30, 31, 60, 59], [1, 1, 2, 2])
    assert (table["dose"], table["ward"]) == ([1, None, 2, None], [None, "c", None, "a"])
    assert found.table(pl.DataFrame(cases), pl.DataFrame(controls)).equals(pl.DataFrame(table))
    with pytest.raises(gk.GowerError, match="2 donors, but 3 went into"):
        found.table(cases, cases)
    with pytest.raises(gk.GowerError, match="already a column 'match_row'"):
        found.table(cases | {"match_row": [0, 1]}, controls)


def test_the_advice_on_a_poor_balance_helps(study):
    def worst(**options):
        return np.abs(gk.balance(*study, gk.match(*study, **options))["after"]).max()

    advice = "'region' differs in 'village'.* Try reuse=None with weights='balanced'.* by='region'"
    with pytest.warns(gk.GowerWarning, match=advice):
        poor = worst()
    with warnings.catch_warnings(action="ignore"):
        assert worst(reuse=None, weights="balanced") < poor / 3
        assert worst(by="region") < poor / 2


def test_with_many_columns_and_donors_a_score_is_advised_and_helps():
    random = np.random.default_rng(0)
    cases, controls = random.normal(0.2, size=(300, 30)), random.normal(size=(9000, 30))
    with pytest.warns(gk.GowerWarning, match="nearest donors, so try matching on a propensity"):
        poor = gk.balance(cases, controls, gk.match(cases, controls))
    scores = [{"score": rows @ cases.mean(axis=0)} for rows in (cases, controls)]
    mended = gk.balance(cases, controls, gk.match(*scores))
    assert len(poor.poor) > 1 and not mended.poor
    assert np.abs(mended["after"]).mean() < 0.6 * np.abs(poor["after"]).mean()


@pytest.mark.parametrize("shift", [0, 1.5])
def test_a_poor_balance_is_told_from_chance_and_its_caliper_mends_it(shift):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(40):
        cases, controls = (
            pd.DataFrame(random.normal(size=(n, 4)), columns=list("wxyz")) for n in (40, 80)
        )
        cases["x"] += shift
        with warnings.catch_warnings(record=True, action="always") as caught:
            poor = gk.balance(cases, controls, gk.match(cases, controls)).poor
        assert bool(poor) == bool(caught)
        alarms += bool(poor)
        if poor:
            caliper = next(p for p in caught[0].message.parts if "caliper" in str(p))
            with warnings.catch_warnings(action="ignore"):
                found = gk.match(cases, controls, caliper={caliper.column: caliper.value})
                assert poor[0] not in gk.balance(cases, controls, found).poor
    assert alarms == 40 if shift else alarms <= 4


def test_an_outcome_that_was_not_matched_on_gets_no_advice():
    cases, controls = ({"x": np.arange(50) % 9, "y": np.arange(50) % 5 + up} for up in (9, 0))
    found = gk.match(cases, controls, columns={"y": "ignore"})
    assert gk.balance(cases, controls, found).poor == ["y"]


@allow_undefined
def test_whole_row_weights_give_the_balance_of_repeated_rows(study):
    tables = [table.assign(w=1 + np.arange(len(table)) % 3) for table in study]
    repeated = [
        table.loc[table.index.repeat(table.pop("w"))] for table in (t.copy() for t in tables)
    ]
    ours, theirs = gk.balance(*tables, row_weights="w"), gk.balance(*repeated)
    for field in "recipients", "donors", "before", "ratio_before":
        assert_close(ours[field], theirs[field], 1e-9)


@pytest.mark.filterwarnings("default::gowerkit.GowerWarning")
def test_the_command_writes_the_library_s_matched_table(command, study, recwarn):
    for name, table in zip(("a.csv", "b.csv"), study, strict=True):
        table.to_csv(name, index=False)
    line = "match a.csv b.csv -k 2 --caliper age=2 --caliper 0.3 --matched m.csv -o p.csv"
    assert "Try --reuse any with --weights balanced" in command(line)[1]
    expected = gk.match(*study, 2, caliper={"age": 2, None: 0.3}).table(*study)
    pd.testing.assert_frame_equal(pd.read_csv("m.csv"), expected, check_dtype=False)
    assert "limits age twice" in command(f"{line} --caliper age=1", 1)[1]
    assert "--matched" in command("match a.csv b.csv --once", 1)[1]


def test_balance_counts_a_recipient_s_donors_as_one():
    recipients = {"x": [0, 4, 8], "g": ["a", "b", None]}
    donors = {"x": [1, 3, 5, 11], "g": ["a", "a", "b", "a"]}
    x, g, gaps = gk.balance(recipients, donors, [[0, 1], [2, -1], [-1, -1]])
    assert_close(list(x.values())[2:8], [4, 5, -1 / 4, 2, 3.5, -1.5 / 4])
    assert (g["level"], g["recipients"], g["donors"], g["after"]) == ("b", 0.5, 0.25, 0)
    assert (gaps["level"], gaps["recipients"]) == ("(missing)", 1 / 3)
    with pytest.raises(gk.GowerError, match="indices must"):
        gk.balance(recipients, donors, [[0], [4], [1]])


@allow_undefined
@pytest.mark.parametrize("offset", [10**15, 1e15, -(10**15), 10**18])
def test_balance_does_not_depend_on_where_zero_lies(offset):
    def differences(offset):
        x = offset + np.arange(10)
        balance = gk.balance(
            {"x": x}, {"x": x + 5}, [0] * 5 + [*range(5)], columns={"x": "numeric"}
        )
        return balance["before"] + balance["after"]

    assert_close(differences(0), np.array([-5, -1.5]) / np.std(range(10), ddof=1))
    assert_close(differences(offset), differences(0))


def test_balance_of_every_kind():
    case = random_case(60, gaps=0.1)
    case.table["day"] = np.datetime64("2020-01-01") + np.arange(60) % 7
    balance = gk.balance(case.table, case.table, np.arange(60), **case.options)
    assert set(balance["column"]) == set(case.table)
    assert not any(balance["before"] + balance["after"])
    assert "2020-01-03" in str(balance) and len(balance.to_polars()) == len(balance)


def test_balance_tells_midnight_from_noon():
    balance = gk.balance({"h": [23, 1]}, {"h": [11, 14]}, columns={"h": gk.Circular(24)})
    assert balance["level"] == ["sin", "cos"] and balance["before"][1] > 5


def test_a_poor_balance_after_matching_on_a_score_gets_advice_that_helps():
    random = np.random.default_rng(0)
    cases, controls = ({"x": random.normal(mean, size=n)} for mean, n in ((1, 200), (0, 300)))
    scores = [{"score": 2 * table["x"]} for table in (cases, controls)]
    with pytest.warns(gk.GowerWarning, match="stays poor. Column 'x' .* Try reuse=None first"):
        gk.balance(cases, controls, gk.match(*scores))
    assert not gk.balance(cases, controls, gk.match(*scores, reuse=None)).poor


def test_the_matched_table_keeps_row_names_and_long_keys():
    cases = pd.DataFrame({"age": [30, 60], "key": [2**62 + 1, 2**62 + 3]}, index=["ann", "bo"])
    controls = pd.DataFrame({"age": [59, 90, 31]}, index=["cy", "di", "ed"])
    table = gk.match(cases, controls).table(cases, controls)
    assert table.index.tolist() == ["ann", "ed", "bo", "cy"]
    assert table["key"].dropna().tolist() == cases["key"].tolist()
    assert cases["key"].dtype == np.int64


def test_polars_columns_of_different_types_are_stacked_or_refused_by_name():
    cases, controls = (
        pl.DataFrame({"age": [30, 60], "ward": pl.Series(labels, dtype=pl.Enum(labels))})
        for labels in (["a", "b"], ["a", "c"])
    )
    found = gk.match(cases[["age"]], controls[["age"]])
    assert found.table(cases, controls)["ward"].to_list() == list("aabc")
    assert found.table(cases, controls[["age"]])["ward"].dtype == cases["ward"].dtype
    with pytest.raises(gk.GowerError, match=r"Column 'ward' holds .* no one column"):
        found.table(cases, controls.with_columns(ward=pl.Series([[1], [2]])))


def test_frames_that_were_sorted_after_matching_get_a_warning():
    cases, controls = pd.DataFrame({"age": [60, 30]}), pd.DataFrame({"age": [59, 90, 31]})
    found = gk.match(cases, controls)
    with pytest.warns(gk.GowerWarning, match="The recipients have their index in another order"):
        found.table(cases.sort_values("age"), controls)
    with pytest.warns(gk.GowerWarning, match="The donors have their index in another order"):
        gk.balance(cases, controls.sort_values("age"), found)
