"""Stored results of R's daisy, gowdis and ade4, which tests/r/regenerate.R writes."""

import json
from pathlib import Path

import polars as pl
import pytest
from helpers import assert_close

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
