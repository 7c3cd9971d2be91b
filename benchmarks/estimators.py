"""The scikit-learn estimators, and imputation."""

import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

import gowerkit as gk
from gowerkit import sklearn as gks

from . import tables
from .timing import THREADS, at_least, at_most, race, seconds


def split_diamonds():
    table = tables.sample(tables.real("diamonds"), 53_940)
    X, y = table.drop(columns="cut"), table["cut"]
    return X[10_000:], y[10_000:], X[:10_000]


def overhead():
    """Each estimator beside the function beneath it, on `diamonds` (`TV16` for the imputer)."""
    (X, y, new), tv, jobs = split_diamonds(), tables.real("TV16"), {"n_jobs": THREADS}
    search = partial(gk.nearest, X, new, threads=THREADS)
    pairs = {
        "KNeighborsClassifier": (lambda e: e.fit(X, y).predict(new), search),
        "KNeighborsRegressor": (lambda e: e.fit(X, X["price"]).predict(new), search),
        "KNeighborsTransformer": (
            lambda e: e.fit_transform(X),
            lambda: gk.Index(X, threads=THREADS).graph(5, include_self=True),
        ),
        "KMedoids": (lambda e: e.fit(X), partial(gk.kmedoids, X, 8, threads=THREADS)),
        "PCoA": (lambda e: e.fit_transform(X), partial(gk.pcoa, X, threads=THREADS)),
        "Imputer": (lambda e: e.fit_transform(tv), partial(gk.impute, tv, threads=THREADS)),
    }
    for name, (use, function) in pairs.items():
        ours, beneath = race(
            partial(use, getattr(gks, "Gower" + name)(**jobs)), function, rounds=15
        )
        yield {
            "Estimator": f"`Gower{name}`",
            "Time": seconds(ours),
            "Over the function": at_most(ours / beneath, 1.2),
        }


def one_hot_pipeline(algorithm):
    halved = make_pipeline(OneHotEncoder(sparse_output=False), FunctionTransformer(lambda x: x / 2))
    numbers = make_column_selector(dtype_include="number")
    return make_pipeline(
        make_column_transformer((MinMaxScaler(), numbers), remainder=halved),
        KNeighborsClassifier(p=1, algorithm=algorithm, n_jobs=THREADS),
    )


def classifying():
    """Fitting on the rest of `diamonds` and predicting the cut of 10,000 rows, beside a one-hot
    Manhattan pipeline with each of scikit-learn's algorithms."""
    X, y, new = split_diamonds()
    models = {"gowerkit": gks.GowerKNeighborsClassifier(n_jobs=THREADS)}
    models |= {name: one_hot_pipeline(name) for name in ("kd_tree", "ball_tree", "brute")}
    ours, *theirs = race(*(lambda m=m: m.fit(X, y).predict(new) for m in models.values()), rounds=9)
    times = dict(zip(models, map(seconds, [ours, *theirs]), strict=True))
    yield times | {"Faster by": at_least(min(theirs) / ours, 20)}


def knn_imputer(table, rows):
    """KNNImputer on scaled numbers and one-hot labels: the filled `rows`, and the seconds that
    all rows would take."""
    numeric = table.select_dtypes("number")
    low, width = numeric.min(), numeric.max() - numeric.min()
    flags = {
        name: pd.get_dummies(table[name], dtype=float).mask(table[name].isna(), axis=0)
        for name in table.columns.difference(numeric.columns)
    }
    wide = pd.concat({"": (numeric - low) / width, **flags}, axis=1)
    imputer, wide, start = KNNImputer().fit(wide.to_numpy()), wide.iloc[rows], time.perf_counter()
    wide[:] = imputer.transform(wide.to_numpy())
    taken = (time.perf_counter() - start) * len(table) / len(rows)
    labels = {name: wide[name].idxmax(axis=1) for name in flags}
    return (wide[""] * width + low).assign(**labels), taken


def median_or_mode(table):
    return table.fillna(table.median(numeric_only=True)).fillna(table.mode().iloc[0])


def imputing():
    """`TV16` with a further 2% of its cells masked at random. KNNImputer is timed on every 20th
    row and scaled. Errors are on the masked cells of those rows: the mean absolute error of
    numbers as a share of their range, and the share of wrong labels."""
    table = tables.real("TV16")
    gappy, rows = tables.with_gaps(table, 0.02), np.arange(0, len(table), 20)
    masked, numeric = (
        (gappy.isna() & table.notna()).iloc[rows],
        table.select_dtypes("number").columns,
    )
    labels, width = table.columns.difference(numeric), table[numeric].max() - table[numeric].min()
    calls = partial(gk.impute, gappy, threads=THREADS), partial(median_or_mode, gappy)
    ours, simple = zip((call().iloc[rows] for call in calls), race(*calls), strict=True)
    methods = {"gowerkit": ours, "KNNImputer": knn_imputer(gappy, rows), "median or mode": simple}
    for name, (filled, taken) in methods.items():
        errors = ((filled[numeric] - table.iloc[rows][numeric]).abs() / width).to_numpy()
        wrong = (filled[labels] != table.iloc[rows][labels]).to_numpy()
        yield {
            "Method": name,
            "Time": seconds(taken),
            "Numbers": f"{errors[masked[numeric].to_numpy()].mean():.3f}",
            "Labels": f"{wrong[masked[labels].to_numpy()].mean():.1%}",
            "gowerkit is faster by": at_least(taken / ours[1], 20) if name == "KNNImputer" else "",
        }


TABLES = [overhead, classifying, imputing]
