"""A search with `where=` equals a stable sort of the allowed columns of the matrix."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import allow_undefined, assert_same, searched_matrix
from tables import random_case
from test_neighbors import assert_nearest, assert_within

import gowerkit as gk
from gowerkit.neighbors import filters, inverted_index

pytestmark = allow_undefined

ROWS = 1000
# The costs that make a filter keep to each of its ways.
WAYS = {
    "chosen": {},
    "looking up": {"_RULING_OUT": 1e12, "_GATHERING": 1e18},
    "ruling out": {"_RULING_OUT": 0, "_GATHERING": 1e12},
    "giving up": {"_LEAST_WORK": 0, "_SETTING_OUT": 0, "_GATHERING": 1, "_RULING_OUT": 0.05},
    "scanning": {"_LEAST_WORK": 1e12, "_MOST_PAIRS_SCANNED": 1e12},
    "gathering": {"_LEAST_WORK": 1e12, "_MOST_PAIRS_SCANNED": 0},
}


def masks(values):
    chance, values = np.random.default_rng(0).random(ROWS), np.array(values, float)
    return chance < 0.6, chance < 0.1, values > 65, np.arange(ROWS) == 7, chance < 0, chance < 1


@pytest.mark.kernels
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("sorts", "missing", "by"),
    [
        (["floats", "ties", "few"], "average", "few2"),
        (["floats", "most", "near_places"], "skip", None),
    ],
)
def test_each_way_is_exact(way, sorts, missing, by, monkeypatch):
    for name, value in WAYS[way].items():
        monkeypatch.setattr(filters, name, value)
    monkeypatch.setattr(inverted_index, "_FEWEST_ROWS", 0)
    case = random_case(ROWS + 90, sorts, 0.1, missing=missing)
    table = case.take(range(ROWS))
    index = gk.Index(table, by=by, **case.options)
    assert bool(index._searcher._inverted) == ("most" in sorts)
    for queries in case.take([ROWS]), case.take(range(ROWS, case.rows)), None:
        whole, is_own = searched_matrix(queries, table, index.metric), queries is None
        if by:
            whole[np.array((queries or table)[by])[:, None] != np.array(table[by])] = np.nan
        for mask in masks(table["floats0"])[1:3] if is_own else masks(table["floats0"]):
            distances = np.where(mask, whole, np.nan)
            assert_nearest(index.nearest(queries, 3, where=mask), distances, is_own)
            if not is_own or way in ("chosen", "looking up"):
                assert_within(index.within(0.1, queries, where=mask), distances, 0.1, is_own)
            if way == "chosen":
                found = gk.nearest(table, queries, 3, by=by, where=mask, metric=index.metric)
                assert_nearest(found, distances, is_own)


def test_a_row_leaves_out_itself_and_not_its_copies():
    found = gk.nearest({"x": [0, 0, 0, 0, 5]}, k=2, where=[False, True, True, True, True])
    assert found.indices.tolist() == [[1, 2], [2, 3], [1, 3], [1, 2], [1, 2]]


def test_threads_with_their_own_masks():
    table = random_case(ROWS, ["floats", "floats"]).table
    index, record = gk.Index(table), {"floats0": 50, "floats1": 50}
    order = index.nearest(record, ROWS).indices[0]
    asked = masks(table["floats0"])[:3] * 40
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda mask: index.nearest(record, where=mask), asked))
    for each, mask in zip(found, asked, strict=True):
        assert_same(each.indices[0], order[mask[order]][:5])


def test_a_mask_may_be_changed_in_place_and_is_not_pickled():
    index, mask = gk.Index({"x": [0, 1, 2]}), np.array([False, True, True])
    before = len(pickle.dumps(index))
    assert index.nearest({"x": 0}, 1, where=mask).indices == 1
    mask[1] = False
    assert index.nearest({"x": 0}, 1, where=mask).indices == 2
    assert pickle.loads(pickle.dumps(index))._filter is None
    assert len(pickle.dumps(index)) < before + 500


@pytest.mark.parametrize(
    "make",
    [
        list,
        np.array,
        pd.Series,
        pl.Series,
        lambda x: pd.Series(x, dtype="boolean"),
        lambda x: np.array(x, object),
    ],
)
def test_types_of_mask(make):
    index = gk.Index(pd.DataFrame({"x": [0, 1, 2]}))
    assert index.nearest({"x": 0}, 2, where=make([False, False, True])).indices.tolist() == [
        [2, -1]
    ]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        ([True, False], "2 values for the table's 3 rows"),
        ([0, 2], "holds integers"),
        (np.array([1, 0, 1]), "holds integers"),
        ([True, None, False], "missing in row 1"),
        (pd.Series([True, True, None], dtype="boolean"), "missing in row 2"),
        (pl.Series([None, True, True]), "missing in row 0"),
        (np.ma.array([True] * 3, mask=[0, 1, 0]), "missing in row 1"),
        ([0.5, 1.0, 0.0], "True or False, not 0.5"),
        (["yes", "no", "no"], "True or False, not 'yes'"),
        ("x", "must be a sequence"),
        (np.ones((3, 1), bool), "must be a sequence"),
    ],
)
def test_bad_masks(mask, message):
    with pytest.raises(gk.GowerError, match=message) as caught:
        gk.nearest({"x": [0, 1, 2]}, k=1, where=mask)
    assert caught.value.option == "where"


def test_a_series_in_another_order_gets_a_warning():
    table = pd.DataFrame({"x": [0, 1, 2]}, index=list("abc"))
    with pytest.warns(gk.GowerWarning, match=r"where\.loc\[table\.index\]"):
        gk.Index(table).within(1, where=(table["x"] > 0)[::-1])
    found = gk.nearest(table, k=1, where=table["x"] > 1).to_pandas()
    assert found["neighbor"].tolist() == ["c", "c"]
