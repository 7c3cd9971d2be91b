"""Files that released versions wrote give the results that they gave then."""

import json
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from saved_tables import FITTED, LATER, LATER_SHOPS, NEW

import gowerkit as gk

FOLDERS = sorted(Path(__file__).parent.glob("version*"))
SAVED = [
    pytest.param(folder, missing, expected, id=f"{folder.name} {missing}")
    for folder in FOLDERS
    for missing, expected in json.loads((folder / "results.json").read_text()).items()
]


@pytest.mark.parametrize(("folder", "missing", "expected"), SAVED)
@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.filterwarnings("ignore:These rows have nothing")
def test_results(folder, missing, expected, saved_again, tmp_path):
    metric, found = (
        gk.load(folder / f"{what}_{missing}.json") for what in ("metric", "clustering")
    )
    if saved_again:
        metric.save(tmp_path / "metric.json")
        found.save(tmp_path / "clustering.json")
        metric, found = (gk.load(tmp_path / f"{what}.json") for what in ("metric", "clustering"))
    assert found.metric == metric or missing == "auto"
    np.testing.assert_allclose(gk.matrix(NEW, FITTED, metric=metric), expected["matrix"], 0, 1e-15)
    widths = gk.silhouette(FITTED, np.arange(30) % 3, metric=metric)
    np.testing.assert_allclose(widths, expected["silhouette"], 0, 1e-12)
    assert gk.nearest(FITTED, NEW, 3, metric=metric).indices.tolist() == expected["nearest"]
    assert str(metric.describe()) == expected["description"]
    assert found.labels.tolist() == expected["labels"]
    assert found.predict(NEW).tolist() == expected["predicted"]
    assert str(found.profile()) == expected["profile"]


@pytest.mark.parametrize(("folder", "missing", "expected"), SAVED)
def test_the_command(folder, missing, expected, command):
    for name, table in ("fitted", FITTED), ("new", NEW):
        # In a text file, an empty cell is a gap and not an empty set.
        pl.DataFrame(table).with_columns(pl.col("topics").replace("", ";")).write_csv(f"{name}.csv")
    metric, model = (str(folder / f"{what}_{missing}.json") for what in ("metric", "clustering"))
    command(["matrix", "fitted.csv", "--metric", metric, "-o", "d.npy"])
    distances = gk.matrix(FITTED, metric=gk.load(metric))
    np.testing.assert_allclose(np.load("d.npy"), distances, 0, 1e-15)
    with warnings.catch_warnings(action="ignore", category=gk.GowerWarning):
        command(["cluster", "new.csv", "--model", model, "-o", "labels.npy"])
    assert np.load("labels.npy").tolist() == expected["predicted"][:-1]  # an empty row is no record


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        pytest.param(index.with_name(f"method_{method}.json"), expected, id=method)
        for index in sorted(Path(__file__).parent.glob("version*/methods.json"))
        for method, expected in json.loads(index.read_text()).items()
    ],
)
def test_each_method(file, expected):
    found, later = gk.load(file), LATER_SHOPS if file.stem.endswith("shops") else LATER
    assert found.labels.tolist() == expected["labels"]
    assert found.predict(later).tolist() == expected["predicted"]
    np.testing.assert_allclose(found.predict_proba(later), expected["chances"], 0, 1e-12)
    np.testing.assert_allclose(gk.matrix(later, metric=found.metric), expected["matrix"], 0, 1e-15)
    assert str(found.metric.describe()) == expected["description"]
    assert str(found.profile()) == expected["profile"]
