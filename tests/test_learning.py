"""Learnt weights: what they find, what they fall back on, and that row order cannot sway votes."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from helpers import allow_undefined, assert_close, assert_same, keeps_its_gaps
from hypothesis import given, settings
from tables import SORTS, cases, random_case
from threadpoolctl import threadpool_info

import gowerkit as gk
from gowerkit import sklearn as gks
from gowerkit.analysis.learning.loss import Neighbourhoods, loss

SUPERVISED = {"column_weights": "supervised"}


def signal_in_noise(rows, noise=8, seed=0):
    """y follows x and kind, and nothing else."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((rows, noise))).add_prefix("noise")
    table = table.assign(
        x=random.random(rows), kind=random.choice(list("abc"), rows), coin=random.random(rows) < 0.5
    )
    return table.assign(
        y=np.sin(6 * table["x"]) * np.where(table["kind"] == "a", -1, 1)
        + random.normal(0, 0.05, rows)
    )


TABLE, NEW = signal_in_noise(1000), signal_in_noise(300, seed=1)


def test_the_loss_and_its_slopes_are_the_formulas():
    random = np.random.default_rng(0)
    partials, sizes = random.random((3, 20, 11)), random.integers(3, size=(20, 11))
    targets, truths = random.normal(size=(20, 11, 2)), random.normal(size=(20, 2))

    def expected(weights):
        votes = sizes * np.exp(-np.tensordot(weights, partials, 1))
        means = np.einsum("ij,ijk->ik", votes / votes.sum(axis=1, keepdims=True), targets)
        return np.square(means - truths).sum(axis=1).mean()

    weights = np.array([0.5, 0, 2])
    trial = Neighbourhoods.of(partials.reshape(3, -1), sizes, targets, truths, np.full(20, 1 / 20))
    error, slopes, _ = loss(trial, weights)
    assert_close(error, expected(weights), 2e-3)
    assert_close(
        slopes,
        [(expected(weights + step) - expected(weights)) / 1e-6 for step in 1e-6 * np.eye(3)],
        2e-3,
    )


def test_fit_finds_the_columns_that_matter_and_gives_an_ordinary_metric(tmp_path):
    metric = gk.fit(TABLE, target="y")
    shares = dict(zip(metric.describe()["column"], metric.describe()["share"], strict=True))
    assert "y" not in shares
    assert shares["x"] + shares["kind"] > 0.9
    assert (
        gk.fit(TABLE.drop(columns="y"), target=TABLE["y"].to_numpy(), threads=1).weights
        == metric.weights
    )
    metric.save(tmp_path / "metric.json")
    assert gk.load(tmp_path / "metric.json") == metric
    near = gk.nearest(TABLE, NEW.drop(columns="y"), 1, metric=metric).indices[:, 0]
    assert np.corrcoef(TABLE["y"][near], NEW["y"])[0, 1] > 0.97


def test_a_groups_members_share_its_importance():
    described = gk.fit(TABLE, groups={"g": ["x", "noise0"]}, target="y").describe().to_pandas()
    first, second = described[described["group"] == "g"]["share"]
    assert first == pytest.approx(second) and first > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "z"}, "no column 'z'"),
        ({"target": [1, 2]}, "2 values for 1,000 rows"),
        ({"target": [7] * 1000}, "is constant"),
        ({"target": [1, 2] + [None] * 998}, "has 2 values"),
        ({"target": "y", "weights": "balanced"}, "learns every weight"),
    ],
)
def test_targets_that_cannot_be_learnt(options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.fit(TABLE, **options)


def test_rows_without_a_target_are_left_out():
    weights = gk.fit(TABLE.assign(y=TABLE["y"].mask(TABLE.index % 2 == 0)), target="y").weights
    assert max(weights, key=weights.get) == "x"


def test_supervised_estimators_predict_well_and_show_their_voters():
    X, new = TABLE.drop(columns="y"), NEW.drop(columns="y")
    model = gks.GowerKNeighborsRegressor(**SUPERVISED).fit(X, TABLE["y"])
    assert (
        model.score(new, NEW["y"])
        > 0.97
        > 0.7
        > gks.GowerKNeighborsRegressor().fit(X, TABLE["y"]).score(new, NEW["y"])
    )
    assert model.metric_.weights == pytest.approx(gk.fit(TABLE, target="y").weights)
    votes = model.explain(new.iloc[0], rows=1000)
    mean = np.dot(votes["share"], votes["target"]) + votes.overall * TABLE["y"].mean()
    assert_close(mean, model.predict(new[:1])[0])
    assert votes["target"] == TABLE["y"][votes["row"]].tolist()
    assert_same(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))
    classifier = gks.GowerKNeighborsClassifier(**SUPERVISED).fit(X, TABLE["y"] > 0)
    assert classifier.score(new, NEW["y"] > 0) > 0.93


