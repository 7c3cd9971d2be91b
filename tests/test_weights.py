"""Given, grouped and learnt weights, and what `describe` and `explain` show."""

import numpy as np
import pytest
import reference
from helpers import allow_undefined, assert_close
from scipy.optimize import nnls
from scipy.spatial.distance import squareform
from tables import SORTS, random_case

import gowerkit as gk
from gowerkit.metric import correlation
from gowerkit.metric.non_negative import NonNegative


def pairwise_partials(table, columns):
    squares = (reference.partials(table, table, table, *column) for column in columns.items())
    return np.array([squareform(square, checks=False) for square in squares])


def correlations(table, columns, metric):
    total = gk.condensed(table, metric=metric)
    partials = pairwise_partials(table, columns)
    return np.array([np.corrcoef(p[p == p], total[p == p])[0, 1] for p in partials])


def weights_of(metric):
    return np.array(list(metric.weights.values()))


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_balanced_weights_equalise_mean_contributions(gaps):
    table, options = random_case(60, [sort for sort in SORTS if sort != "constant"], gaps)
    metric = gk.fit(table, weights="balanced", **options)
    parts = weights_of(metric) * np.nanmean(pairwise_partials(table, options["columns"]), axis=1)
    equal = np.full(len(parts), 1 / len(parts))
    assert_close(parts / parts.sum(), equal)
    assert_close(metric.describe()["share"], equal)


@pytest.mark.parametrize("weights", ["balanced", "correlation"])
def test_constant_and_empty_columns_get_no_weight(weights):
    table = {"a": [1, 2, 5, 9], "same": [1] * 4, "none": [None] * 4}
    assert dict(gk.fit(table, weights=weights).weights) == {"a": 1, "same": 0, "none": 0}
    assert_close(gk.condensed({"a": [1, 1, 1]}, weights=weights), [0, 0, 0])
    assert_close(gk.matrix({"a": [1]}, weights=weights), [[0]])


def test_the_published_correlation_weights():
    table = {"a": [4.5, 6, 2.3, 5.4, 1.2, 8.5, 2.1, 6.5], "b": [1, 1, 1, 0, 0, 1, 0, 1]}
    assert_close(weights_of(gk.fit(table, weights="correlation")), [0.6611248, 0.3388752], 1e-7)


@allow_undefined
@pytest.mark.parametrize("gaps", [0, [0, 0.1, 0.4]])
def test_correlation_weights_equalise_correlations(gaps):
    sorts = ["floats", "few", "log", "hours", "podani", "shares"] + ["tags", "asymmetric"] * bool(
        gaps
    )
    table, options = random_case(70, sorts, gaps)
    metric = gk.fit(table, weights="correlation", **options)
    assert np.ptp(correlations(table, options["columns"], metric)) < 1e-6


def test_a_variable_that_would_need_a_negative_weight_is_dropped(penguins):
    table = penguins.dropna().iloc[::3].to_dict("list")
    with pytest.warns(gk.GowerWarning, match="drops 'species'"):
        metric = gk.fit(table, weights="correlation")
    found, kept = correlations(table, metric.columns, metric), weights_of(metric) > 0
    assert weights_of(metric).min() == 0
    assert np.ptp(found[kept]) < 1e-6
    assert found[~kept].min() > found[kept].max()
    assert "'species' is dropped" in str(metric.describe())


def test_correlation_weights_from_a_sample_are_repeatable_and_near():
    random = np.random.default_rng(0)
    table = {"uniform": random.random(50_000), "coin": random.random(50_000) < 0.5}
    metric = gk.fit(table, weights="correlation")
    assert metric == gk.fit(table, weights="correlation", threads=1)
    inverse_deviations = np.array([18**0.5, 2])
    assert_close(weights_of(metric), inverse_deviations / inverse_deviations.sum(), 0.003)


@pytest.mark.parametrize("weights", [None, "balanced", "correlation"])
def test_a_group_of_copies_counts_as_one(weights):
    table, _ = random_case(30, ["floats", "few", "log"])
    copied = table | {"copy": table["floats0"], "again": table["floats0"]}
    found = gk.matrix(copied, weights=weights, groups={"all": ["floats0", "copy", "again"]})
    assert_close(found, gk.matrix(table, weights=weights))


def test_a_group_shares_out_its_weight():
    table = {"a": [0, 1], "b": [0, 1], "c": [0, 1]}
    metric = gk.fit(table, weights={"g": 2, "a": 3}, groups={"g": ["a", "b"]})
    assert dict(metric.weights) == {"a": 1.5, "b": 0.5, "c": 1}
    assert metric.describe()["group"] == ["g", "g", None]


def test_a_sequence_of_weights_may_skip_ignored_columns():
    for weights in [2, 3], np.array([2, 9, 3]):
        metric = gk.fit({"a": [0], "b": [0], "c": [0]}, {"b": "ignore"}, weights)
        assert dict(metric.weights) == {"a": 2, "c": 3}


def test_describe_points_out_what_spoils_an_analysis():
    random = np.random.default_rng(0)
    table = {
        "fine": random.normal(size=500),
        "code": [f"C{row}" for row in range(500)],
        "row": np.arange(500),
        "same": ["x"] * 500,
        "none": [None] * 500,
        "wild": [*random.random(499), 1000],
        "typed": ["Yes", "yes"] * 250,
        "rare": [0] * 450 + [5] * 50,
    }
    with pytest.warns(gk.GowerWarning, match="identifier"):
        metric = gk.fit(table, {"rare": gk.Numeric("iqr")})
    rows = {row["column"]: row for row in metric.describe()}
    assert rows["fine"]["note"] == ""
    words = {"code": "identifier", "row": "identifier", "same": "constant", "none": "no values"}
    for name, word in (words | {"wild": "outliers", "typed": "'Yes' and 'yes'"}).items():
        assert word in rows[name]["note"]
    assert rows["none"]["missing"] == 500
    assert rows["rare"]["scale"] == "range 5 (IQR is 0)"


def test_reports_convert_to_frames_and_escape_html():
    table = {"<b>": ["<script>", "x"], "n": [1.5, 2], "t": [["a"], []]}
    metric = gk.fit(table)
    explanation = metric.explain(*({k: v[row] for k, v in table.items()} for row in (0, 1)))
    assert explanation.to_pandas()["a"].tolist() == ["<script>", 1.5, ["a"]]
    for report in explanation, metric.describe():
        assert report.to_polars()["column"].to_list() == list(table)
        assert "<b>" in str(report)
        assert "<b>" not in report._repr_html_()
        assert "<script>" not in report._repr_html_()


@pytest.mark.parametrize("seed", range(6))
def test_non_negative_solutions_are_scipy_s(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(size=(40, 3)) ** 2 @ random.random((3, 60)) + random.normal(
        size=(40, 60)
    )
    matrix = np.corrcoef(scores) + 1e-10 * np.eye(40)
    solver, root = NonNegative(matrix), np.linalg.cholesky(matrix)
    for targets in 0.5 + random.random((3, 40)):
        expected = nnls(root.T, np.linalg.solve(root, targets))[0]
        assert 0 in expected
        np.testing.assert_allclose(solver.solve(targets), expected, atol=1e-8)


def test_correlation_weights_in_single_precision(penguins, monkeypatch):
    expected = gk.fit(penguins[:150], weights="correlation").weights
    monkeypatch.setattr(correlation, "_MOST_CELLS", 1)
    assert gk.fit(penguins[:150], weights="correlation").weights == pytest.approx(
        expected, abs=1e-4
    )
