"""Row weights: against repeated rows, against R, and in surveys whose population is known."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import allow_undefined, assert_close, assert_same
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SORTS, random_case

import gowerkit as gk
from gowerkit import dask as gkd
from gowerkit import sklearn as gks
from gowerkit.analysis.row_weights import read_row_weights
from gowerkit.page.findings import examine
from gowerkit.table import read_table

R = json.loads((Path(__file__).parent / "r" / "row_weights.json").read_text())
METHODS = ["latent", "kmedoids", "ward", "average", "complete", "hdbscan"]
TABLE = pd.DataFrame({"x": [1.0, 2.0, 4.0], "w": [2, 0, 5]})


@pytest.mark.parametrize("weights", ["w", [2, 0, 5], TABLE["w"], np.array([2.0, 0, 5])])
def test_weights_are_a_name_or_a_number_a_row(weights):
    assert read_row_weights(read_table(TABLE), weights).tolist() == [2, 0, 5]


@pytest.mark.parametrize("bad", [-1, None, np.nan, np.inf, "many"])
def test_a_bad_weight_names_its_row(bad):
    for weights in "w", [1, bad, 1]:
        with pytest.raises(gk.GowerError, match=r"row 1: .*weight") as caught:
            read_row_weights(read_table({"x": [1, 2, 3], "w": [1, bad, 1]}), weights)
        assert caught.value.row == 1


@pytest.mark.parametrize(
    ("weights", "message"),
    [([0, 0, 0], "zero for every row"), ([1, 2], "2 values for 3 rows"), (1.5, "one number a row")],
)
def test_weights_of_the_wrong_shape_are_refused(weights, message):
    with pytest.raises(gk.GowerError, match=message):
        read_row_weights(read_table(TABLE), weights)


def test_results_are_those_of_r():
    table, weight, count = R["table"], R["weight"], R["count"]
    assert_close(gk.linkage(table, "average", row_weights=weight)[:, 2], R["average"])
    assert_close(gk.linkage(table, "ward", row_weights=count)[:, 2] ** 2, R["ward"], 1e-10)
    assert_close(gk.silhouette(table, R["labels"], row_weights=count), R["silhouettes"])
    assert sorted(gk.kmedoids(table, 3, row_weights=count).medoids + 1) == sorted(R["medoids"])
    found = gk.cluster(table, 2, method="average", row_weights=weight)
    assert (found.labels + 1).tolist() == R["labels"]
    assert_close(found.sizes, R["totals"], 1e-9)
    lines = {(row["column"], row["measure"]): row for row in found.summary(table)}
    for name, line in ("wage", "median"), ("age", "median"), ("shop", None):
        row = lines[(name, line) if line else ("job", name)]
        assert_close([row["all"], row["cluster 0"], row["cluster 1"]], R[name])


@st.composite
def weighted_cases(draw, most):
    """A table, its metric, whole weights, and each row's position once for each of its copies."""
    sorts = ["floats", *draw(st.lists(st.sampled_from(sorted(SORTS)), max_size=3))]
    seed, gaps = draw(st.integers(0, 999)), draw(st.sampled_from([0, 0.1]))
    case = random_case(30, sorts, [0, gaps, gaps, gaps], seed, missing="average")
    weights = np.random.default_rng(seed).integers(draw(st.integers(0, 1)), most + 1, 30)
    return case, gk.fit(case.table, **case.options), weights, np.arange(30).repeat(weights)


def lines_of(summary):
    return {
        (row["column"], row["measure"]): [v for k, v in row.items() if k.startswith(("all", "clu"))]
        for row in summary
    }


@allow_undefined
@settings(max_examples=18)
@given(weighted_cases(3), st.sampled_from(METHODS))
def test_small_whole_weights_give_the_clusters_of_repeated_rows(drawn, method):
    case, metric, weights, copies = drawn
    job = {"k": None if method == "hdbscan" else range(2, 4), "method": method, "metric": metric}
    found = gk.cluster(case.table, row_weights=weights, **job)
    repeated = gk.cluster(case.take(copies), **job)
    assert_same(found.labels[copies], repeated.labels)
    assert_close(found.sizes, repeated.sizes)
    assert (found.scores, found.traits) == (repeated.scores, repeated.traits)
    assert (found.centers, found.loss) == (repeated.centers, pytest.approx(repeated.loss))
    assert_same(found.labels[weights == 0], found.predict(case.table)[weights == 0])


