"""Outliers among rows of one class, on tables with planted errors, and on clean tables."""

import numpy as np
import pandas as pd
from pyod.models.ecod import ECOD
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import gowerkit as gk

from . import scores, tables
from .timing import THREADS, at_most, race, seconds

CLASSES = {"penguins": "species", "attrition": "Attrition", "credit_data": "Status"}
CLASSES |= {"wa_churn": "churn", "mlc_churn": "churn", "hpc_data": "class", "cells": "class"}
CLASSES |= {"OJ": "Purchase", "lending_club": "Class", "diamonds": "cut", "Sacramento": "type"}
CLASSES |= {"stackoverflow": "Remote", "ames": "Bldg_Type"}
UNTUNED = ["penguins", "hpc_data", "cells", "OJ", "lending_club", "stackoverflow", "concrete"]
UNTUNED += ["GSSvocab", "Fertility", "military", "flights"]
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
    "Plain distance": lambda table: np.nan_to_num(
        gk.nearest(table, k=20, weights="balanced", threads=THREADS).distances.mean(axis=1)
    ),
    "Isolation forest": lambda table: (
        -IsolationForest(random_state=0).fit(x := one_hot(table)).score_samples(x)
    ),
    "LOF": lambda table: -LocalOutlierFactor().fit(one_hot(table)).negative_outlier_factor_,
    "ECOD": lambda table: ECOD().fit(one_hot(table)).decision_scores_,
}


def at_most_rows(name, rows):
    return tables.sample(tables.real(name), min(rows, len(tables.real(name))))


def other_classes():
    """Finding rows of other classes, which are 5% among at most 1,000 of the largest class. Each
    entry is the mean area under the ROC curve in three draws: 1 is perfect, and 0.5 is chance. The
    score was not tuned on this task in these tables. The plain distance is the mean to the 20
    nearest under balanced weights; the peers get standardised numbers and one-hot labels."""

    def areas(name, target):
        table, found = tables.real(name), []
        is_usual = table[target] == table[target].mode()[0]
        for seed in range(3):
            usual = table[is_usual].sample(min(1000, is_usual.sum()), random_state=seed)
            rows = pd.concat([usual, table[~is_usual].sample(len(usual) // 20, random_state=seed)])
            truth, rows = ~is_usual[rows.index], rows.drop(columns=target)
            found.append([roc_auc_score(truth, score(rows)) for score in DETECTORS.values()])
        return np.mean(found, axis=0)

    cases = ((name, areas(name, target)) for name, target in CLASSES.items())
    yield from scores.compared(scores.UNTUNED, cases, DETECTORS, [".3f"])


def planted():
    """The same area for errors planted in 2% of at most 4,000 rows: first wild values, then rows
    whose every cell comes from another row."""

    def areas(name):
        table, random = at_most_rows(name, 4000), np.random.default_rng(0)
        rows = random.choice(len(table), len(table) // 50, replace=False)
        spoilt = [plant(table, rows, random) for plant in (wild, mixed_up)]
        truth = table.index.isin(rows)
        return [[roc_auc_score(truth, own(each)) for each in spoilt] for own in DETECTORS.values()]

    for heading, names in (scores.UNTUNED, UNTUNED[:8]), (scores.TUNED, PLANTED_IN):
        cases = ((name, areas(name)) for name in names)
        yield from scores.compared(heading, cases, DETECTORS, [".3f", ".3f"])


def clean_scores():
    """The share of rows that reach a score in 21 tables as published, of at most 4,000 rows; and
    of rows with planted errors in 18 of them. The score was tuned on ten of these tables."""
    clean, spoilt = [], {wild: [], mixed_up: []}
    for name in PLANTED_IN + UNTUNED:
        table, random = at_most_rows(name, 4000), np.random.default_rng(0)
        clean.append(gk.outliers(table).scores)
        rows = random.choice(len(table), len(table) // 50, replace=False)
        for plant, found in spoilt.items() if name not in UNTUNED[8:] else ():
            found.append(gk.outliers(plant(table, rows, random)).scores[rows])
    for least in 1.5, 2, 3:
        own, wilds, mixes = (
            [np.mean(found >= least) for found in each] for each in (clean, *spoilt.values())
        )
        yield {
            "Score": f"{least} or more",
            "Clean rows, median table": f"{np.median(own):.1%}",
            "Worst table": f"{max(own):.1%}",
            "Wild values": f"{np.mean(wilds):.0%}",
            "Mixed-up rows": f"{np.mean(mixes):.0%}",
        }


def outlier_time():
    """`outliers` beside `nearest` with k = 20. The target is for a search under balanced weights,
    which `outliers` has to make; under equal weights the tree prunes more."""
    for name in ("credit_data", "ames", "lending_club", "diamonds", "TV16"):
        table = tables.real(name)
        ours, balanced, equal = race(
            lambda t=table: gk.outliers(t, threads=THREADS),
            lambda t=table: gk.nearest(t, k=20, weights="balanced", threads=THREADS),
            lambda t=table: gk.nearest(t, k=20, threads=THREADS),
            budget=2,
        )
        yield {
            "Table": name,
            "Rows": f"{len(table):,}",
            "outliers": seconds(ours),
            "Over nearest, balanced": at_most(ours / balanced, 1.5),
            "Equal weights": at_most(ours / equal, 1.5),
        }


TABLES = [other_classes, planted, clean_scores, outlier_time]
