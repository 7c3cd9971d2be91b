"""Files that released versions wrote give the results that they gave then."""

import json
from pathlib import Path

import numpy as np
import pytest
from saved_tables import FITTED, NEW

import gowerkit as gk

FOLDER = Path(__file__).parent / "version1"
RESULTS = json.loads((FOLDER / "results.json").read_text())


@pytest.mark.parametrize("missing", RESULTS)
@pytest.mark.parametrize("saved_again", [False, True])
def test_version_1(missing, saved_again, tmp_path):
    metric, found = (
        gk.load(FOLDER / f"{what}_{missing}.json") for what in ("metric", "clustering")
    )
    if saved_again:
        metric.save(tmp_path / "metric.json")
        found.save(tmp_path / "clustering.json")
        metric, found = (gk.load(tmp_path / f"{what}.json") for what in ("metric", "clustering"))
    expected = RESULTS[missing]
    assert found.metric == metric
    np.testing.assert_allclose(gk.matrix(NEW, FITTED, metric=metric), expected["matrix"], 0, 1e-15)
    widths = gk.silhouette(FITTED, np.arange(30) % 3, metric=metric)
    np.testing.assert_allclose(widths, expected["silhouette"], 0, 1e-12)
    assert gk.nearest(FITTED, NEW, 3, metric=metric).indices.tolist() == expected["nearest"]
    assert str(metric.describe()) == expected["description"]
    assert found.labels.tolist() == expected["labels"]
    assert found.predict(NEW).tolist() == expected["predicted"]
    assert str(found.profile()) == expected["profile"]