@allow_undefined
@settings(max_examples=15)
@given(weighted_cases(20), st.sampled_from(["ward", "average", "complete", "single"]))
def test_large_whole_weights_give_the_estimates_of_repeated_rows(drawn, method):
    case, metric, weights, copies = drawn
    labels, repeated = np.arange(30) % 3, case.take(copies)
    found = gk.silhouette(case.table, labels, row_weights=weights, metric=metric)
    assert_close(found[copies], gk.silhouette(repeated, labels[copies], metric=metric), 1e-10)
    # An averaged gap parts a row from its own copies, which then have merges of their own.
    to_copies = gk.paired(case.table, case.take(np.arange(30)), metric=metric)
    kept = np.flatnonzero(weights * (to_copies == 0))
    merges = gk.linkage(case.take(kept), method, row_weights=weights[kept], metric=metric)
    expected = gk.linkage(case.take(kept.repeat(weights[kept])), method, metric=metric)
    assert_close(merges[-3:, 2], expected[-3:, 2], 1e-10)
    clusters = gk.cluster(case.table, 2, method="ward", metric=metric)
    weighted = lines_of(clusters.summary(case.table, row_weights=weights))
    plain = lines_of(clusters.summary(repeated))
    assert weighted.pop(("(rows)", "weight")) == plain["(rows)", "count"]
    assert ("floats0", "median") in weighted
    for line in weighted.keys() & plain.keys():
        if line[1] != "typical":
            assert weighted[line] == pytest.approx(plain[line], nan_ok=True)


@allow_undefined
@settings(max_examples=10)
@given(weighted_cases(4), st.sampled_from(["uniform", "distance"]))
def test_whole_weights_give_the_votes_of_repeated_rows(drawn, strength):
    case, metric, weights, copies = drawn
    y = np.arange(30) % 3
    for estimator, ask in (
        (gks.GowerKNeighborsRegressor, "predict"),
        (gks.GowerKNeighborsClassifier, "predict_proba"),
    ):
        weighted = estimator(5, weights=strength, metric=metric).fit(case.table, y, weights)
        repeated = estimator(5, weights=strength, metric=metric).fit(case.take(copies), y[copies])
        assert_close(getattr(weighted, ask)(case.table), getattr(repeated, ask)(case.table))


@pytest.mark.parametrize("k", [None, 3])
def test_whole_weights_give_the_donors_of_repeated_rows(k):
    table = pd.DataFrame(random_case(80, ["floats", "iqr", "few"], [0, 0.2, 0.2]).table)
    weights = np.random.default_rng(0).integers(1, 4, 80)
    copies, job = np.arange(80).repeat(weights), {"learn": False, "metric": gk.fit(table)}
    found = gk.impute(table, k, row_weights=weights, **job)
    pd.testing.assert_frame_equal(found.iloc[copies], gk.impute(table.iloc[copies], k, **job))


@pytest.mark.parametrize("method", ["latent", "kmedoids"])
def test_larger_whole_weights_are_copies_where_k_is_given(method):
    table, weights = survey(100).drop(columns="weight"), np.arange(100) % 20 + 1
    copies, job = np.arange(100).repeat(weights), {"method": method, "metric": gk.fit(table)}
    found = gk.cluster(table, 4, row_weights=weights, **job)
    assert_same(found.labels[copies], gk.cluster(table.iloc[copies], 4, **job).labels)


def test_larger_whole_weights_are_copies_where_a_dense_cluster_needs_many_rows():
    table, weights = survey(150).drop(columns="weight"), np.arange(150) % 10 + 1
    copies = np.arange(150).repeat(weights)
    found = gk.hdbscan(table, 30, row_weights=weights)
    assert_same(found.labels[copies], gk.hdbscan(table.iloc[copies], 30).labels)


