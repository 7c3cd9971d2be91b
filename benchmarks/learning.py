"""Learnt weights: predictions beside forests, and imputation beside missForest."""

from functools import cache, partial

import numpy as np
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold

import gowerkit as gk
from gowerkit.sklearn import GowerKNeighborsClassifier, GowerKNeighborsRegressor

from . import forests, scores, tables
from .timing import THREADS, at_least, at_most, once, peak_memory, race, seconds, times

# The method was tuned on the first tables. The others were not run until it was settled.
TUNED = [
    ("diamonds", "cut"),
    ("diamonds", "price"),
    ("ames", "Sale_Price"),
    ("credit_data", "Status"),
    ("wa_churn", "churn"),
    ("TV16", "votetrump"),
    ("concrete", "compressive_strength"),
    ("hpc_data", "class"),
]
UNTOUCHED = [
    ("mlc_churn", "churn"),
    ("hotel_rates", "avg_price_per_room"),
    ("Sacramento", "price"),
    ("CPS1988", "wage"),
    ("stackoverflow", "Salary"),
    ("OJ", "Purchase"),
    ("cells", "class"),
]
IMPUTED = ["diamonds", "credit_data", "wa_churn", "hpc_data", "concrete"]
IMPUTED_UNTOUCHED = ["mlc_churn", "Sacramento", "CPS1988", "GSSvocab", "OJ"]


def gower(X, y, new, is_label, weights="supervised"):
    model = GowerKNeighborsClassifier if is_label else GowerKNeighborsRegressor
    return model(column_weights=weights, n_jobs=THREADS).fit(X, y).predict(new)


PREDICTORS = {
    "Supervised": gower,
    "Plain": partial(gower, weights=None),
    "Random forest": forests.random_forest,
    "Boosted trees": forests.boosted_trees,
}


def task(name, target, rows):
    table = tables.real(name).dropna(subset=target)
    table = tables.sample(table, min(rows, len(table)))
    return table.drop(columns=target), table[target], target in forests.label_columns(table)


def score(predictor, X, y, is_label):
    found = [
        (accuracy_score if is_label else r2_score)(
            y[test], predictor(X.iloc[train], y[train], X.iloc[test], is_label)
        )
        for train, test in KFold(4).split(X)
    ]
    return np.mean(found)


def predictions():
    """Accuracy for labels and R² for numbers, by four-fold cross-validation on 4,000 rows at most.
    Higher is better. "Supervised" is gowerkit with `column_weights="supervised"`, and "Plain" is
    without it. The peers are scikit-learn's, with their defaults, on one-hot labels."""

    def case(name, target):
        data = task(name, target, 4000)
        return f"{name}, {target}", [score(each, *data) for each in PREDICTORS.values()]

    for heading, listed in (scores.UNTUNED, UNTOUCHED), (scores.TUNED, TUNED):
        yield from scores.compared(heading, (case(*own) for own in listed), PREDICTORS, [".3f"])


def predicting_time():
    """Fitting on 40,000 rows and predicting 10,000, with `column_weights="supervised"`: the time,
    then the accuracy or R². The ratio is to the faster peer."""
    for name, target in ("diamonds", "cut"), ("diamonds", "price"), ("flights", "arr_delay"):
        X, y, is_label = task(name, target, 50_000)
        X = X.drop(columns="tailnum", errors="ignore")  # too many labels for one-hot columns
        row, taken = {"Table": f"{name}, {target}"}, []
        gower(X[:3000], y[:3000], X[:3000], is_label)
        for key in "Supervised", "Random forest", "Boosted trees":
            own, predicted = once(PREDICTORS[key], X[:40_000], y[:40_000], X[40_000:], is_label)
            found = (accuracy_score if is_label else r2_score)(y[40_000:], predicted)
            row[key] = f"{seconds(own)}; {found:.3f}"
            taken.append(own)
        yield row | {"Faster by": times(min(taken[1:]) / taken[0])}


def masked(name, share, rows=2000):
    table = tables.real(name).dropna()
    table = tables.sample(table, min(rows, len(table)))
    return table, tables.with_gaps(table, share)


