import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_close, assert_same
from sklearn import neighbors
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import random_case

import gowerkit as gk
from gowerkit import sklearn as gks

ESTIMATORS = [getattr(gks, name)() for name in gks.__all__]


def expected_failures(estimator):
    """The check shuffles the weighted rows. test_row_weights.py keeps their order."""
    if not isinstance(estimator, gks.GowerClustering | gks.GowerKMedoids):
        return {}
    reason = "the order of the rows decides which of two equal clusters comes first"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


FRAME = pd.DataFrame(random_case(300, ["floats", "iqr", "few", "binary"], [0, 0.1, 0.1]).table)
TRAIN, TEST = FRAME[:200], FRAME[200:]
TARGETS = np.random.default_rng(0).integers(3, size=200)


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: 1 - d])
def test_votes_are_scikit_learns_on_a_matrix_with_the_training_scales(weights):
    metric, new = (
        gk.fit(TRAIN, weights={"few2": 3}, missing="average"),
        pd.concat([TEST, TRAIN[:3]]),
    )
    known, asked = (gk.matrix(rows, TRAIN, metric=metric) for rows in (TRAIN, new))
    for name, y, method in (
        ("KNeighborsClassifier", np.array(["z", "x", "y"], object)[TARGETS], "predict_proba"),
        ("KNeighborsRegressor", np.column_stack([TARGETS, TARGETS**2]), "predict"),
    ):
        ours = getattr(gks, "Gower" + name)(weights=weights, column_weights={"few2": 3})
        theirs = getattr(neighbors, name)(weights=weights, metric="precomputed").fit(known, y)
        assert_close(getattr(ours.fit(TRAIN, y), method)(new), getattr(theirs, method)(asked))


def test_a_row_without_neighbours_gets_the_prior():
    model = gks.GowerKNeighborsRegressor(1).fit({"x": [1, 2, 3]}, [1, 1, 7])
    with pytest.warns(gk.GowerWarning, match="no neighbour"):
        assert model.predict({"x": [None, 3]}).tolist() == [3, 7]


@pytest.mark.parametrize(
    "estimator", [each for each in ESTIMATORS if not isinstance(each, gks.GowerHDBSCAN)], ids=str
)
def test_frames_match_by_name_after_clone_and_pickle(estimator):
    estimator = clone(clone(estimator).set_params(columns={"iqr1": gk.Numeric("iqr")}))
    estimator.fit(TRAIN, TARGETS)
    method = "predict" if hasattr(estimator, "predict") else "transform"
    expected = getattr(estimator, method)(TEST)
    found = getattr(pickle.loads(pickle.dumps(estimator)), method)(TEST[TEST.columns[::-1]])
    assert not np.any((found != expected).sum())
    assert estimator.metric_.columns == gk.fit(TRAIN, estimator.columns).columns


def test_the_estimators_give_what_the_functions_give():
    assert_same(
        gks.GowerKMedoids(4, random_state=3).fit_predict(FRAME), gk.kmedoids(FRAME, 4, 3).labels
    )
    dense, expected = gks.GowerHDBSCAN(9, 3).fit(FRAME), gk.hdbscan(FRAME, 9, 3)
    assert_same(dense.labels_, expected.labels)
    assert_same(dense.probabilities_, expected.probabilities)
    assert_same(gks.GowerPCoA().fit_transform(FRAME), gk.pcoa(FRAME).coordinates)
    pd.testing.assert_frame_equal(gks.GowerImputer().fit_transform(FRAME), gk.impute(FRAME))
    pd.testing.assert_frame_equal(gks.GowerImputer().fit(FRAME).transform(FRAME), gk.impute(FRAME))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_imputer_fills_columns_that_came_without_a_type(frame):
    imputer = gks.GowerImputer(1).fit(frame({"x": [0, 9], "c": ["a", "b"], "f": [True, False]}))
    filled = imputer.transform(frame({"x": [8], "c": [None], "f": [None]}))
    assert (filled["c"][0], filled["f"][0]) == ("b", False)


def test_a_grid_search_over_a_pipeline(penguins):
    pipeline = make_pipeline(gks.GowerImputer(), gks.GowerKNeighborsClassifier())
    grid = {"gowerkneighborsclassifier__n_neighbors": [1, 200]}
    search = GridSearchCV(pipeline, grid, n_jobs=2, cv=KFold(3, shuffle=True, random_state=0))
    search.fit(penguins.drop(columns="species"), penguins["species"])
    assert search.best_params_ == {"gowerkneighborsclassifier__n_neighbors": 1}
    assert search.best_score_ > 0.95


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_set_output(output):
    pipeline = make_pipeline(gks.GowerImputer(), gks.GowerPCoA()).set_output(transform=output)
    found = pipeline.fit(TRAIN).transform(TEST)
    assert (type(found).__module__.split(".")[0], list(found.columns)) == (
        output,
        ["gowerpcoa0", "gowerpcoa1"],
    )


def test_the_library_loads_no_optional_package():
    script = "import sys, gowerkit as gk; gk.nearest([[1], [2]], k=1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "matplotlib", "dask", "pandas"} & set(loaded)


def test_a_pickled_imputer_holds_no_ignored_column(penguins):
    table = penguins.assign(mail=[f"user{at}@example.org" for at in penguins.index])
    imputer = gks.GowerImputer(columns={"mail": "ignore"}).fit(table)
    assert b"example.org" not in (saved := pickle.dumps(imputer))
    assert pickle.loads(saved).transform(table).equals(imputer.transform(table))


@pytest.mark.parametrize("name", ["KNeighborsRegressor", "Clustering", "KMedoids", "Imputer"])
def test_after_an_array_a_frames_columns_go_by_position(name):
    X = np.random.default_rng(0).normal(size=(60, 2)) * [1, 100]
    X[::7, 0] = np.nan
    estimator = getattr(gks, "Gower" + name)().fit(X, X[:, 1])
    ask = getattr(estimator, "predict", None) or estimator.transform
    assert_close(ask(pd.DataFrame(X, columns=[1, 0])), ask(X))


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_predicting_many_classes_needs_no_table_of_probabilities(monkeypatch):
    X, y = np.sqrt(np.arange(3000))[:, None], np.arange(3000) // 3
    classifier = gks.GowerKNeighborsClassifier(4).fit(X, y)
    expected = classifier.predict_proba(X).argmax(axis=1)
    monkeypatch.setattr("gowerkit._util.machine.free_memory", lambda: 10**7)
    with pytest.raises(gk.TooLargeError, match=r"1,000 classes.*use predict"):
        classifier.predict_proba(X.repeat(20, axis=0))
    assert_close(classifier.predict(X.repeat(20, axis=0))[::20], expected)