@pytest.mark.parametrize("scale", [1000, 0.01])
def test_a_surveys_weights_in_a_simple_ratio_are_no_copies(scale):
    random = np.random.default_rng(0)
    table, y = pd.DataFrame(random.normal(size=(300, 3))), random.normal(size=300)
    gappy = table.mask(random.random(table.shape) < 0.1)
    simple = np.where(np.arange(300) % 3, 4.0, 1) * scale
    nearly = simple * np.where(np.arange(300) % 3, 1, 1 + 1e-5)
    assert (
        gk.hdbscan(table, row_weights=simple).k
        <= 5
        < gk.hdbscan(table, row_weights=simple / scale).k
    )
    for job in (
        lambda w: gk.cluster(table, range(2, 5), row_weights=w).probabilities,
        lambda w: gks.GowerKNeighborsRegressor().fit(table, y, w).predict(table + 0.3),
        lambda w: gk.impute(gappy, learn=False, row_weights=w),
    ):
        np.testing.assert_allclose(job(simple), job(nearly), atol=1e-3)


def test_even_weights_are_copies_as_they_stand_and_equal_ones_change_nothing():
    table, weights = survey(90).drop(columns="weight"), np.array([2, 2, 4] * 30)
    copies, metric = np.arange(90).repeat(weights), gk.fit(table)
    found = gk.hdbscan(table, row_weights=weights, metric=metric)
    assert_same(found.labels[copies], gk.hdbscan(table.iloc[copies], metric=metric).labels)
    for weight in 0.3, 2, 1500:
        found = gk.cluster(table, 4, row_weights=np.full(90, weight))
        assert_same(found.probabilities, gk.cluster(table, 4).probabilities)


