"""The GPU's results against the processor's. test_cuda.py runs these, on a GPU if there is one.

The simulator must be chosen before Numba loads, and is slow, so there the tables are small.
"""

import warnings

import numpy as np
import pytest
from helpers import allow_undefined, assert_same
from tables import SORTS, random_case

import gowerkit as gk
from gowerkit.engine.cuda import runtime
from gowerkit.neighbors.cuda import scan, screening

pytestmark = [allow_undefined, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

FEW, MANY = (7, 70) if runtime.SIMULATED else (700, 5000)
RULES = ["skip", "average", "distinct"]
SCREENED = ["floats", "given", "few", "many", "asymmetric", "levels", "binary", "hours"]


def same_on_both(job, *arguments, **options):
    assert_same(job(*arguments, **options, device="cuda"), job(*arguments, **options))


@pytest.mark.parametrize("missing", RULES)
@pytest.mark.parametrize("weights", [None, "balanced"])
def test_matrices_of_every_kind(missing, weights):
    case = random_case(max(FEW, 150), list(SORTS), [0, 0.2], missing=missing, weights=weights)
    metric, x = gk.fit(case.table, **case.options), case.take(range(FEW))
    same_on_both(gk.matrix, x, metric=metric)
    same_on_both(gk.condensed, x, np.float32, metric=metric)


def test_every_form_against_a_longer_table():
    case = random_case(
        MANY + 20, ["tags_in_lists", "huge", "most", "ties"], 0.05, missing="average"
    )
    same_on_both(gk.matrix, case.take(range(FEW // 3)), case.table, **case.options)


def test_undefined_pairs_get_the_same_warning():
    table, messages = {"a": [1, None, 5, None], "b": [None, 2, 3, None]}, []
    for device in "cpu", "cuda":
        with warnings.catch_warnings(record=True, action="always") as caught:
            gk.matrix(table, device=device)
        messages.append([str(each.message) for each in caught if each.category is gk.GowerWarning])
    assert messages[0] == messages[1] != []
    same_on_both(gk.condensed, table, undefined=0.5)


@pytest.fixture
def small_threads(monkeypatch):
    """A thread's 8 by 8 pairs of 256 queries would take the simulator minutes."""
    if runtime.SIMULATED:
        for module in screening, scan:
            monkeypatch.setattr(module, "SIDE", 2)
            monkeypatch.setattr(module, "GROUP", 4)


@pytest.mark.parametrize(
    ("missing", "weights"),
    [("skip", None), ("average", "balanced"), ("average", None), ("distinct", None)],
)
def test_screened_neighbours(missing, weights, small_threads):
    case = random_case(2 * MANY, SCREENED, [0, 0.1, 0.1], missing=missing, weights=weights)
    queries, table = case.take(range(FEW)), case.take(range(FEW, case.rows))
    same_on_both(gk.nearest, table, queries, 3, **case.options)


def test_neighbours_of_kinds_that_have_no_screen(small_threads):
    case = random_case(MANY, ["tags", "podani", "huge", "shares", "hours", "text_in_lists"], 0.1)
    same_on_both(gk.nearest, case.table, case.take(range(FEW)), 3, **case.options)


def test_ties_classes_and_rows_with_no_value(small_threads):
    table = random_case(MANY, ["ties", "few"], 0.3).table
    same_on_both(gk.nearest, table, k=FEW, by="few1")


def test_a_mask_and_places(small_threads):
    table, options = random_case(MANY, ["near_places", "few"], 0.1)
    same_on_both(gk.nearest, table, k=2, by="few1", where=np.arange(MANY) % 9 == 0, **options)


def test_work_larger_than_the_memory_is_streamed(monkeypatch, small_threads):
    monkeypatch.setattr(runtime, "room", lambda: 60 * MANY // (7 if runtime.SIMULATED else 1))
    case = random_case(MANY if runtime.SIMULATED else 1500, ["floats"], 0.1, missing="average")
    for job in gk.matrix, gk.condensed, gk.nearest:
        same_on_both(job, case.table, **case.options)
    same_on_both(lambda **how: np.vstack(list(gk.blocks(case.table, rows=33, **how))))


def test_long_lists_and_packed_traits():
    case = random_case(FEW, ["asymmetric"] * 9)
    tags = [[1, 2], list(range(30_000)), *([at] for at in range(FEW - 2))]
    metric = gk.fit(case.table | {"tags": tags}, **case.options)
    others = random_case(400, ["asymmetric"] * 9).table | {"tags": [[1]] * 399 + [tags[1]]}
    same_on_both(gk.matrix, case.take([0, 1]) | {"tags": tags[:2]}, others, metric=metric)
