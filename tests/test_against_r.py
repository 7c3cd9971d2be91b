"""Stored results of R's cluster, FD, ade4 and stats, which tests/r/regenerate.R writes."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import assert_close
from scipy.cluster.hierarchy import cophenet

import gowerkit as gk

FOLDER = Path(__file__).parent / "r"
R = json.loads((FOLDER / "results.json").read_text())
TABLE = pl.read_csv(FOLDER / "table.csv")
BINARY = {"coin": "binary", "rare": "asymmetric", "rarer": "asymmetric"}

every_table = pytest.mark.parametrize("file", ["table", "gappy"])
every_weighting = pytest.mark.parametrize("weighted", ["equal", "weighted"])


def distances(file, weighted, method, **columns):
    ordinal = {"grade": gk.Ordinal(R["grades"], method), "stars": gk.Ordinal(method=method)}
    table = pl.read_csv(FOLDER / f"{file}.csv")[:, :10]
    weights = R["weights"] if weighted == "weighted" else None
    return gk.condensed(table, columns=BINARY | ordinal | columns, weights=weights)


@every_table
@every_weighting
def test_daisy(file, weighted):
    found = distances(file, weighted, "levels", skewed=gk.Numeric(log=True))
    assert_close(found, R[f"daisy {file} {weighted}"])


@every_table
@every_weighting
@pytest.mark.parametrize(
    ("ord", "method"), [("classic", "levels"), ("metric", "ranks"), ("podani",) * 2]
)
def test_gowdis(file, weighted, ord, method):
    assert_close(
        distances(file, weighted, method, constant="ignore"), R[f"{ord} {file} {weighted}"]
    )


def test_ade4_circular():
    assert_close(gk.condensed(TABLE[["month"]], columns={"month": gk.Circular(12)}), R["circular"])


def test_ade4_jaccard():
    rows = TABLE.select("^tag_.*$").to_dicts()
    assert_close(gk.condensed({"tags": [[k for k in row if row[k]] for row in rows]}), R["tags"])


def test_ade4_proportions():
    diet = TABLE[["seeds", "fruit", "insects"]]
    assert_close(gk.condensed(diet, columns={"diet": gk.Shares(diet.columns)}), R["shares"])


ANALYSED = pl.read_csv(FOLDER / "gappy.csv")[["normal", "count", "skewed", "colour"]]


@pytest.mark.parametrize("k", [2, 3, 4])
def test_pam_and_silhouette(k):
    pam, found = R[f"pam {k}"], gk.kmedoids(ANALYSED, k, missing="skip")
    assert found.loss <= pam["loss"][0] + 1e-12
    assert_close(gk.silhouette(ANALYSED, pam["labels"], missing="skip"), pam["silhouette"])


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted", "ward"])
def test_hclust(method):
    assert_close(cophenet(gk.linkage(ANALYSED, method, missing="skip")), R[f"hclust {method}"])


@pytest.mark.filterwarnings("ignore:An eigenvalue")
@pytest.mark.parametrize("sqrt", [True, False])
def test_cmdscale(sqrt):
    expected, space = R[f"cmdscale {str(sqrt).upper()}"], gk.pcoa(ANALYSED, 3, sqrt, missing="skip")
    points, eigenvalues = np.array(expected["points"]), np.array(expected["eigenvalues"])
    assert_close(space.coordinates, points * np.sign(points[0] * space.coordinates[0]))
    assert_close(space.eigenvalues, eigenvalues[:3])
    assert_close(space.explained, eigenvalues[:3] / eigenvalues.sum())
    assert_close(space.lowest_eigenvalue, eigenvalues[-1])
