"""One kind of result for every method, and what the default method finds."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import allow_undefined, assert_close, assert_same, blank_rows
from hypothesis import given, settings
from sklearn.metrics import adjusted_rand_score
from tables import cases, random_case

import gowerkit as gk
from benchmarks import mixtures
from gowerkit.analysis.clustering.latent import em
from gowerkit.analysis.clustering.latent.sample import Sample
from gowerkit.analysis.clustering.method import Data
from gowerkit.metric.gower import definition_of
from gowerkit.metric.modes import valleys
from gowerkit.sklearn import GowerClustering
from gowerkit.table import read_table

METHODS = {name: {"k": 3} for name in ("latent", "kmedoids", "ward", "average", "complete")}
METHODS["hdbscan"] = {"min_cluster_size": 15}
every_method = pytest.mark.parametrize("method", METHODS)


def three_groups(rows=300, seed=0):
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    table = pd.DataFrame(random.normal(size=(rows, 3)) + 9 * np.eye(3)[group], columns=list("xyz"))
    return table.assign(kind=np.array(["a", "b", "c"])[group]), group


@every_method
def test_every_method_gives_a_whole_clustering(method, tmp_path):
    (table, group), (new, new_group) = three_groups(), three_groups(seed=1)
    table.loc[5], group[5] = None, -1
    found = gk.cluster(table, method=method, **METHODS[method])
    assert (found.method, found.k) == (method, 3)
    assert_same(found.labels, group)
    assert found.sizes.tolist() == np.bincount(group + 1)[1:].tolist()
    assert_same(found.labels[found.medoids], np.arange(3))
    assert found.probabilities[5] == 0 and found.probabilities[group >= 0].min() > 0
    assert "kind: b in 100% (all rows: 29%)" in found.profile()["traits"][1]
    assert gk.assess(table, found, resamples=5).finding == "groups"
    found.save(tmp_path / "m.json")
    for each in found, gk.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(found)):
        labels, distances = each.predict(new, return_distance=True)
        assert_same(labels, new_group)
        assert_close(
            distances, gk.paired(new, table.iloc[found.medoids[labels]], metric=each.metric)
        )
        assert_same(each.predict_proba(new).argmax(axis=1), new_group)
        assert_close(each.probabilities, found.probabilities, 0.002)
        assert str(each.summary(table)) == str(found.summary(table))
        assert str(each.profile()) == str(found.profile())
        with pytest.warns(gk.GowerWarning, match="nothing to compare.*: 5"):
            assert_same(each.predict(table), found.labels)


@every_method
def test_the_command_the_estimator_and_the_report_take_every_method(method, command):
    table, group = three_groups()
    table.to_csv("t.csv", index=False)
    table[group != 1].to_csv("later.csv", index=False)
    own = "--min-cluster-size 15" if method == "hdbscan" else "-k 3"
    assert "are real" in command(f"cluster t.csv --method {method} {own} --save m.json -o a.npy")[1]
    assert_same(np.load("a.npy"), group)
    notes = command("cluster later.csv --model m.json -o b.npy")[1]
    assert_same(np.load("b.npy"), group[group != 1])
    assert "Cluster 1: 0 rows, 0.0% (was 28.7%)" in notes
    k, size = METHODS[method].get("k"), METHODS[method].get("min_cluster_size")
    model = GowerClustering(k, method=method, min_cluster_size=size).fit(table)
    assert_same(model.predict(table), group)
    if method in ("latent", "hdbscan"):
        command(f"report t.csv --method {method} {own} -o r.html")
        assert "column by column" in Path("r.html").read_text()
        command("report later.csv --model m.json -o r.html")
        assert "(0.0%, was 28.7%)" in Path("r.html").read_text()


def rings(rows=500):
    random = np.random.default_rng(0)
    ring, angle = np.arange(rows) % 5 < 2, random.uniform(0, 2 * np.pi, rows)
    radius = np.where(ring, 1, 3) + random.normal(0, 0.05, rows)
    return pd.DataFrame({"x": radius * np.cos(angle), "y": radius * np.sin(angle)}), ring * 1


def test_hdbscan_assigns_new_rows_by_shape_and_density(tmp_path):
    table, ring = rings()
    found = gk.cluster(table, method="hdbscan", min_cluster_size=30, min_samples=8)
    assert_same(found.labels, gk.hdbscan(table, 30, 8).labels)
    assert_same(found.labels, ring)
    assert found.predict({"x": [3, 0, 0.7, 7], "y": [0, -1, 0.7, 7]}).tolist() == [0, 1, 1, -1]
    assert gk.assess(table, found, resamples=3).finding == "groups"
    gk.cluster(table, method="hdbscan", min_cluster_size=400).save(tmp_path / "m.json")
    nothing = gk.load(tmp_path / "m.json")
    assert (nothing.k, len(nothing.profile()), nothing.predict(table).max()) == (0, 0, -1)


def test_noise_is_no_cluster_in_a_silhouette(penguins):
    labels = gk.hdbscan(penguins, 30).labels
    metric, placed = gk.fit(penguins), labels >= 0
    widths = gk.silhouette(penguins, labels, metric=metric)
    assert not placed.all() and not widths[~placed].any()
    assert_close(widths[placed], gk.silhouette(penguins[placed], labels[placed], metric=metric))
    signs = np.where(penguins["island"] == "Dream", -1, 1)
    assert_same(gk.silhouette(penguins, signs), gk.silhouette(penguins, signs + 1))


def test_a_silhouette_takes_labels_as_permanova_does(penguins):
    rest = penguins.drop(columns="species")
    assert_same(gk.silhouette(penguins, "species"), gk.silhouette(rest, penguins["species"]))
    with pytest.warns(gk.GowerWarning, match="in another order"):
        gk.silhouette(rest, penguins["species"][::-1])


@pytest.mark.parametrize("method", ["latent", "kmedoids"])
@pytest.mark.parametrize(("factor", "rows"), [(100, 200), (100, 8), (0.01, 200)])
def test_predict_notices_other_units(method, factor, rows, tmp_path):
    table = three_groups(600)[0].assign(price=np.random.default_rng(0).lognormal(5, 1, 600))
    gk.cluster(table[:400], 3, method=method).save(tmp_path / "m.json")
    found, new = gk.load(tmp_path / "m.json"), table[400 : 400 + rows]
    found.predict(new)
    with pytest.warns(gk.GowerWarning, match="Check its unit") as said:
        found.predict(new.assign(price=new["price"] * factor))
    assert [each.message.column for each in said] == ["price"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "no clustering method"),
        ({"method": "hdbscan", "k": 3}, "finds the number of clusters itself"),
        ({"min_samples": 3}, "min_samples is only for method='hdbscan'"),
        ({"k": 345}, "only 344 rows"),
    ],
)
def test_options_that_do_not_fit(penguins, options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.cluster(penguins, **options)


@pytest.mark.parametrize("kind", mixtures.KINDS)
def test_the_default_beats_the_distance_alone(kind):
    scores = []
    for seed in range(100, 103):
        table, group = mixtures.mixture(kind, seed)
        found = (gk.cluster(table, group.max() + 1, method=m) for m in ("latent", "kmedoids"))
        scores.append([adjusted_rand_score(group, each.labels) for each in found])
    latent, kmedoids = np.mean(scores, axis=0)
    assert latent > max(0.3, kmedoids + 0.1)


def test_groups_are_found_across_a_difference_in_size():
    random = np.random.default_rng(0)
    group, size = random.integers(2, size=600), random.normal(size=(600, 1))
    table = size + 0.55 * (random.normal(size=(600, 8)) + np.outer(2 * group - 1, [1, -1] * 4))
    assert adjusted_rand_score(group, gk.cluster(table, 2).labels) > 0.8


@pytest.mark.parametrize("rows", [40, 600, 30_000])
@pytest.mark.parametrize("shape", ["three", "one column", "labels alone"])
def test_clear_groups_and_their_number(rows, shape):
    table, group = three_groups(rows)
    random = np.random.default_rng(1)
    if shape == "one column":
        table = pd.DataFrame({"x": 12 * group + random.normal(size=rows)})
    if shape == "labels alone":
        table = pd.DataFrame(
            {name: (group + at).astype(str) + "a" for at, name in enumerate("abcd")}
        )
    if rows > 100:
        table["noise"], table["coin"] = random.random(rows), random.choice(["h", "t"], rows)
    assert adjusted_rand_score(group, gk.cluster(table).labels) > 0.97


def test_probabilities_mean_what_they_say():
    table, group = mixtures.mixture("plain", 7, rows=6000)
    found = gk.cluster(table, group.max() + 1)
    is_right = pd.crosstab(found.labels, group).idxmax(axis=1).to_numpy()[found.labels] == group
    for rows in found.probabilities < 0.8, found.probabilities >= 0.8:
        assert is_right[rows].mean() == pytest.approx(found.probabilities[rows].mean(), abs=0.07)
    assert_close(found.predict_proba(table).sum(axis=1), np.ones(6000))
    assert_same(gk.cluster(table, found.k, threads=1).probabilities, found.probabilities)


def test_a_step_matches_the_formulas(penguins):
    data = Data.of(definition_of(gk.fit(penguins)), read_table(penguins))
    sample = Sample.of(data, 344)
    histograms = sample.search(344, 3, np.random.default_rng(0)).data
    labels = np.arange(344) % 3
    found = em.fit(histograms, em.from_labels(labels[None], 3), 1)
    logs = np.tile(np.log((np.bincount(labels) + 1) / 347), (344, 1))
    for at, codes in enumerate(sample.codes):
        bins = histograms.owners == at
        for cluster in range(3):
            counts = histograms.smoothed[labels == cluster][:, bins].sum(axis=0)
            shares = counts + (overall := histograms.overall[bins])
            ratios = np.log(shares / shares.sum() / overall)
            logs[codes >= 0, cluster] += sample.powers[at] * ratios[codes[codes >= 0]]
    assert_close(found.memberships[0].T, np.exp(logs) / np.exp(logs).sum(axis=1)[:, None], 1e-5)


def test_the_users_weights_choose_between_two_groupings():
    random = np.random.default_rng(0)
    first, second = random.integers(2, size=(2, 500))
    table = {f"a{at}": 4 * first + random.normal(size=500) for at in range(4)}
    table |= {f"b{at}": 4 * second + random.normal(size=500) for at in range(2)}
    plain = gk.cluster(table, 2)
    assert adjusted_rand_score(first, plain.labels) > 0.95
    for options in {"weights": {"b0": 1.0001}}, {"weights": "structure"}, {"weights": "balanced"}:
        assert_same(gk.cluster(table, 2, **options).labels, plain.labels)
    grouped = {"groups": {"a": ["a0", "a1", "a2", "a3"]}}
    for options in {"weights": {"b0": 5, "b1": 5}}, grouped:
        assert adjusted_rand_score(second, gk.cluster(table, 2, **options).labels) > 0.95


@allow_undefined
@settings(max_examples=40)
@given(cases(sizes=(2, 9, 70)))
def test_any_table_is_clustered_saved_and_assessed(tmp_path_factory, case):
    metric = gk.Index(case.table, **case.options | {"missing": "average"}).metric
    if (blank := blank_rows(case.table, metric)).all():
        return
    found, path = gk.cluster(case.table, 2, **case.options), tmp_path_factory.mktemp("m") / "m.json"
    found.save(path)
    assert_same(found.labels < 0, blank)
    assert_same(gk.load(path).predict(case.table), found.labels)
    assert sum(found.summary(case.table)[f"cluster {at}"][0] for at in range(found.k)) == sum(
        ~blank
    )
    if found.k == 2:
        assert gk.assess(case.table, found, resamples=2).verdict


@pytest.mark.parametrize("kind", ["tags", "hours", "shares", "levels", "dates"])
def test_every_kind_can_carry_the_groups(kind):
    random = np.random.default_rng(0)
    group = random.integers(2, size=400)
    table, columns = {"noise": random.random(400)}, {}
    for name in "abc":
        own = np.where(random.random(400) < 0.03, 1 - group, group)
        if kind == "tags":
            table[name] = [
                ["p", "q", "r", "s"][2 * each :][: random.integers(1, 3)] for each in own
            ]
        elif kind == "hours":
            table[name], columns[name] = random.normal(12 * own, 1.5) % 24, gk.Circular(24)
        elif kind == "shares":
            table[name + "1"], table[name + "2"] = (
                random.gamma(3 + 20 * own),
                random.gamma(23 - 20 * own),
            )
            columns[name] = gk.Shares([name + "1", name + "2"])
        elif kind == "levels":
            table[name] = pd.Categorical.from_codes(
                2 * own + random.integers(2, size=400), list("wxyz"), True
            )
        else:
            table[name] = np.datetime64("2020-01-01") + (200 * own + random.integers(150, size=400))
    assert (
        adjusted_rand_score(group, gk.cluster(pd.DataFrame(table), 2, columns=columns).labels) > 0.9
    )


def test_a_saved_latent_model_is_small_and_quotes_only_its_medoids(tmp_path):
    table = three_groups(2000)[0].assign(shop=[f"shop{at % 900}" for at in range(2000)])
    found = gk.cluster(table, 3, columns={"shop": "nominal"})
    found.save(tmp_path / "m.json")
    text = (tmp_path / "m.json").read_text()
    quoted = {row for row, x in table["x"].items() if repr(x)[:10] in text}
    assert quoted == set(found.medoids) and text.count('"shop') <= 3 + text.count('"shop"')
    assert len(json.dumps(json.loads(text)["model"])) < 10_000


@pytest.mark.parametrize("field", ["log_ratios", "log_priors", "features"])
def test_a_damaged_model_is_refused(field, penguins, tmp_path):
    gk.cluster(penguins, 3).save(path := tmp_path / "m.json")
    saved = json.loads(path.read_text())
    saved["model"][field].pop()
    path.write_text(json.dumps(saved))
    with pytest.raises(gk.GowerError, match="damaged"):
        gk.load(path)


def test_valleys_are_found_between_heaps_and_nowhere_else():
    random = np.random.default_rng(0)
    single = [
        draw
        for rows in [30, 200, 5000] * 15
        for draw in (
            random.normal(size=rows),
            random.random(rows),
            random.lognormal(size=rows),
            random.poisson(6, rows) * 1.0,
            random.normal(size=rows).clip(-0.5, 1),
            np.where(
                random.random(rows) < 0.5, *(random.normal(40, 9, rows) // n * n for n in (1, 5))
            ),
        )
    ]
    assert sum(len(valleys(np.sort(each))[0]) > 0 for each in single) <= 3
    three = random.normal(8 * random.choice(3, 1000, p=[0.6, 0.3, 0.1]))
    assert_close(valleys(np.sort(three))[0], [4, 12], 1.2)


def test_structure_weights_favour_columns_that_go_together():
    table = mixtures.mixture("repeated columns", 1)[0].assign(
        noise=np.random.default_rng(0).random(800)
    )
    metric = gk.fit(table, weights="structure")
    shares = metric.describe().to_pandas().set_index("column")["share"]
    assert (
        shares[["city", "country", "length", "weight", "noise"]].max()
        < shares["x0":"x3"].mean() / 2
    )
    assert gk.cluster(table, 3).metric.weights == pytest.approx(metric.weights, rel=0.02)
    assert_same(
        gk.nearest(table, weights="structure").indices, gk.nearest(table, metric=metric).indices
    )
    every_kind = random_case(80, gaps=0.1)
    weights = gk.fit(every_kind.table, every_kind.options["columns"], "structure").weights
    assert sum(weights.values()) == pytest.approx(1)


def customers(rows=900):
    random = np.random.default_rng(0)
    is_big = random.random(rows) < 0.25
    return pd.DataFrame(
        {
            "married": random.random(rows) < np.where(is_big, 0.75, 0.55),
            "kids": random.poisson(np.where(is_big, 0.1, 0.7)),
            "spending": random.lognormal(np.where(is_big, 7, 4.7), 0.4),
            "visits": random.poisson(np.where(is_big, 9, 5)),
            "churned": (random.random(rows) < np.where(is_big, 0.05, 0.3)) * 1,
            "customer_id": np.arange(rows),
        }
    )


def test_the_largest_effect_is_named_first_and_the_summary_is_a_groupby():
    table = customers()
    found = gk.cluster(table, 2, columns=dict.fromkeys(["churned", "customer_id"], "ignore"))
    assert [own[0] for own in found.profile()["columns"]] == ["spending"] * 2
    summary, groups = found.summary(table).to_pandas(), table.groupby(found.labels)
    assert summary["column"][1] == "spending" and "customer_id" not in set(summary["column"])
    lines = summary.drop_duplicates("column").set_index("column")
    for name, expected in ("spending", "median"), ("married", "mean"), ("churned", "mean"):
        assert_close(
            lines.loc[name, ["cluster 0", "cluster 1"]].astype(float), groups[name].agg(expected)
        )
    assert lines["compared"].to_dict()["churned"] is False
    first, second = (own.to_numpy() for _, own in groups["visits"])
    assert lines.loc["visits", "effect"] == pytest.approx(np.sign(second[:, None] - first).mean())
    assert str(found.summary(table[::-1])) == str(found.summary(table))
    assert found.summary(table[["churned"]])["cluster 1"][1] == lines.loc["churned", "cluster 1"]


@pytest.mark.parametrize("method", ["latent", "ward", "hdbscan"])
@pytest.mark.parametrize("fourth", ["number", "label"])
def test_siblings_get_different_descriptions(method, fourth):
    random = np.random.default_rng(0)
    group = random.choice(5, 1000, p=[0.3, 0.26, 0.24, 0.11, 0.09])
    table = {name: random.normal(20.0 * group.clip(max=3)) for name in "abc"}
    fourth_column = np.where(group == 3, 0, np.where(group == 4, 1, group % 2))
    table["d"] = random.normal(30.0 * fourth_column) if fourth == "number" else fourth_column > 0
    own = {"min_cluster_size": 40} if method == "hdbscan" else {"k": 5}
    found = gk.cluster(table, method=method, weights={"d": 2}, **own)
    assert adjusted_rand_score(group, found.labels) > 0.95
    first, second = ([t for t in found.profile()["traits"][at] if t[0] == "d"] for at in (3, 4))
    assert first and second and first != second


def finding(table, k=None):
    return gk.assess(table, gk.cluster(table, k), resamples=1)


@pytest.mark.parametrize("kind", mixtures.CONTINUA)
def test_columns_that_only_go_together_are_a_continuum(kind):
    assessed = finding(mixtures.continuum(kind, 100, 500), 2)
    assert assessed.finding == "continuum" and "no evidence" in assessed.verdict


def test_unrelated_columns_are_no_evidence_of_anything():
    assessed = finding(mixtures.unrelated(100, 500))
    assert assessed.finding == "none" and "no evidence" in assessed.verdict


def test_a_triangle_of_groups_is_clearer_the_further_apart():
    found = [finding(mixtures.separated("triangle", apart, 100, 900), 3) for apart in (3, 4, 5)]
    assert [each.finding for each in found] == ["groups"] * 3
    assert found[0].separation < found[1].separation < found[2].separation
    assert "overlap" in found[0].verdict and "well separated" in found[2].verdict


def test_slices_of_a_real_group_are_pointed_out():
    table = mixtures.separated("two groups", 9, 0, 800)
    assessed = gk.assess(table, gk.kmedoids(table, 3), resamples=1)
    assert assessed.finding == "groups" and "may be parts of one: 1 and 2" in assessed.verdict


def test_a_summary_of_the_fitted_rows_in_another_order():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.choice(["p", "q"], 200)})
    table["b"] = np.where(random.random(200) < 0.9, table["a"], "z")
    found = gk.cluster(table, 2)
    for seed in range(30):
        shuffled = table.sample(frac=1, random_state=seed)
        assert str(found.summary(shuffled)) == str(found.summary(table))


@pytest.mark.parametrize(("groups", "size"), [(10, 100), (5, 4)])
def test_no_cluster_reaches_across_a_wide_gap(groups, size):
    random, group = np.random.default_rng(0), np.repeat(np.arange(groups), size)
    table = {name: 100 * group + random.random(len(group)) for name in "xy"}
    assert adjusted_rand_score(group, gk.cluster(table, groups).labels) == 1


def test_latent_classes_say_what_they_cannot_do():
    with pytest.warns(gk.GowerWarning, match="binned.*method='kmedoids'"):
        gk.cluster({"x": np.random.default_rng(0).normal(size=200)}, 25)
    with pytest.warns(gk.GowerWarning, match="leave gaps out"):
        gk.cluster({"x": [1, 2, 8, 9], "y": [1, None, 8, 9]}, 2, missing="distinct")


def test_a_tag_that_one_row_repeats_is_not_saved(tmp_path):
    tags = [["a"] if row % 2 else ["b"] for row in range(100)]
    tags[37] = ["a", *["secret"] * 5]
    gk.cluster({"tags": tags, "x": np.arange(100) % 2}, 2).save(tmp_path / "found.json")
    assert "secret" not in (tmp_path / "found.json").read_text()


def test_a_value_that_two_rows_hold_is_no_saved_bound(tmp_path):
    pay = np.sort(np.random.default_rng(0).normal(50_000, 9000, 100).round(2))
    pay[4] = pay[5]
    gk.cluster({"pay": pay}, 2).save(tmp_path / "found.json")
    assert str(pay[4]) not in (tmp_path / "found.json").read_text()
