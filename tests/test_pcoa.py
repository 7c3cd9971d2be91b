import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import allow_undefined, assert_close, assert_same
from hypothesis import given
from tables import cases, random_case

import gowerkit as gk
from gowerkit.sums import products

R = json.loads((Path(__file__).parent / "r" / "fd.json").read_text())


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


@allow_undefined
@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("cailliez", {"correction": "cailliez"}),
        ("lingoes", {"correction": "lingoes"}),
        ("rooted", {"correction": "cailliez", "sqrt": True}),
        ("weighted", {"row_weights": R["row_weights"], "sqrt": False}),
    ],
)
def test_maps_are_those_of_wcmdscale(case, options):
    expected, table = R["maps"][case], R["traits"]["gappy"]
    space = gk.pcoa(table, 3, columns={"life": "ignore"}, missing="skip", **options)
    assert_close(space.eigenvalues, expected["eigenvalues"])
    assert_close(abs(space.coordinates), np.abs(expected["points"]), 1e-11)
    assert_close(space.constant, expected["constant"] or 0)


@pytest.mark.parametrize("correction", ["cailliez", "lingoes"])
@pytest.mark.parametrize("sqrt", [True, False])
def test_a_correction_adds_the_least_that_is_enough(correction, sqrt):
    case = random_case(500, ["floats", "floats", "few", "iqr"], [0, 0.2, 0.2], missing="skip")
    space = gk.pcoa(case.table, 2, sqrt, correction=correction, **case.options)

    def corrected(matrix, constant):
        matrix = matrix ** (0.5 if sqrt else 1)
        return (matrix + constant) ** 2 if correction == "cailliez" else matrix**2 + 2 * constant

    matrix, apart = gk.matrix(case.table, **case.options), 1 - np.eye(500)
    squares = corrected(matrix, space.constant) * apart
    values = np.linalg.eigvalsh(centred(squares))
    assert_close(space.eigenvalues / values[::-1][:2], [1, 1])
    assert_close(space.explained, values[::-1][:2] / values.sum())
    assert values[0] > -1e-9
    assert np.linalg.eigvalsh(centred(corrected(matrix, space.constant * 0.999) * apart))[0] < -1e-5
    offsets = corrected(matrix[:9], space.constant) - squares.mean(0)
    found = space.transform(case.take(range(9))) * space.eigenvalues
    assert_close(found, -0.5 * offsets @ space.coordinates, 1e-7)


@allow_undefined
@pytest.mark.parametrize("rows", [30, 900])
@pytest.mark.parametrize(
    ("missing", "options"),
    [
        ("average", {}),
        ("skip", {"sqrt": False}),
        ("average", {"correction": "lingoes"}),
        ("average", {"correction": "cailliez"}),
    ],
)
def test_whole_weights_equal_repeated_rows(rows, missing, options):
    case = random_case(rows, ["floats", "floats", "few", "iqr"], [0, 0.1, 0.1], missing=missing)
    metric = gk.fit(case.table, **case.options)
    counts = np.random.default_rng(0).integers(4, size=rows)
    copies = np.repeat(np.arange(rows), counts)
    found = gk.pcoa(case.table, row_weights=counts, metric=metric, **options)
    expected = gk.pcoa(case.take(copies), metric=metric, **options)
    assert_close(found.constant, expected.constant, 1e-9)
    assert_close(found.explained, expected.explained, 1e-9)
    assert_close(found.coordinates[copies], expected.coordinates, 1e-7)
    placed = expected.transform(case.table)
    assert_close(found.transform(case.table), placed, 1e-7)
    assert_close(found.coordinates[counts == 0], placed[counts == 0], 1e-7)


def test_stored_distances_keep_within_the_free_memory_and_change_no_bit(monkeypatch):
    table, free = np.random.default_rng(0).random((3001, 2)), 24_000_000
    expected = gk.pcoa(table, sqrt=False)  # which keeps 42 MB
    monkeypatch.setattr(products, "free_memory", lambda: free)
    tracemalloc.start()
    found = gk.pcoa(table, sqrt=False, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < free
    assert_same(found.coordinates, expected.coordinates)


def test_a_long_table_keeps_an_axis_that_its_sample_lacks():
    """It starts from a sample's axes, and works on stretches of rows."""
    random = np.random.default_rng(0)
    kinds = {"x": random.random(400), "y": random.random(400), "rare": np.arange(400) == 399}
    copies = np.append(random.integers(399, size=270_000), 399)
    table = {name: values[copies] for name, values in kinds.items()}
    weights, metric = np.where(table["rare"], 1e5, 1), gk.fit(kinds)
    found = [gk.pcoa(table, row_weights=weights, metric=metric, threads=n) for n in (1, 3)]
    assert_same(found[0].coordinates, found[1].coordinates)
    expected = gk.pcoa(kinds, row_weights=np.bincount(copies, weights), metric=metric)
    assert_close(found[0].coordinates, expected.coordinates[copies], 1e-8)


def test_row_names_reach_the_frames():
    table = pd.DataFrame({"x": [0, 1, 5], "y": list("aab")}, index=["ash", "elm", "oak"])
    space = gk.pcoa(table)
    expected = pd.DataFrame(space.coordinates, table.index, ["axis1", "axis2"])
    pd.testing.assert_frame_equal(space.to_pandas(), expected)
    assert_close(gk.matrix(table, as_frame=True).loc["elm", "oak"], 0.9)
    assert_close(gk.matrix(table.loc["oak"], table, as_frame=True).loc["oak", "elm"], 0.9)
    assert list(gk.matrix(table, table.to_dict("list"), as_frame=True).columns) == [0, 1, 2]


@allow_undefined
def test_the_command_takes_weights_and_a_correction(command, penguins):
    command("embed penguins.csv --row-weights year --correction lingoes -o map.npy")
    expected = gk.pcoa(penguins, row_weights="year", correction="lingoes")
    assert_close(np.load("map.npy"), expected.coordinates)


def test_bad_input():
    with pytest.raises(gk.GowerError, match="lingoes"):
        gk.pcoa({"x": [1, 2, 3]}, correction="lingos")
    with pytest.raises(gk.GowerError, match="at most 2 axes"):
        gk.pcoa({"x": [1, 2, 3]}, 3)
    with pytest.raises(gk.GowerError, match="new row 1 and row 0"):
        gk.pcoa({"x": [1, 2, 3]}, missing="skip").transform({"x": [1, None]})
