"""Matching on one score, within columns' calipers, under row weights, and beside left-out text."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import allow_undefined, assert_close
from hypothesis import given
from hypothesis import strategies as st
from optimum import check

import gowerkit as gk


@pytest.mark.kernels
@allow_undefined
@given(
    st.integers(0, 10**6),
    st.sampled_from([(1, 1), (1, 1), (3, 1), (1, 2), (1, None), (2, 2)]),
    st.sampled_from([{}, {}, {None: 0.1}, {"x": 0}, {"x": 2}, {"x": 3, None: 0.05}]),
    st.sampled_from([None, "compared", "by"]),
    st.booleans(),
)
def test_one_score_reaches_the_dense_optimum(seed, counts, caliper, label, tied):
    random, (k, reuse) = np.random.default_rng(seed), counts
    ours, theirs = (
        pd.DataFrame({"x": random.normal(mean, 4, n).round(0 if tied else 9)}).assign(
            g=random.choice(["a", "b"], n)
        )
        for mean, n in zip((2, 0), random.integers(1, 60, 2), strict=True)
    )
    metric = gk.fit(pd.concat([ours, theirs])[["x", "g"] if label else ["x"]])
    distances = gk.matrix(ours, theirs, metric=metric)
    distances[distances > caliper.get(None, 1)] = np.nan
    distances[abs(ours.x.values[:, None] - theirs.x.values) > caliper.get("x", np.inf)] = np.nan
    if by := "g" if label == "by" else None:
        distances[ours.g.to_numpy()[:, None] != theirs.g.to_numpy()] = np.nan
    found = gk.match(ours, theirs, k, reuse=reuse, caliper=caliper, by=by, metric=metric)
    check(found, distances, k, reuse)


def test_a_long_score_needs_no_search_and_pairs_equal_tables_in_order(monkeypatch):
    monkeypatch.delattr("gowerkit.analysis.matching.solver.Searcher")
    ours, theirs = np.random.default_rng(0).normal([[1], [0]], size=(2, 20_000))
    found = gk.match({"x": ours}, {"x": theirs})
    least = abs(np.sort(ours) - np.sort(theirs)).sum()
    assert abs(ours - theirs[found.indices[:, 0]]).sum() == pytest.approx(least, rel=1e-12)


@allow_undefined
@pytest.mark.parametrize(("rows", "k"), [(30_000, 1), (5000, 4)])
def test_a_shortage_on_one_score_takes_few_steps(rows, k):
    random, tasks = np.random.default_rng(0), []
    ours, theirs = {"x": random.normal(size=rows)}, {"x": random.normal(2, size=10_000)}
    found = gk.match(ours, theirs, k, progress=lambda *step: tasks.append(step))
    assert len(np.unique(found.indices)) == 10_001 and len(tasks) < 5


@pytest.mark.kernels
@allow_undefined
@pytest.mark.parametrize(("rows", "k", "reuse"), [(30, 2, 2), (700, 1, 1), (400, 2, 1)])
@pytest.mark.parametrize("caliper", [{"age": 3}, {"age": 0, "bmi": 4}, {"year": 1, None: 0.2}])
def test_columns_calipers_reach_the_dense_optimum(rows, k, reuse, caliper):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        random.integers(40, size=(rows * 5 // 2, 3)), columns=["age", "bmi", "year"]
    )
    table = table.mask(random.random(table.shape) < 0.03).assign(x=random.random(len(table)))
    metric = gk.fit(table, columns={"year": "ignore"}, missing="average")
    ours, theirs = table[:rows], table[rows:]
    distances = gk.matrix(ours, theirs, metric=metric)
    for name, size in caliper.items():
        gaps = abs(ours[name].values[:, None] - theirs[name].values) if name else distances
        distances[~(gaps <= size)] = np.nan
    check(
        gk.match(ours, theirs, k, reuse=reuse, caliper=caliper, metric=metric), distances, k, reuse
    )


@pytest.mark.parametrize(
    ("values", "size"),
    [
        ([40, 42, 52], 3),
        ([22.1, 22.3, 22.4], 0.2),
        ([10**18, 10**18 + 3, 10**18 + 4], 3),
        ([dt.date(2020, 1, day) for day in (1, 8, 9)], dt.timedelta(weeks=1)),
    ],
)
def test_a_caliper_is_in_its_column_s_units_and_includes_its_end(values, size):
    tables = {"age": values[:1], "bmi": [22]}, {"age": values[1:], "bmi": [31, 22]}
    options = {"weights": {"bmi": 2}}
    assert gk.match(*tables, **options).indices.tolist() == [[1]]
    assert gk.match(*tables, **options, caliper={"age": size}).indices.tolist() == [[0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"caliper": 3}, r"write caliper=\{'age': 3\}"),
        ({"caliper": {"x": -1}}, "'x': its caliper must be"),
        ({"caliper": {"x": dt.timedelta(1)}}, "'x'.*caliper"),
        ({"caliper": {"g": 1}}, "'g' can have no caliper.*by='g'"),
        ({"caliper": {"y": 1}}, "no column 'y'"),
        ({"row_weights": [1, 2], "k": 2}, "row_weights needs k=1"),
        ({"row_weights": [1]}, "1 value for 2 rows"),
        ({"reuse": "all"}, "reuse must be"),
    ],
)
def test_bad_options(options, message):
    table = {"x": [1, 2], "g": ["a", "b"]}
    with pytest.raises(gk.GowerError, match=message):
        gk.match(table, table, **options)


def test_the_command_takes_a_caliper_of_days(command):
    Path("a.csv").write_text("born,bmi\n1980-01-01,22\n")
    Path("b.csv").write_text("born,bmi\n1980-01-31,31\n1980-02-01,22\n")
    output = command("match a.csv b.csv --caliper born=30d")[0]
    assert output.splitlines()[1].startswith("1980-01-01,22,0,")


@allow_undefined
@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("reuse", [1, 2, None])
def test_whole_row_weights_equal_repeated_donors(columns, reuse):
    random = np.random.default_rng(0)
    ours, theirs = random.random((90, columns)), random.random((40, columns))
    weights, metric = random.integers(4, size=40), gk.fit(theirs)
    found = gk.match(ours, theirs, reuse=reuse, row_weights=weights, metric=metric)
    expected = gk.match(ours, theirs.repeat(weights, axis=0), reuse=reuse, metric=metric)
    assert_close(np.nansum(found.distances), np.nansum(expected.distances))
    assert (found.indices >= 0).sum() == (expected.indices >= 0).sum()
    assert (
        np.bincount(found.indices[found.indices >= 0], minlength=40) <= weights * (reuse or 90)
    ).all()


def oversampled_survey():
    """Recipients, donors among whom high earners are five times too many, and the true mean."""
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {"region": random.choice(list("NESW"), 20_000), "skill": random.normal(size=20_000)}
    )
    people["wage"] = np.exp(6 + 0.2 * people.skill + random.normal(0, 0.6, len(people)))
    people["w"] = np.where(people.wage > 700, 2, 10)
    donors = people[random.random(len(people)) < 1 / people.w]
    return people[["region", "skill"]][:3000], donors, people.wage.mean()


@pytest.mark.parametrize("reuse", [1, None, "proportional"])
def test_tied_donors_serve_in_proportion_to_their_weights(reuse):
    recipients, donors, truth = oversampled_survey()
    assert donors.wage.mean() > 1.4 * truth
    found = gk.match(recipients[["region"]], donors, reuse=reuse, row_weights="w")
    assert donors.wage.values[found.indices].mean() == pytest.approx(truth, rel=0.05)


@pytest.mark.filterwarnings("default::gowerkit.GowerWarning")
def test_without_ties_proportional_reuse_is_advised_and_gives_the_true_mean(command):
    recipients, donors, truth = oversampled_survey()
    with pytest.warns(gk.GowerWarning, match="use reuse='proportional'"):
        gk.match(recipients, donors, row_weights="w")
    found = gk.match(recipients, donors, reuse="proportional", row_weights="w")
    assert donors.wage.values[found.indices].mean() == pytest.approx(truth, rel=0.05)
    recipients.to_csv("a.csv", index=False)
    donors.to_csv("b.csv", index=False)
    command("match a.csv b.csv --row-weights w --reuse proportional -o fused.csv")
    assert pd.read_csv("fused.csv").donor.tolist() == found.indices[:, 0].tolist()


def words(random, count, letters=6):
    return np.array(
        ["".join(word) for word in random.choice(list("abcdeiklmnoprstu"), (count, letters))]
    )


def product_lists(rows=200):
    random = np.random.default_rng(0)
    brands, models = random.choice(words(random, 9), rows), words(random, rows)
    return [
        pd.DataFrame(
            {"title": list(map(form.format, brands, models)), "price": random.integers(9, 99, rows)}
        )
        for form in ("{} camera, model {}", "{1} by {0}")
    ]


@allow_undefined
def test_lists_that_only_their_titles_could_pair_are_refused(command, monkeypatch):
    ours, theirs = product_lists()
    for columns in ["title", "price"], ["title"]:
        with pytest.raises(gk.GowerError, match=r"gowerkit.Text with columns=\{'title': 'text'\}"):
            gk.match(ours[columns], theirs[columns])
    found = gk.match(ours, theirs, columns={"title": "text", "price": "ignore"})
    assert (found.indices[:, 0] == ours.index).mean() > 0.95
    assert list(gk.match(ours, theirs, columns={"title": "ignore"}).metric.columns) == ["price"]
    ours.to_csv("a.csv", index=False)
    theirs.to_csv("b.csv", index=False)
    assert "--kind title=text" in command("match a.csv b.csv", 1)[1]
    monkeypatch.setattr("gowerkit.analysis.matching.left_out_text._MOST_ROWS", 300)
    with pytest.raises(gk.GowerError, match="two lists of the same things"):
        gk.match(
            *(each.sample(frac=1, random_state=at) for at, each in enumerate(product_lists(2000)))
        )


@allow_undefined
def test_lists_that_other_columns_can_pair_are_matched():
    ours, theirs = (t.assign(price=np.linspace(1, 9, len(t))) for t in product_lists())
    assert (gk.match(ours, theirs).indices[:, 0] == ours.index).all()


@allow_undefined
@pytest.mark.parametrize("rows", [12, 100, 1000])
def test_studies_with_names_are_matched(rows):
    for seed in range(8):
        random = np.random.default_rng(seed)
        first, last = (random.choice(words(random, count), rows) for count in (60, rows))
        names = [f"{a.title()} {b.title()}" for a, b in zip(first, last, strict=True)]
        people = pd.DataFrame({"name": names, "age": random.integers(20, 80, rows)})
        cut = rows // (2 + seed % 3)
        assert (gk.match(people[:cut], people[cut:]).indices >= 0).all()
