from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import allow_undefined, assert_close, assert_same, searched_matrix
from hypothesis import given
from hypothesis import strategies as st
from optimum import check
from tables import cases, random_case

import gowerkit as gk


@pytest.mark.kernels
@allow_undefined
@given(
    cases((7, 30, 70)),
    st.floats(0.1, 0.9),
    st.integers(1, 3),
    st.sampled_from([1, 1, 2, None]),
    st.sampled_from([None, None, 0, 0.2, 0.4]),
    st.booleans(),
)
def test_matching_reaches_the_dense_optimum(case, share, k, reuse, caliper, classed):
    metric, cut = gk.fit(case.table, **case.options), max(1, int(share * case.rows))
    recipients, donors = case.take(range(cut)), case.take(range(cut, case.rows))
    distances = searched_matrix(recipients, donors, metric)
    distances[distances > (1 if caliper is None else caliper)] = np.nan
    classes = np.random.default_rng(0).integers(1 + 2 * classed, size=case.rows)
    distances[classes[:cut, None] != classes[cut:]] = np.nan
    recipients["class"], donors["class"] = np.split(classes, [cut])
    limits = {"reuse": reuse, "caliper": caliper, "by": "class" if classed else None}
    check(gk.match(recipients, donors, k, **limits, metric=metric), distances, k, reuse)


@allow_undefined
@pytest.mark.parametrize(
    "sorts", [["floats"], ["floats", "iqr", "few"], ["ties", "few", "binary"], ["most", "few"]]
)
@pytest.mark.parametrize(
    ("rows", "k", "reuse", "caliper"),
    [(600, 1, 1, None), (800, 1, 1, None), (300, 3, 1, 0.1), (900, 1, 2, 0.4)],
)
def test_crowded_donors_beyond_the_first_lists(sorts, rows, k, reuse, caliper, monkeypatch):
    monkeypatch.setattr("gowerkit.neighbors.searcher._FEWEST_PAIRS", 0)
    monkeypatch.setattr("gowerkit.neighbors.searcher._FEWEST_FOR_A_TREE", 0)
    case = random_case(1200, sorts, gaps=0.02)
    metric = gk.fit(case.table, **case.options, missing="average")
    first = gk.matrix(case.take([0]), case.table, metric=metric)[0]
    order = np.argsort(first + np.random.default_rng(0).normal(0, 0.15, case.rows))
    recipients, donors = case.take(order[:rows]), case.take(order[rows:])
    distances = searched_matrix(recipients, donors, metric)
    distances[distances > (caliper or 1)] = np.nan
    found = gk.match(recipients, donors, k, reuse=reuse, caliper=caliper, metric=metric)
    check(found, distances, k, reuse)


def test_copies_of_a_row_get_different_donors():
    for asking, giving, k, reuse in (4, 6, 3, 2), (6, 4, 4, 6), (5, 3, 2, 4), (3, 3, 3, None):
        found = gk.match({"x": [1] * asking}, {"x": [1] * giving}, k, reuse=reuse)
        check(found, np.zeros((asking, giving)), k, reuse)
        assert np.ptp(np.bincount(found.indices.ravel())) <= 1


@pytest.mark.parametrize("reuse", [1, None])
@pytest.mark.parametrize("xs", [[5] * 4000, [4] * 1000 + [6] * 3000], ids=["twins", "either side"])
@pytest.mark.parametrize("own", [[0] * 1000, range(1000)], ids=["copies", "distinct"])
def test_tied_donors_in_a_sorted_file_have_equal_chances(own, xs, reuse):
    recipients = {"x": [5] * 1000, "y": list(own)}
    found = gk.match(recipients, {"x": xs, "y": [0] * 4000}, reuse=reuse, columns={"y": "numeric"})
    assert np.mean(found.indices < 1000) == pytest.approx(0.25, abs=0.05)
    assert len(np.unique(found.indices)) == 1000


def test_many_different_donors_that_tie_all_get_a_turn():
    recipients, donors = {"x": np.arange(-2000, 0)}, {"x": np.arange(2000)}
    found = gk.match(recipients, donors, reuse=None, columns={"x": "nominal"})
    assert np.mean(found.indices < 1000) == pytest.approx(0.5, abs=0.05)
    assert np.bincount(found.indices.ravel()).max() < 12