def survey(rows, seed=0):
    """Graduates are 41% of the rows and 6% of the population, in which the mean wage is 603."""
    random = np.random.default_rng(seed)
    group = np.repeat([0, 1, 2], [round(0.33 * rows), round(0.26 * rows), rows])[:rows]
    shares = np.array([0.53, 0.41, 0.06])
    weights = (shares / np.bincount(group))[group] * random.uniform(0.8, 1.2, rows) * 1e7
    return pd.DataFrame(
        {
            "age": random.normal(np.array([30, 60, 45])[group], 4),
            "hours": random.normal(np.array([40, 20, 55])[group], 4),
            "job": np.array(["shop", "home", "office"])[group],
            "wage": random.normal(np.array([600, 534, 1100])[group], 60),
            "weight": weights,
        }
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_surveys_clusters_are_the_populations_at_any_scale(method, tmp_path):
    table, own = survey(400), {"min_cluster_size": 8} if method == "hdbscan" else {"k": 3}
    found = gk.cluster(table, method=method, row_weights="weight", **own)
    assert_close([row["share"] for row in found.profile()], [0.53, 0.41, 0.06], 0.02)
    assert found.metric.weights.get("weight", 0) == 0
    assert (found.predict(table) == found.labels).mean() > 0.98
    plain = table.drop(columns="weight")
    scaled = gk.cluster(plain, method=method, row_weights=table["weight"] / 2**40, **own)
    assert_same(scaled.labels, found.labels)
    assert lines_of(scaled.summary(plain))["wage", "median"][0] < 600
    found.save(tmp_path / "found.json")
    loaded = gk.load(tmp_path / "found.json")
    assert_same(loaded.sizes, found.sizes)
    assert str(loaded.summary(table)) == str(found.summary(table))
    assert_close(loaded.apply(table).sizes / 1e7, found.sizes / 1e7, 0.02)
    with pytest.warns(gk.GowerWarning, match="each of these rows counts once"):
        scaled.summary(plain[::-1])


@pytest.mark.parametrize("method", ["latent", "kmedoids", "hdbscan"])
def test_oversampling_a_band_of_a_continuum_makes_no_groups(method):
    random = np.random.default_rng(0)
    factor = random.normal(size=6000)
    chances = np.where(np.abs(factor) > 1.3, 0.5, 0.05)
    is_drawn = random.random(6000) < chances
    table = factor[is_drawn, None] + 0.4 * random.normal(size=(is_drawn.sum(), 4))
    weights = 1000 / chances[is_drawn]
    if method == "hdbscan":
        assert gk.hdbscan(table, 60).k == 2
        assert gk.hdbscan(table, 60, row_weights=weights).k == 0
        return
    for given_weights, finding in (None, "groups"), (weights, "continuum"):
        found = gk.cluster(table, 2, method=method, row_weights=given_weights)
        assert gk.assess(table, found, resamples=2).finding == finding


@pytest.mark.parametrize("how", [{}, {"draw": True}, {"learn": False, "draw": True}])
def test_fused_wages_average_the_populations(how):
    donors = survey(1500)[["wage", "weight"]]
    table = pd.concat([donors, pd.DataFrame({"weight": np.zeros(1000)})], ignore_index=True)
    table["height"] = np.random.default_rng(1).normal(size=2500)
    fused = gk.impute(table, inapplicable="fill", row_weights="weight", **how)
    assert fused["wage"][1500:].mean() == pytest.approx(603, abs=25)
    assert donors["wage"].mean() > 770
    assert_same(fused["weight"].to_numpy(), table["weight"].to_numpy())


def test_learnt_votes_and_pickles_follow_the_weights():
    table = survey(600).assign(height=np.random.default_rng(1).normal(size=600))
    rows, wages, weights = table[["height"]], table["wage"], table["weight"].to_numpy()
    regressor = gks.GowerKNeighborsRegressor(column_weights="supervised").fit(rows, wages, weights)
    assert regressor.predict(rows).mean() == pytest.approx(603, abs=15)
    gappy = rows.assign(wage=wages.mask(table.index % 5 == 0))
    imputer = gks.GowerImputer().fit(gappy, sample_weight=weights)
    filled = pickle.loads(pickle.dumps(imputer)).transform(gappy)
    assert filled["wage"][::5].mean() == pytest.approx(603, abs=15)


def test_the_commands_take_weights_or_refuse_them(command):
    table = survey(200)
    table.to_csv("s.csv", index=False)
    notes = command("cluster s.csv -k 3 --row-weights weight --save m.json -o c.csv")[1]
    found = gk.cluster(gk.read("s.csv"), 3, row_weights="weight")
    assert pd.read_csv("c.csv")["cluster"].tolist() == found.labels.tolist()
    share = f"{found.sizes[2] / found.sizes.sum():.1%} of the weight"
    assert share in notes
    assert share in command("cluster s.csv --model m.json -o d.csv")[1]
    command("report s.csv -k 3 --row-weights weight -o r.html")
    assert share in Path("r.html").read_text(encoding="utf-8")
    table.assign(wage=table["wage"].mask(table.index % 9 == 0)).to_csv("g.csv", index=False)
    command("impute g.csv --row-weights weight -o f.csv")
    filled = gk.impute(gk.read("g.csv"), row_weights="weight")
    assert_close(gk.read("f.csv")["wage"], filled["wage"], 1e-9)
    assert "takes no --row-weights" in command("outliers s.csv --row-weights weight", 1)[1]


def test_the_reports_map_follows_the_weights():
    table = survey(200)
    found = gk.cluster(table, 3, row_weights="weight")
    space = examine(read_table(table), found, [], found.metric).space
    expected = gk.pcoa(table, row_weights="weight", metric=found.metric)
    assert_close(space.coordinates, expected.coordinates, 1e-7)


def test_an_arff_files_weights_become_a_column(tmp_path):
    path = tmp_path / "t.arff"
    path.write_text("@relation t\n@attribute x numeric\n@data\n1,{5}\n2\n3,{0.5}\n")
    assert gk.read(path, row_weights="w")["w"].to_list() == [5, 1, 0.5]


@pytest.mark.parametrize("job", ["matrix", "nearest", "outliers", "Index", "fit", "duplicates"])
def test_a_job_that_cannot_take_weights_says_so(job):
    with pytest.raises(gk.GowerError, match="counts every row once"):
        getattr(gk, job)(survey(50), row_weights="weight")


def test_dask_and_the_transformer_say_so_too():
    for job in gkd.fit, gkd.cluster, gks.GowerKNeighborsTransformer().fit_transform:
        with pytest.raises(gk.GowerError, match=r"takes no sample_weight.* Except on Dask"):
            job(survey(50), sample_weight="weight")
