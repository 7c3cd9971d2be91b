import pickle

import numpy as np
import pytest
from helpers import allow_undefined, assert_close, assert_same
from hypothesis import given
from tables import cases, random_case

import gowerkit as gk
from gowerkit.sums import products


@pytest.fixture(params=["stored", "never stored"])
def both_ways(request, monkeypatch):
    if request.param == "stored":
        monkeypatch.setattr(products.Sums, "sweeps_beat", lambda *_: False)
    else:
        monkeypatch.setattr(products, "_MOST_STORED_BYTES", 0)


def centred(matrix):
    return -0.5 * (matrix - matrix.mean(0) - matrix.mean(1)[:, None] + matrix.mean())


@allow_undefined
@pytest.mark.parametrize("sqrt", [True, False])
@pytest.mark.parametrize(
    ("rows", "dims", "missing"), [(50, 2, "average"), (1200, 2, "skip"), (1200, 7, "average")]
)
def test_axes_are_those_of_the_dense_matrix(rows, dims, missing, sqrt, both_ways):
    case = random_case(
        rows, ["floats", "iqr", "few", "podani", "tags"], [0, 0.1, 0.1], missing=missing
    )
    matrix = gk.matrix(case.table, **case.options) ** (1 if sqrt else 2)
    values, vectors = np.linalg.eigh(centred(matrix))
    expected = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :dims]
    expected *= np.sign(expected[abs(expected).argmax(0), range(dims)])
    space = gk.pcoa(case.table, dims, sqrt, **case.options)
    assert_close(space.eigenvalues, values[::-1][:dims], 1e-10)
    assert_close(space.explained, values[::-1][:dims] / values.sum())
    assert_close(space.coordinates, expected, 1e-8)
    assert values[0] - 1e-10 <= space.lowest_eigenvalue < 0.9 * values[0]
    # A new row is only the twin of a fitted one, and averaged gaps keep twins apart.
    twins = np.diag(gk.matrix(case.table, dict(case.table), metric=space.metric)) == 0
    assert_close(space.transform(case.table)[twins], expected[twins], 1e-8)


def test_repeated_eigenvalues_are_all_found(both_ways):
    grid = np.indices((12, 12, 12)).reshape(3, -1).T
    expected = np.linalg.eigvalsh(centred(gk.matrix(grid)))[::-1][:4]
    space = gk.pcoa(grid, 4)
    assert_close(space.eigenvalues, expected, 1e-10)
    assert space.lowest_eigenvalue == 0


@allow_undefined
def test_threads_change_no_bit(both_ways):
    case = random_case(2500, ["floats", "iqr", "few", "hours"], [0, 0.1, 0.1])
    one, three = (gk.pcoa(case.table, threads=threads, **case.options) for threads in (1, 3))
    assert_same(one.coordinates, three.coordinates)


@pytest.mark.filterwarnings("ignore:An eigenvalue")
def test_rows_with_nothing_to_compare_take_the_given_distance(both_ways):
    table = np.random.default_rng(0).random((1500, 2))
    table[::7, 0] = table[::5, 1] = np.nan
    expected = np.linalg.eigvalsh(centred(gk.matrix(table, undefined=0.3)))[::-1][:2]
    assert_close(gk.pcoa(table, undefined=0.3, missing="skip").eigenvalues, expected, 1e-10)


def test_many_nearly_equal_eigenvalues():
    table = np.random.default_rng(0).random((900, 150))
    expected = np.linalg.eigvalsh(centred(gk.matrix(table)))[::-1][:3]
    assert_close(gk.pcoa(table, 3).eigenvalues, expected, 1e-10)


@allow_undefined
@given(cases(sizes=(7, 65)))
def test_new_rows_follow_gowers_formula(case):
    old, new = case.take(range(5)), case.take(range(5, case.rows))
    metric = gk.fit(old, **case.options, undefined=0.5)
    space = pickle.loads(pickle.dumps(gk.pcoa(old, 1, metric=metric)))
    offsets = gk.matrix(new, old, metric=metric) - gk.matrix(old, metric=metric).mean(0)
    found = space.transform(new) * space.eigenvalues
    assert_close(found, -0.5 * offsets @ space.coordinates)


@pytest.mark.parametrize("rows", [4, 2000])
def test_axes_beyond_the_rank_are_zero(rows):
    with pytest.warns(gk.GowerWarning, match="Only 1 axis has"):
        space = gk.pcoa({"x": np.arange(rows) % 2})
    assert_close(space.coordinates, np.tile([[0.5, 0], [-0.5, 0]], (rows // 2, 1)))
    with pytest.warns(gk.GowerWarning, match="Only 0 axes have"):
        assert not gk.pcoa({"x": np.ones(rows)}).coordinates.any()


def test_a_large_negative_eigenvalue_is_pointed_out():
    table = {"x": [0, 0, 1, 1, None, None], "y": [0, 1, 0, 1, 0, 1], "z": [None, 0, None, 1, 1, 0]}
    with pytest.warns(gk.GowerWarning, match="An eigenvalue of -"):
        assert gk.pcoa(table, 3, sqrt=False, missing="skip").lowest_eigenvalue < 0


def test_bad_input():
    with pytest.raises(gk.GowerError, match="at most 2 axes"):
        gk.pcoa({"x": [1, 2, 3]}, 3)
    with pytest.raises(gk.GowerError, match="new row 1 and row 0"):
        gk.pcoa({"x": [1, 2, 3]}, missing="skip").transform({"x": [1, None]})
