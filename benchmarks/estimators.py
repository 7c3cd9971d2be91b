"""The scikit-learn estimators."""

from functools import partial

from sklearn.compose import make_column_selector, make_column_transformer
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
    """Each estimator beside the function beneath it, on `diamonds` (5,000 rows of `TV16` for the
    imputer)."""
    (X, y, new), tv, jobs = split_diamonds(), tables.real("TV16")[:5000], {"n_jobs": THREADS}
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


TABLES = [overhead, classifying]