def test_the_seed_alone_decides(penguins):
    tables = penguins[["species", "sex"]][::3], penguins
    one, two, other = (gk.match(*tables, seed=s, threads=t) for s, t in ((0, 1), (0, 2), (1, 2)))
    assert_same(one.indices, two.indices)
    assert (one.indices != other.indices).any()
    assert one.to_pandas()["row"].tolist() == tables[0].index.tolist()


def test_both_tables_set_the_scales_and_other_columns_are_left_out():
    found = gk.match({"x": [0, 10], "own": ["a", "b"]}, {"theirs": [[1], [2]], "x": [4, 20]})
    assert_close(found.distances, [[0.2], [0.5]])


@pytest.mark.parametrize(
    ("options", "served", "cause"),
    [
        ({}, 2, "1 of 3 recipients got no donor. For 1, there are too few donors; a higher reuse"),
        ({"caliper": 0.1}, 1, "For 1, the nearest donor lies beyond caliper=0.1. For 1, there"),
        ({"by": "g", "reuse": None}, 2, "For 1, no donor can be compared within their class"),
        ({"k": 2}, 2, "3 of 3 recipients got fewer than 2 donors"),
    ],
)
def test_a_shortage_is_explained(options, served, cause):
    with pytest.warns(gk.GowerWarning, match=cause):
        found = gk.match(
            {"x": [0, 1, 9], "g": list("aab")}, {"x": [0, 5], "g": ["a"] * 2}, **options
        )
    assert (found.indices[:, 0] >= 0).sum() == served


def test_a_column_that_tells_the_tables_apart_is_named():
    tables = {"x": [0, 1], "treated": [1, 1]}, {"x": [1, 0], "treated": [0, 0]}
    said = "Left out 'treated', which is 1 in every recipient and 0 in every donor"
    with pytest.warns(gk.GowerWarning, match=said):
        found = gk.match(*tables, caliper=0.2)
    assert found.indices.tolist() == [[1], [0]] and list(found.metric.columns) == ["x"]
    with pytest.warns(gk.GowerWarning, match=said):
        assert gk.balance(*tables)["column"] == ["x"]
    for options in {"columns": {"treated": "numeric"}}, {"weights": {"treated": 1}}:
        with pytest.warns(gk.GowerWarning, match="got no donor.*'treated' is 1 in every recipient"):
            gk.match(*tables, caliper=0.2, **options)
    assert_close(gk.match(*tables, columns={"x": "ignore"}).distances, [[1], [1]])


def test_an_empty_column_counts_where_gaps_match_gaps():
    tables = {"x": [0, 0], "y": [None, None]}, {"x": [0, 0, 1], "y": [1, None, 2]}
    assert gk.match(*tables, reuse=None, missing="distinct").indices.tolist() == [[1], [1]]
    with pytest.warns(gk.GowerWarning, match="Left out 'y', which is empty among the recipients"):
        gk.match(*tables)


@pytest.mark.filterwarnings("default::gowerkit.GowerWarning")
@pytest.mark.parametrize("target", [None, "sex"])
def test_the_command_gives_the_pairs_of_the_library(command, penguins, target, recwarn):
    penguins["id"] = range(len(penguins))
    cases = penguins[::4].drop(columns="sex").assign(treated=1, later=np.nan, own=3)
    controls = penguins.drop(cases.index).assign(treated=0, later=np.arange(258) % 7)
    cases.to_csv("cases.csv", index=False)
    controls.to_csv("controls.csv", index=False)
    learning = f"--target {target}" if target else ""
    command(f"match cases.csv controls.csv --caliper 0.05 --balance b.csv -o pairs.csv {learning}")
    found, pairs = gk.match(cases, controls, caliper=0.05, target=target), pl.read_csv("pairs.csv")
    assert (found.indices >= 0).mean() > 0.5 and not {"treated", "later", "id"} & {
        *found.metric.columns
    }
    assert pairs["donor"].fill_null(-1).to_list() == found.indices[:, 0].tolist()
    assert_close(pairs["donor_distance"].to_numpy(), found.distances[:, 0])
    assert_close(pl.read_csv("b.csv")["after"], gk.balance(cases, controls, found)["after"])


