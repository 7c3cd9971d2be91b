"""Passes that threads share give what one pass over the whole table gives."""

import threading
import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gowerkit as gk
from gowerkit.analysis.clustering.spanning_tree import mutual_reachability
from gowerkit.analysis.imputation import rules
from gowerkit.engine import passes
from gowerkit.engine.scheduler import Scheduler
from gowerkit.metric import means, reading
from gowerkit.table import read_table, series


@contextmanager
def all_tables_long():
    with pytest.MonkeyPatch.context() as patch:
        for module in passes, means, reading, rules:
            patch.setattr(module, "LONG", 1)
        patch.setattr(passes, "STRETCH", 64)
        patch.setattr(passes, "_SAMPLED_A_BAND", 2)
        yield


@given(st.lists(st.sampled_from([0.0, -0.0, 1.0, np.inf, np.nan]) | st.floats(), max_size=200))
def test_stable_order(values):
    values = np.array(values, float)
    with all_tables_long():
        order = passes.stable_order(values, Scheduler(2))
    assert order.tolist() == np.argsort(values, kind="stable").tolist()


JOBS = {
    "fit": lambda t, **n: [dict(gk.fit(t, **n).means), str(gk.fit(t, **n).describe())],
    "nearest": lambda t, **n: tuple(gk.nearest(t, **n)),
    "outliers": lambda t, **n: [gk.outliers(t, q, **n).scores for q in (None, t[::2])],
    "drift": lambda t, **n: str(gk.drift(t[::2], t[1::2], **n)),
    "leaks": lambda t, **n: str(gk.leaks(t[:200], t[::2], t[1::2], **n)),
    "hdbscan": lambda t, **n: gk.hdbscan(t, **n).probabilities,
    "impute": lambda t, **n: gk.impute(t, **n).to_csv(),
    "linkage": lambda t, **n: gk.linkage(t.dropna(), "single", **n),
}


@pytest.mark.parametrize("job", JOBS)
def test_jobs_give_the_same(job, penguins, monkeypatch):
    monkeypatch.setattr(mutual_reachability, "_FEWEST_FOR_BORUVKA", 1)
    table = pd.concat([penguins, penguins[:40]], ignore_index=True)
    table.loc[7, "body_mass_g"] = 99_999
    expected = JOBS[job](table, threads=1)
    with all_tables_long():
        np.testing.assert_equal(JOBS[job](table, threads=3), expected)


@given(st.integers(0, 99), st.floats(0.01, 10))
def test_a_tally_gives_the_same_mean(seed, scale):
    random = np.random.default_rng(seed)
    values = np.where(random.random(3000) < 0.1, np.nan, random.normal(size=3000))
    columns = {"x": gk.Numeric(range=scale * 1000)}  # so wide that the bins are few
    expected = gk.fit({"x": values}, columns).means["x"]
    with all_tables_long():
        assert gk.fit({"x": values}, columns).means["x"] == pytest.approx(expected, rel=2e-7)


def test_the_first_faulty_column_is_named():
    table = {"a": [1, 2, 3], "b": [1, np.inf, 3], "c": [np.inf, 2, 3]}
    with all_tables_long():
        with pytest.raises(gk.GowerError, match="'b'"):
            gk.matrix(table, threads=3)
        assert gk.matrix(table, columns=dict.fromkeys("bc", "ignore"), threads=3).max() == 1


def test_only_the_calling_thread_warns():
    answers = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    with pytest.warns(gk.GowerNote):
        metric, threads = gk.fit(dict.fromkeys("abcdef", answers), literal=False), []
    answers = ["Never", "Purple", "Often"]
    with all_tables_long(), warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda *_: threads.append(threading.get_ident())
        gk.matrix(dict.fromkeys("abcdef", answers), metric=metric, threads=3)
    assert len(threads) >= 6 and set(threads) == {threading.get_ident()}


def test_objects_coded_by_address(monkeypatch):
    twin = "".join(["re", "d"])  # equal to another, at an address of its own
    cells = np.array(["blue", None, "red", twin, np.nan, 3, pd.NA] * 50, object)
    frame = pd.DataFrame({"x": pd.Series(np.repeat(cells, 4), dtype=object)})[::2]
    expected = read_table(frame)["x"]
    monkeypatch.setattr(series, "_MANY_OBJECTS", 1)
    found = read_table(frame)["x"]
    assert found.values == expected.values == ["blue", "red", 3]
    assert found.codes.tolist() == expected.codes.tolist()