def errors(table, gappy, filled):
    """Each column's root mean squared error over its standard deviation, or its share of wrong
    labels, averaged over the columns of each sort."""
    labels, numbers, wrong = forests.label_columns(table), [], []
    for name in table:
        truth, guess = (each[name][gappy[name].isna()] for each in (table, filled))
        if name in labels:
            wrong.append((truth != guess).mean())
        else:
            numbers.append(np.sqrt(((truth - guess) ** 2).mean()) / table[name].std())
    return np.array([np.mean(numbers), np.mean(wrong) if wrong else np.nan])


IMPUTERS = {
    "gowerkit": partial(gk.impute, threads=THREADS),
    "missForest": forests.miss_forest,
    "miceforest": forests.mice_forest,
    "KNNImputer": forests.knn_imputer,
    "Mean or mode": forests.mean_or_mode,
}


ERRORS = [".3f", ".1%"]


@cache
def filling(name):
    """Each imputer's seconds and errors. The peers are slow, so both tables use this one run."""
    table, gappy = masked(name, 0.2)
    IMPUTERS["gowerkit"](gappy)  # to compile
    runs = [once(each, gappy) for each in IMPUTERS.values()]
    return [taken for taken, _ in runs], [errors(table, gappy, filled) for _, filled in runs]


def imputations():
    """20% of the cells are masked at random, in 2,000 complete rows at most. Each entry is the
    numbers' root mean squared error in standard deviations, then the share of wrong labels. Both
    are means over the columns, and lower is better. missForest is our own implementation of the
    paper, on scikit-learn's forests."""
    for heading, names in (scores.UNTUNED, IMPUTED_UNTOUCHED), (scores.TUNED, IMPUTED):
        cases = ((name, filling(name)[1]) for name in names)
        yield from scores.compared(heading, cases, IMPUTERS, ERRORS, min)


def imputing_time():
    """Filling 20% of the cells of 2,000 rows at most, each timed once. The ratio is to our own
    implementation of missForest."""
    for heading, names in (scores.UNTUNED, IMPUTED_UNTOUCHED), (scores.TUNED, IMPUTED):
        for name in names:
            taken = dict(zip(IMPUTERS, filling(name)[0], strict=True))
            del taken["Mean or mode"]
            yield {
                heading: name,
                **{key: seconds(own) for key, own in taken.items()},
                "Faster by": at_least(taken["missForest"] / taken["gowerkit"], 20),
            }


def large_imputation():
    """A larger table, which the method was tuned on, with 10% of the cells masked: the time, then
    the errors in numbers and labels."""
    table, gappy = masked("diamonds", 0.1, 50_000)
    IMPUTERS["gowerkit"](gappy)  # to compile
    row, taken = {"Table": "diamonds, 50,000 rows"}, {}
    for key in "gowerkit", "missForest":
        taken[key], filled = once(IMPUTERS[key], gappy)
        wrong = map(format, errors(table, gappy, filled), ERRORS)
        row[key] = f"{seconds(taken[key])}; {', '.join(wrong)}"
    yield row | {"Faster by": at_least(taken["missForest"] / taken["gowerkit"], 20)}


def imputing_growth():
    """`flights` with its own gaps, grown. Memory is the whole process's peak."""
    source = "tables.grown(tables.real('flights'), {})"
    sizes = (eval(source.format(rows)) for rows in (100_000, 1_000_000))
    small, large = race(*(partial(IMPUTERS["gowerkit"], table) for table in sizes), rounds=2)
    _, peak = peak_memory(f"table = {source.format(10**6)}", f"gk.impute(table, threads={THREADS})")
    yield {
        "100,000 rows": seconds(small),
        "A million": seconds(large),
        "Ratio": at_most(large / small, 15),
        "Memory": f"{peak / 1e9:.2f} GB" + " (misses 2 GB)" * (peak > 2e9),
    }


TABLES = [
    predictions,
    predicting_time,
    imputations,
    imputing_time,
    large_imputation,
    imputing_growth,
]
