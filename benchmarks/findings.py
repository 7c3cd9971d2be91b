"""Outliers on tables with planted errors, and the assessment of clusters."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, race, seconds

PLANTED_IN = ["attrition", "credit_data", "diamonds", "ames", "wa_churn", "TV16"]
PLANTED_IN += ["mlc_churn", "hotel_rates", "Sacramento", "CPS1988"]


def wild(table, rows, random):
    """One number in each row is put 1 to 10 spreads beyond its 99th percentile."""
    numeric = [name for name in table.select_dtypes("number") if table[name].nunique() > 10]
    table = table.astype(dict.fromkeys(numeric, float))
    low, high = table[numeric].quantile(0.01), table[numeric].quantile(0.99)
    for row, name in zip(rows, random.choice(numeric, len(rows)), strict=True):
        table.loc[row, name] = high[name] + random.uniform(1, 10) * (high[name] - low[name])
    return table


def mixed_up(table, rows, random):
    """Each cell of the rows comes from another row."""
    table = table.copy()
    for name in table:
        table.loc[rows, name] = table[name].to_numpy()[random.integers(len(table), size=len(rows))]
    return table


def one_hot(table):
    numbers = table.select_dtypes("number")
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    labels = table.drop(columns=numbers.columns)
    return pd.concat([scaled, *(pd.get_dummies(labels[c]) for c in labels)], axis=1).to_numpy(float)


DETECTORS = {
    "gowerkit": lambda table: gk.outliers(table, threads=THREADS).scores,
    "Isolation forest": lambda table: (
        -IsolationForest(random_state=0).fit(x := one_hot(table)).score_samples(x)
    ),
    "LOF": lambda table: -LocalOutlierFactor().fit(one_hot(table)).negative_outlier_factor_,
}


def planted(detectors=DETECTORS):
    """The area under the ROC curve for errors planted in 2% of at most 4,000 rows: first wild
    values, then rows whose every cell comes from another row. The peers get standardised numbers
    and one-hot labels."""
    found = []
    for name in PLANTED_IN:
        table, random = tables.real(name), np.random.default_rng(0)
        table = tables.sample(table, min(4000, len(table)))
        rows = random.choice(len(table), len(table) // 50, replace=False)
        spoilt, truth = (
            [plant(table, rows, random) for plant in (wild, mixed_up)],
            table.index.isin(rows),
        )
        found.append(
            [[roc_auc_score(truth, f(each)) for each in spoilt] for f in detectors.values()]
        )
        yield {"Table": name, **_areas(detectors, found[-1])}
    yield {"Table": "Mean", **_areas(detectors, np.mean(found, axis=0))}


def _areas(detectors, areas):
    return {name: "{:.3f}, {:.3f}".format(*own) for name, own in zip(detectors, areas, strict=True)}


def outlier_time():
    """`outliers` beside `nearest` with k = 5."""
    for name in ("credit_data", "lending_club", "diamonds", "TV16", "flights"):
        table = tables.real(name)
        ours, search = race(
            lambda t=table: gk.outliers(t, threads=THREADS),
            lambda t=table: gk.nearest(t, threads=THREADS),
        )
        yield {
            "Table": name,
            "Rows": f"{len(table):,}",
            "outliers": seconds(ours),
            "Over nearest": at_most(ours / search, 1.5),
        }


CLUSTERBOOT = """
x <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
took <- system.time(found <- fpc::clusterboot(
  cluster::daisy(x, "gower"), B = 100, distances = TRUE, bootmethod = "boot",
  clustermethod = fpc::claraCBI, k = 4, usepam = TRUE, seed = 1, count = FALSE))
cat(took[["elapsed"]], sort(found$bootmean))
"""


def stability():
    """`assess` beside R's `fpc::clusterboot` with `pam`: four clusters and 100 resamples. The
    stabilities are sorted."""
    for name, rows in (("penguins", 333), ("credit_data", 1000), ("wa_churn", 2000)):
        table = tables.sample(tables.real(name).dropna(), rows)
        found = gk.kmedoids(table, 4)
        (ours,) = race(lambda t=table, f=found: gk.assess(t, f, threads=THREADS))
        row = {"Table": name, "Rows": f"{rows:,}", "assess": seconds(ours)}
        row["Stability"] = _listed(gk.assess(table, found).stability)
        if shutil.which("Rscript"):
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(path := Path(folder, "table.csv"), index=False)
                said = subprocess.check_output(
                    ["Rscript", "-e", CLUSTERBOOT, path], stderr=subprocess.DEVNULL
                )
            theirs, *means = map(float, said.split())
            row |= {"In R": _listed(means), "Faster": at_least(theirs / ours, 20)}
        yield row


def _listed(values):
    return ", ".join(f"{value:.2f}" for value in sorted(values))


def verdict_time():
    """What the verdict adds to clustering a million rows, with k chosen from 2 to 8 or given."""
    table = tables.grown(tables.real("diamonds"), 1_000_000)
    for k in (None, 5):
        found = gk.kmedoids(table, k, threads=THREADS)
        clustering, verdict = race(
            lambda k=k: gk.kmedoids(table, k, threads=THREADS),
            lambda f=found: gk.assess(table, f, threads=THREADS),
            rounds=2,
        )
        yield {
            "k": k or "2 to 8",
            "kmedoids": seconds(clustering),
            "assess": seconds(verdict),
            "Both, over kmedoids": at_most(1 + verdict / clustering, 1.5),
        }


TABLES = [planted, outlier_time, stability, verdict_time]
