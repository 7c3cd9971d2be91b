"""The peers of learnt weights: tree ensembles, and imputers."""

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.impute import KNNImputer

from .timing import THREADS


def label_columns(table):
    """Text, and numbers that take only two values."""
    numbers = table.select_dtypes("number")
    return [name for name in table if name not in numbers or table[name].nunique() <= 2]


def one_hot(table, like=None):
    wide = pd.get_dummies(table, dtype=np.float32)
    return wide if like is None else wide.reindex(columns=like.columns, fill_value=0)


def random_forest(X, y, new, is_label):
    forest = ensemble.RandomForestClassifier if is_label else ensemble.RandomForestRegressor
    X = one_hot(X)
    return forest(n_jobs=THREADS, random_state=0).fit(X, y).predict(one_hot(new, X))


def boosted_trees(X, y, new, is_label):
    model = (
        ensemble.HistGradientBoostingClassifier
        if is_label
        else ensemble.HistGradientBoostingRegressor
    )
    X = one_hot(X)
    return model(random_state=0).fit(X, y).predict(one_hot(new, X))


def mean_or_mode(table):
    labels = label_columns(table)
    return table.fillna(
        {name: table[name].mode()[0] if name in labels else table[name].mean() for name in table}
    )


def miss_forest(table):
    """As Stekhoven and Bühlmann (2012) describe it: 100 trees for each column in turn, in rounds
    until the fills change more than they did the round before, and ten at most."""
    labels, gaps, filled = label_columns(table), table.isna(), mean_or_mode(table)
    numbers, before = table.columns.difference(labels), np.full(2, np.inf)
    for _ in range(10):
        last = filled.copy()
        for name in gaps.sum().sort_values().loc[lambda counts: counts > 0].index:
            forest = (
                ensemble.RandomForestClassifier
                if name in labels
                else ensemble.RandomForestRegressor
            )
            model = forest(max_features="sqrt", n_jobs=THREADS, random_state=0)
            X, rows = one_hot(filled.drop(columns=name)).to_numpy(np.float32), gaps[name].to_numpy()
            filled.loc[rows, name] = model.fit(X[~rows], filled[name][~rows]).predict(X[rows])
        moved = ((filled[numbers] - last[numbers]) / table[numbers].std()) ** 2
        change = np.array([moved.sum().sum(), (filled[labels] != last[labels]).sum().sum()])
        if (change >= before).all():
            return last
        before = change
    return filled


def knn_imputer(table):
    """On scaled numbers and one-hot labels."""
    labels = label_columns(table)
    numbers = table.drop(columns=labels)
    low, width = numbers.min(), numbers.max() - numbers.min()
    flags = {
        name: pd.get_dummies(table[name], dtype=float).mask(table[name].isna(), axis=0)
        for name in labels
    }
    wide = pd.concat({"": (numbers - low) / width, **flags}, axis=1)
    wide[:] = KNNImputer().fit_transform(wide.to_numpy())
    return (wide[""] * width + low).assign(**{name: wide[name].idxmax(axis=1) for name in labels})


def mice_forest(table):
    """Two iterations of `miceforest`, with its best guess in place of a random draw."""
    import miceforest

    labels = label_columns(table)
    typed = table.astype(dict.fromkeys(labels, "category"))
    kernel = miceforest.ImputationKernel(typed, mean_match_candidates=0, random_state=0)
    kernel.mice(2, num_threads=THREADS)
    return kernel.complete_data().astype(table.dtypes)