@pytest.mark.parametrize(
    ("donors", "options", "message"),
    [
        ({"y": [1]}, {}, "no column is shared"),
        ({"x": [1]}, {"reuse": 0}, "reuse must be"),
        ({"x": [1]}, {"caliper": -1}, "caliper must be"),
        ({"x": [1]}, {"by": "g"}, "no column 'g'"),
        ({"x": [1], "y": [None]}, {"target": "y"}, "'y' of donors is empty"),
        ({"x": [1]}, {"target": "y"}, "no column 'y'"),
        ({"x": [1]}, {"target": ["x"]}, "target must name"),
        ({"x": [1]}, {"groups": ["x"]}, "groups must map"),
        ({"x": ["a"]}, {}, "Column 'x' of donors"),
    ],
)
def test_bad_input(donors, options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.match({"x": [1]}, donors, **options)


@pytest.mark.filterwarnings("default::gowerkit.GowerWarning")
def test_the_command(command):
    Path("cases.csv").write_text("id,age,ill,cost\nA,30,yes,1\nB,32,yes,2\nC,90,yes,3\n")
    Path("pool.csv").write_text(
        "id,age,ill,cost,zip\nx,31,no,7,007\ny,20,no,8,010\nz,10,no,9,011\n"
    )
    line = "match cases.csv pool.csv --id id --ignore cost --caliper 0.13 --balance balance.csv"
    output, notes = command(line)
    assert output.splitlines() == [
        "id,age,ill,cost,donor,donor_distance,donor_ill,donor_cost,zip",
        "A,30,yes,1,y,0.125,no,8,010",
        "B,32,yes,2,x,0.0125,no,7,007",
        "C,90,yes,3,,,,,",
    ]
    assert "Left out 'ill', which is True in every" in notes and "beyond --caliper 0.13" in notes
    assert pl.read_csv("balance.csv")["matched"].to_list() == [25.5]
    assert len(command("match cases.csv pool.csv --id id -k 2 --reuse any")[0].splitlines()) == 7
    assert "no column is shared" in command("match cases.csv penguins.csv", 1)[1]


def test_the_command_learns_weights_for_a_column_of_the_donors(command, penguins):
    penguins[::2].drop(columns="species").to_csv("unknown.csv", index=False)
    penguins[1::2].to_csv("known.csv", index=False)
    command("match unknown.csv known.csv --target species --reuse any -o fused.csv")
    assert (pl.read_csv("fused.csv")["species"].to_numpy() == penguins["species"][::2]).mean() > 0.9


def test_tables_that_are_coded_otherwise_are_not_matched_in_silence(penguins):
    recipients, donors = penguins[::2], penguins[1::2]
    with pytest.raises(gk.GowerError, match="'sex' and the donors 'SEX'"):
        gk.match(recipients, donors.rename(columns={"sex": "SEX"}))
    with pytest.raises(
        gk.GowerError, match=r"'island' has 'Torgersen', .* only among the recipients"
    ):
        gk.match(recipients, donors.assign(island=donors.island.str.upper()))
    with pytest.warns(gk.GowerWarning, match="'Dream' only among the recipients, and 'Drøm'"):
        gk.match(recipients, donors.replace("Dream", "Drøm"))


@pytest.mark.filterwarnings("default::gowerkit.GowerWarning")
def test_the_command_gives_no_donor_that_lacks_the_target(command, penguins):
    penguins[::5].drop(columns="sex").to_csv("unknown.csv", index=False)
    penguins.assign(sex=penguins.sex[::3], tag=penguins.index + 500).to_csv(
        "known.csv", index=False
    )
    notes = command("match unknown.csv known.csv --target sex --donor-id tag -o fused.csv")[1]
    fused = pl.read_csv("fused.csv")
    assert fused["sex"].to_list() == penguins.sex[fused["donor"].to_numpy() - 500].tolist()
    assert not fused["sex"].has_nulls() and "donors without 'sex'" in notes
    assert "'sex' is empty in the donors" in command("match unknown.csv known.csv")[1]
    penguins.assign(sex=penguins.sex[::3]).to_csv("from_r.csv", index=False, na_rep="NA")
    assert "'sex' is empty in the donors" in command("match unknown.csv from_r.csv")[1]
    penguins.assign(year=1).to_csv("early.csv", index=False)
    assert "No pair" in command("match early.csv penguins.csv --by year", 1)[1]


@allow_undefined
def test_tied_recipients_have_equal_chances():
    served = [gk.match({"x": [4] + [6] * 9}, {"x": [5]}, seed=s).indices[0, 0] for s in range(150)]
    assert served.count(0) == pytest.approx(15, abs=9)
