"""The operator and silhouettes, by sweeps and by tiles, against the matrix."""

import numpy as np
import pandas as pd
import pytest
from helpers import allow_undefined, assert_close, assert_same
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_samples
from tables import SORTS, cases, random_case

import gowerkit as gk
from gowerkit.sums import columnwise, products


def force_sweeps(patch, patterns):
    """Make sweeping look free, for at most so many patterns."""
    patch.setattr(products, "_SORTING_COST", 0)
    patch.setattr(columnwise, "ROW_COST", 0)
    patch.setattr(columnwise, "_PATTERN_COST", 0)
    patch.setattr(columnwise, "_MOST_PATTERNS", patterns)
    patch.setattr(columnwise, "_GROUP_COST", 0)


@pytest.mark.kernels
@given(cases(), st.sampled_from([0, 1, 3, 1000]), st.sampled_from([1, 3, 11]), st.booleans())
def test_the_operator_is_the_matrix(case, patterns, count, fitted_on_a_part):
    options = case.options | {"undefined": 0.7}
    if fitted_on_a_part:  # so that values lie beyond the ranges
        options = {"metric": gk.fit(case.take(range(min(case.rows, 5))), **options)}
    vectors = np.random.default_rng(0).normal(size=(case.rows, count))
    with pytest.MonkeyPatch.context() as patch:
        if patterns:
            force_sweeps(patch, patterns)
        found = gk.operator(case.table, **options) @ vectors
    assert_close(found, gk.matrix(case.table, **options) @ vectors)


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("missing", ["skip", "average", "distinct"])
def test_every_kind_on_a_table_large_enough_to_sweep(sort, missing):
    case = random_case(1500, ["floats", "few", sort], [0, 0.01, 0.2], missing=missing)
    vectors = np.random.default_rng(0).normal(size=(1500, 5))
    found = gk.operator(case.table, **case.options) @ vectors
    assert_close(found, gk.matrix(case.table, **case.options) @ vectors, 1e-11)


@pytest.mark.parametrize(("gaps", "missing"), [([0, 0.2, 0.1], "skip"), (0.2, "average")])
def test_large_tables_need_no_pairs_and_threads_change_no_bit(monkeypatch, gaps, missing):
    sorts = ["floats", "given", "few", "hours", "podani"]
    table = random_case(30_000, sorts, gaps, missing=missing)
    vector = np.random.default_rng(0).normal(size=30_000)
    monkeypatch.setattr(products, "tile_product", None)
    found = [gk.operator(table.table, **table.options, threads=n) @ vector for n in (1, 3)]
    assert_same(*found)
    metric = gk.fit(table.table, **table.options)
    top = next(gk.blocks(table.table, rows=9, metric=metric))
    assert_close(found[0][:9], top @ vector, 1e-10)


def test_the_operator_is_a_linear_operator_of_its_own():
    array = np.random.default_rng(0).random((3, 40)).T
    matrix, operator, vector = gk.matrix(array), gk.operator(array), np.arange(40) * (1 + 2j)
    array[:] = 0
    assert_close(operator.T @ vector, matrix @ vector)
    assert_close(np.arange(40) @ operator, np.arange(40) @ matrix)


@allow_undefined
@given(cases())
def test_undefined_pairs_are_refused_exactly_when_there_are_some(case):
    matrix = gk.matrix(case.table, **case.options)
    try:
        gk.operator(case.table, **case.options)
    except gk.GowerError as error:
        a, b = (int(word.strip(".")) for word in str(error).split("rows ")[1].split()[0:3:2])
        assert np.isnan(matrix[a, b])
        assert "undefined=" in str(error)
    else:
        assert not np.isnan(matrix).any()


@pytest.mark.parametrize(
    ("rows", "clusters"), [(30, 2), (30, 25), (2500, 5), (2500, 20), (900, 400)]
)
def test_silhouettes_agree_with_scikit_learn(rows, clusters):
    case = random_case(rows, ["floats", "few", "asymmetric", "ranks"], [0, 0.1], missing="average")
    labels = np.random.default_rng(0).integers(clusters, size=rows) + 1
    expected = silhouette_samples(
        gk.matrix(case.table, **case.options), labels, metric="precomputed"
    )
    assert_close(gk.silhouette(case.table, labels, **case.options), expected)


def test_silhouettes_of_a_long_table_are_those_of_its_counted_rows():
    random = np.random.default_rng(0)
    kinds, labels, copies = random.random((300, 2)), np.arange(300) % 11, np.arange(140_000) % 300
    expected = gk.silhouette(kinds, labels, row_weights=np.bincount(copies))
    assert_close(gk.silhouette(kinds[copies], labels[copies], threads=3), expected[copies], 1e-10)


def test_labels_may_be_of_any_type(penguins):
    expected = gk.silhouette(penguins, penguins["species"].factorize()[0])
    unused = pd.Categorical(penguins["species"], ["Emperor", "Gentoo", "Adelie", "Chinstrap"])
    for labels in penguins["species"], list(penguins["species"]), unused:
        assert_close(gk.silhouette(penguins, labels), expected)


def test_equal_rows_in_different_clusters_score_0():
    table = {"x": np.repeat([0.1, 0.7], 3000), "y": np.repeat([0.3, 0.2], 3000)}
    assert_same(gk.silhouette(table, np.arange(6000) // 1500), np.zeros(6000))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 1, 1], "same label"),
        ([1, 2], "2 labels for 3 rows"),
        ([1, None, 2], "Row 1 has no label"),
        ("abc", "no column 'abc'"),
        ([[1], [2], [3]], "one label a row"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.silhouette({"x": [1, 2, 3]}, labels)
