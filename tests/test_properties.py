"""The fast paths against the slow reference, and against each other bit for bit."""

import pickle

import numpy as np
import pytest
import reference
from helpers import allow_undefined, assert_close, assert_same
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import squareform
from tables import SORTS, cases, random_case

import gowerkit as gk

pytestmark = allow_undefined


@pytest.mark.kernels
@given(cases())
def test_matrix_is_the_formula_symmetric_and_bounded(case):
    found = gk.matrix(case.table, **case.options)
    assert_close(found, reference.matrix(case.table, **case.options))
    assert_same(found, found.T)
    assert not ((found < 0) | (found > 1)).any()


@pytest.mark.parametrize("missing", ["skip", "average", "distinct"])
@pytest.mark.parametrize("sort", SORTS)
def test_each_kind_alone_and_its_mean(sort, missing):
    table, options = random_case(90, [sort], gaps=0.15, missing=missing)
    expected = reference.matrix(table, **options)
    assert_close(gk.matrix(table, **options), expected)
    (summary,) = gk.fit(table, **options, weights="balanced")._definition.summaries.values()
    if missing == "average":  # which leaves the mean of the pairs without a gap as it is
        expected = reference.matrix(table, **options | {"missing": "skip"})
    assert_close(summary.mean, np.nanmean(squareform(expected, checks=False)))


@given(cases(sizes=(2, 9, 100)), st.floats(0.1, 0.9))
def test_two_tables_are_fitted_together(case, share):
    cut = max(1, int(case.rows * share))
    x, y = case.take(range(cut)), case.take(range(cut, case.rows))
    assert_close(gk.matrix(x, y, **case.options), reference.matrix(x, y, **case.options))


@given(st.lists(st.sampled_from(sorted(set(SORTS) - {"levels", "ranks", "podani"})), min_size=1))
def test_new_rows_use_the_fitted_scales(sorts):
    fitted, options = random_case(5, sorts[:6], gaps=0.1)
    x, y = (random_case(20, sorts[:6], gaps=0.1, seed=seed).table for seed in (1, 2))
    found = gk.matrix(x, y, metric=gk.fit(fitted, **options))
    assert_close(found, reference.matrix(x, y, fitted, **options))


@pytest.mark.kernels
@given(cases(), st.randoms(use_true_random=False))
def test_a_pair_gets_the_same_bits_from_every_function(case, random):
    table, metric = case.table, gk.fit(case.table, **case.options)
    whole = gk.matrix(table, metric=metric)
    assert_same(gk.matrix(table, **case.options), whole)
    assert_same(gk.condensed(table, metric=metric), squareform(whole, checks=False))
    assert_same(np.vstack(list(gk.blocks(table, rows=random.randint(1, 70), metric=metric))), whole)
    assert_same(gk.matrix(table, dtype=np.float32, metric=metric), whole.astype(np.float32))

    # A few rows have fewer gaps, labels and extremes than the table, so they take other paths.
    rows = random.sample(range(case.rows), min(case.rows, 6) // 2 * 2)
    left, right = rows[::2], rows[1::2]
    if rows:
        x, y = case.take(left), case.take(right)
        assert_same(gk.matrix(x, y, metric=metric), whole[np.ix_(left, right)])
        assert_same(gk.paired(x, y, metric=metric), whole[left, right])
        a, b = ({name: values[row] for name, values in table.items()} for row in rows[:2])
        assert_same(metric.distance(a, b), whole[rows[0], rows[1]])
        assert_close(
            sum(metric.explain(a, b)["contribution"]), np.nan_to_num(metric.distance(a, b))
        )


@pytest.mark.parametrize("sorts", [["floats", "few"], list(SORTS) * 2], ids=["narrow", "wide"])
@pytest.mark.parametrize("rows", [1024, 1501])
def test_threads_and_tasks_change_no_bit(sorts, rows):
    table, options = random_case(rows, sorts, gaps=[0, 0.3])
    metric = gk.fit(table, **options)
    expected = np.vstack(list(gk.blocks(table, rows=100, metric=metric, threads=1)))
    for threads in 1, 2, 5:
        assert_same(gk.matrix(table, metric=metric, threads=threads), expected)
        found = gk.condensed(table, metric=metric, threads=threads)
        assert_same(found, squareform(expected, checks=False))


def test_few_rows_against_many():
    random = np.random.default_rng(0)
    x, y = random.random((3, 30)), random.random((150_000, 30))
    expected = np.array([np.abs(row - y).mean(axis=1) for row in x])
    metric = gk.Gower(dict.fromkeys(range(30), gk.Numeric(range=1)))
    assert_close(gk.matrix(x, y, metric=metric, threads=4), expected)


@pytest.mark.kernels
@pytest.mark.parametrize(("gaps", "missing"), [(0, "skip"), (0.2, "skip"), (0.2, "average")])
def test_more_columns_than_a_byte_can_count(gaps, missing):
    table, options = random_case(9, ["most"] * 600 + ["floats"] * 300, gaps, missing=missing)
    assert_close(gk.matrix(table, missing=missing), reference.matrix(table, **options))


@pytest.mark.parametrize("missing", ["skip", "average", "distinct"])
@pytest.mark.parametrize("count", [252, 253, 254, 255, 256])
def test_about_as_many_labels_as_a_byte_holds(count, missing):
    y, x = {"a": [*range(count), None]}, {"a": [count - 1, count, None, 0]}
    options = {"columns": {"a": gk.Nominal()}, "missing": missing}
    assert_close(gk.matrix(x, y, **options), reference.matrix(x, y, **options))


@given(case=cases())
def test_saving_and_pickling_keep_a_metric_whole(tmp_path_factory, case):
    metric, path = gk.fit(case.table, **case.options), tmp_path_factory.mktemp("m") / "metric.json"
    metric.save(path)
    for copy in gk.load(path), pickle.loads(pickle.dumps(metric)):
        assert copy == metric
        assert str(copy.describe()) == str(metric.describe())
        assert_same(gk.matrix(case.table, metric=copy), gk.matrix(case.table, metric=metric))


@allow_undefined
@given(cases(sizes=(7,)))
def test_plain_records_take_a_short_cut_to_the_same_bits(case):
    metric = gk.fit(case.take(range(4)), **case.options)
    records = [{name: cells[row] for name, cells in case.table.items()} for row in range(7)]
    found = np.array([[metric.distance(a, b) for b in records] for a in records])
    assert_same(found, gk.matrix(case.table, dict(case.table), metric=metric))