def test_set_neighbours_vote_plainly_under_the_learnt_weights():
    X = TABLE.drop(columns="y")
    model = gks.GowerKNeighborsRegressor(3, **SUPERVISED).fit(X, TABLE["y"])
    near = model.kneighbors(NEW, return_distance=False)
    assert_close(model.predict(NEW), TABLE["y"].to_numpy()[near].mean(axis=1))
    assert gks.GowerKNeighborsTransformer(**SUPERVISED).fit(
        X, TABLE["y"]
    ).metric_.weights == pytest.approx(model.metric_.weights)


def test_a_rare_class_and_thousands_of_labels():
    table = signal_in_noise(12_000)
    X, rare = table.drop(columns="y"), table["x"] > 0.997
    model = gks.GowerKNeighborsClassifier(**SUPERVISED).fit(X[:9000], rare[:9000])
    assert model.predict(X[9000:])[rare[9000:]].mean() > 0.7
    codes = "c" + (table["x"] * 2000).astype(int).astype(str)
    filled = gk.impute(X.assign(code=codes.mask(table.index < 300)))["code"]
    assert (filled[:300] == codes[:300]).mean() > 0.6


def test_two_telling_columns_among_a_thousand():
    table = signal_in_noise(400, noise=1000).assign(y=lambda table: table["x"] + table["coin"])
    shares = gk.fit(table, target="y").describe().to_pandas().set_index("column")["share"]
    assert set(shares.nlargest(2).index) == {"x", "coin"}


@pytest.mark.parametrize("learn", [True, False])
def test_row_order_does_not_sway_a_fill(learn):
    for values in range(100), range(99, -1, -1):
        table = {"same": ["a"] * 101, "y": [*map(float, values), None]}
        assert gk.impute(table, learn=learn)["y"][-1] == pytest.approx(49.5, abs=1)


@pytest.mark.parametrize("settings", [{}, SUPERVISED, {"weights": "distance"}])
def test_rows_that_tie_share_the_vote(settings):
    model = gks.GowerKNeighborsClassifier(**settings).fit({"x": [1] * 100}, [0] * 50 + [1] * 50)
    assert_close(model.predict_proba({"x": [1]}), [[0.5, 0.5]])


def test_the_last_place_is_shared_among_different_rows():
    model = gks.GowerKNeighborsRegressor(2).fit({"x": [4, 2, 2, 6, 8]}, [10, 0, 0, 6, 99])
    assert_close(model.predict({"x": [4]}), [(10 + 6 / 3) / 2])


def test_imputation_beats_plain_neighbours_and_keeps_types():
    table = TABLE.assign(
        flag=(TABLE["x"] > 0.5) + 0.0, count=(TABLE["x"] * 50).round().astype("Int64")
    )
    gaps = table.index % 5 == 0
    gappy = table.assign(**{name: table[name].mask(gaps) for name in ("y", "flag", "count")})
    learnt, plain = (gk.impute(gappy, learn=learn) for learn in (True, False))
    assert 3 * (learnt["y"] - table["y"]).abs().mean() < (plain["y"] - table["y"]).abs().mean()
    assert set(learnt["flag"]) == {0, 1} and (learnt["flag"] == table["flag"]).mean() > 0.99
    assert learnt.dtypes.equals(table.dtypes)
    pd.testing.assert_frame_equal(gk.impute(gappy, threads=1), learnt, check_exact=True)


@pytest.mark.parametrize("rows", [30, 300, 3000])
def test_a_column_that_nothing_predicts_gets_its_overall_value(rows):
    table = signal_in_noise(rows).drop(columns=["y"])
    gaps = table.index % 3 == 0
    gappy = table.assign(**{name: table[name].mask(gaps) for name in ("noise0", "noise1", "x")})
    filled = gk.impute(gappy)[gaps]
    for name in "noise0", "noise1", "x":
        assert np.sqrt(np.mean((filled[name] - gappy[name].mean()) ** 2)) < 0.25 * gappy[name].std()


def test_draws_keep_the_spread_and_follow_the_seed():
    table = (
        signal_in_noise(2000)
        .assign(y=lambda table: table["x"] + table["noise0"])
        .drop(columns="noise0")
    )
    gappy, gaps = table.assign(y=table["y"].mask(table.index < 800)), table.index < 800
    first, again, other = (gk.impute(gappy, draw=True, seed=seed)["y"][gaps] for seed in (1, 1, 2))
    assert first.equals(again) and (first != other).mean() > 0.8
    assert first.isin(gappy["y"]).all()
    assert first.std() == pytest.approx(table["y"].std(), rel=0.08)
    assert np.corrcoef(first, table["x"][gaps])[0, 1] > 0.6


