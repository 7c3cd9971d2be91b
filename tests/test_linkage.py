import tracemalloc

import numpy as np
import pytest
from helpers import assert_close
from hypothesis import given
from scipy.cluster import hierarchy
from tables import cases, random_case

import gowerkit as gk


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted", "ward"])
def test_each_method_is_scipys(method):
    case = random_case(
        2500 if method == "single" else 300,
        ["floats", "iqr", "few"],
        [0, 0, 0.1],
        missing="average",
    )
    distances = gk.condensed(case.table, **case.options) ** (0.5 if method == "ward" else 1)
    found, expected = (
        gk.linkage(case.table, method, **case.options),
        hierarchy.linkage(distances, method),
    )
    assert_close(found, expected)


@pytest.mark.kernels
@given(cases(sizes=(2, 3, 7, 63, 65, 70)))
def test_single_linkage_with_ties_and_gaps(case):
    options = case.options | {"undefined": 0.5}
    found = gk.linkage(case.table, "single", **options)
    expected = hierarchy.linkage(gk.condensed(case.table, **options), "single")
    assert hierarchy.is_valid_linkage(found)
    assert_close(hierarchy.cophenet(found), hierarchy.cophenet(expected))


@pytest.mark.parametrize(("method", "matrices"), [("single", 0.1), ("average", 1.1), ("ward", 1.1)])
def test_the_matrix_is_held_once_at_most(method, matrices):
    table = np.random.default_rng(0).random((2000, 3))
    gk.linkage(table[:9], method)
    tracemalloc.start()
    gk.linkage(table, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrices * 8 * 2000 * 1999 / 2


def test_bad_input():
    with pytest.raises(gk.TooLargeError, match=r"kmedoids and method='single'"):
        gk.linkage(np.zeros((3_000_000, 1)))
    with pytest.raises(gk.GowerError, match="Did you mean 'average'"):
        gk.linkage([[1], [2]], "avrage")
    with pytest.raises(gk.GowerError, match="two rows"):
        gk.linkage([[1]])
    with pytest.raises(gk.GowerError, match="rows 0 and 1"):
        gk.linkage([[1, None], [None, 2]], "single")
    with pytest.raises(gk.GowerError, match=r"no value at all: 2\. Drop"):
        gk.linkage([[1], [2], [None]])
