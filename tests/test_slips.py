"""Mistakes that a newcomer makes get a message that names the remedy."""

import io

import numpy as np
import pandas as pd
import pytest

import gowerkit as gk

HOMES = pd.DataFrame(
    {
        "beds": [1, 2, 3, 4, 3, None],
        "sqft": [500, 800, 1200, 3000, 2900, 700],
        "type": ["flat", "flat", "house", "house", None, "barn"],
        "built<2000": list("yynnyn"),
        "sold": pd.to_datetime([f"2024-0{month}-01 18:00" for month in range(1, 7)]),
    }
)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gk.nearest(HOMES, {"beds": 3, "sqfeet": 9}, partial=True), "Did you mean 'sqft'"),
        (lambda: gk.cluster(HOMES, weights="sqft"), "row_weights"),
        (lambda: gk.cluster(HOMES, weights=HOMES["sqft"]), "row_weights"),
        (lambda: gk.cluster(HOMES, weights=np.ones(6)), "row_weights"),
        (lambda: gk.duplicates(HOMES["type"]), "to_frame"),
    ],
)
def test_errors(call, message):
    with pytest.raises(gk.GowerError, match=message):
        call()


def test_a_partial_query_with_an_unknown_column():
    with pytest.warns(gk.GowerNote, match="'area', which the table lacks"):
        assert gk.nearest(HOMES, {"beds": 4, "area": 9}, 1, partial=True).indices == 3


def test_a_radius_in_kilometres():
    with pytest.warns(gk.GowerWarning, match="divide"):
        gk.Index(HOMES).within(30)


def test_log_is_a_word_for_a_kind():
    assert gk.fit(HOMES, {"sqft": "log"}) == gk.fit(HOMES, {"sqft": gk.Numeric(log=True)})


def test_unusual_rows_show_their_index_labels():
    table = pd.DataFrame({"age": [31, 35, 38, 40, 44, 47, 52, 58, 999]})
    assert "label" not in gk.outliers(table).cells().to_dict()
    found = gk.outliers(table.set_axis(range(1, 10)))
    for listed in found.cells(), found.top(1):
        assert (listed["row"], listed["label"]) == ([8], [9]) and "label" in str(listed)


def test_a_matching_prints_as_a_sentence():
    found = gk.match({"age": [30, 40]}, {"age": [31, 42, 50]})
    assert str(found) == "Made 2 pairs with 2 donors; mean distance 0.0750, greatest 0.1000."


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        (["beds>=3"], {2, 3, 4}),
        (["beds < 3", "sqft>500"], {1}),
        (["type!=FLAT,barn"], {2, 3}),
        (["sold<=2024-02-01"], {0, 1}),
        (["built<2000=y"], {0, 1, 4}),
    ],
)
def test_the_command_filters_by_order(command, conditions, rows):
    HOMES.to_csv("homes.csv", index=False)
    flags = [word for condition in conditions for word in ("--where", condition)]
    found = pd.read_csv(io.StringIO(command(["neighbors", "homes.csv", *flags])[0]))
    assert set(found["neighbor"]) == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [("beds", "give a condition"), ("type<b", "have an order"), ("sold>May", "not a date")],
)
def test_a_condition_that_cannot_be_read(command, condition, message):
    HOMES.to_csv("homes.csv", index=False)
    assert message in command(["neighbors", "homes.csv", "--where", condition], 1)[1]


def test_terms_may_have_commas_between_them(command, penguins):
    penguins.dropna().to_csv("birds.csv", index=False)
    line = "test birds.csv --permutations 9 --terms "
    assert command(line + "species,sex")[0] == command(line + "species sex")[0]