def test_given_weights_k_and_classes_are_respected():
    gappy = TABLE.assign(y=TABLE["y"].mask(TABLE.index < 50))
    metric = gk.fit(gappy, weights={"noise0": 50})
    near = gk.nearest(TABLE[50:], gappy[:50], 1, metric=metric).indices[:, 0]
    assert_close(gk.impute(gappy, 1, metric=metric)["y"][:50], TABLE["y"][50 + near])
    assert gk.impute(gappy, 1)["y"].isin(gappy["y"]).all()
    blind = gk.impute(gappy, columns={"x": "ignore"})["y"][:50]
    assert (blind - TABLE["y"][:50]).abs().mean() > 0.4
    apart = gappy.assign(y=gappy["y"] + 100 * gappy["coin"])
    filled = gk.impute(apart, by="coin", columns={"coin": "ignore"})["y"]
    assert (filled - TABLE["y"] - 100 * TABLE["coin"]).abs().max() < 1


def check_fills(case, **options):
    filled = gk.impute(case.table, **case.options, **options)
    for name, kind in case.options["columns"].items():
        is_kept = keeps_its_gaps(case.table, name, kind)
        for source in kind.sources(name):
            cells, known = (
                case.table[source],
                [cell for cell in case.table[source] if cell is not None],
            )
            for cell, found in zip(cells, filled[source], strict=True):
                if cell is not None or not known or is_kept:
                    assert found == cell
                elif isinstance(kind, gk.Numeric):
                    assert min(known) <= found <= max(known) and type(found) is type(known[0])
                elif not isinstance(kind, gk.Shares):
                    assert found in known


@allow_undefined
@settings(max_examples=25)
@given(cases(sizes=(1, 10, 70)))
def test_any_table_is_filled_with_valid_values(case):
    check_fills(case)
    check_fills(case, draw=True)


@allow_undefined
def test_every_kind_serves_as_a_target_and_as_a_predictor():
    case = random_case(60, gaps=0.1)
    check_fills(case)
    twice = {"a": case.table["hours15"], "b": case.table["hours15"], "c": case.table["floats0"]}
    weights = gk.fit(twice, dict.fromkeys("ab", SORTS["hours"][0]), target="a").weights
    assert weights["b"] > 5 * weights["c"]


def test_calls_at_once_leave_blas_its_threads():
    gappy, before = TABLE.assign(y=TABLE["y"].mask(TABLE.index < 9)), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda job: job(gappy), [gk.impute, gk.pcoa, gk.pcoa]))
    assert [each for each in threadpool_info() if each in before] == before


def test_the_command(command):
    gappy = TABLE.assign(y=TABLE["y"].mask(TABLE.index < 50))
    gappy.to_parquet("t.parquet")
    assert (
        command("describe t.parquet --target y")[0] == f"{gk.fit(gappy, target='y').describe()}\n"
    )
    for flags, options in (
        ("", {}),
        ("--no-learn", {"learn": False}),
        ("--draw --seed 3", {"draw": True, "seed": 3}),
    ):
        found = pd.read_csv(io.StringIO(command(f"impute t.parquet {flags}")[0]))
        assert_close(found["y"], gk.impute(gappy, **options)["y"])


def test_a_label_on_which_all_neighbours_agree_keeps_its_weight():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"sex": random.choice(["f", "m"], 1500), "age": random.random(1500)})
    table["class"] = random.choice(list("abc"), 1500)
    chance = np.where(table["sex"] == "f", 0.75, 0.2) - 0.15 * (table["class"] == "c")
    lived = random.random(1500) < chance
    for seed in range(4):
        assert gk.fit(table, target=lived, seed=seed).describe()["share"][0] > 0.25


def test_a_target_of_noise_earns_no_weights():
    random = np.random.default_rng(0)
    with pytest.warns(gk.GowerWarning, match="No column predicts"):
        gk.fit(random.random((400, 6)), target=random.integers(2, size=400))


def test_imputing_ignores_the_order_of_the_rows_and_one_wild_value(penguins):
    table = penguins.mask(np.random.default_rng(0).random(penguins.shape) < 0.1)
    table.loc[1, "body_mass_g"] = 4e6
    filled = gk.impute(table)
    backwards, numbers = gk.impute(table[::-1]).sort_index(), filled.select_dtypes(float).columns
    assert np.isclose(backwards[numbers], filled[numbers], rtol=1e-3).mean() > 0.995
    assert not (filled["flipper_length_mm"] % 1).any()
    assert filled["body_mass_g"][table["body_mass_g"].isna()].max() < 7000
