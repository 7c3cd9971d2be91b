"""Searches that count shared tokens equal a stable sort of the matrix, bit for bit."""

import pickle

import numpy as np
import pytest
from helpers import allow_undefined, searched_matrix
from tables import Case, random_case
from test_neighbors import assert_nearest, assert_within

import gowerkit as gk
from gowerkit.neighbors import inverted_index, postings, scan_count, searcher

pytestmark = allow_undefined


def assert_exact(case, asked, by=None):
    """For the last rows as queries, among the rest."""
    rows = case.rows - asked
    table, queries = case.take(range(rows)), case.take(range(rows, case.rows))
    index = pickle.loads(pickle.dumps(gk.Index(table, by=by, **case.options)))
    distances = searched_matrix(queries, table, index.metric)
    if by:
        distances[np.array(queries[by])[:, None] != np.array(table[by])] = np.nan
    radius = np.nanquantile(distances, 0.01)
    assert_nearest(index.nearest(queries, 4), distances)
    assert_within(index.within(radius, queries), distances, radius)
    for share in 0.03, 0.7:
        mask = np.random.default_rng(0).random(rows) < share
        assert_nearest(index.nearest(queries, 4, where=mask), np.where(mask, distances, np.nan))
    return index


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("sorts", "gaps", "missing", "by"),
    [
        (["text_in_lists"], 0, "average", None),
        (["text_in_lists", "tags_in_lists", "text"], 0.2, "skip", None),
        (["text_in_lists", "floats", "text_in_lists", "few"], 0.1, "average", "few3"),
        (["text_in_lists", "most"], 0.1, "distinct", None),
    ],
)
def test_several_stretches(sorts, gaps, missing, by, monkeypatch):
    monkeypatch.setattr(scan_count, "_STRETCH", 64)
    monkeypatch.setattr(inverted_index, "_FEWEST_ROWS", 0)
    case = random_case(4700, sorts, gaps, missing=missing, weights=[0.3, 1, 2, 1][: len(sorts)])
    assert assert_exact(case, 70, by)._searcher.tree.postings


@pytest.mark.parametrize("longest", [40, 2000])
def test_long_texts_and_longer_queries(longest, monkeypatch):
    """More than 255 trigrams are counted in 16 bits, and too many for those are not counted."""
    random = np.random.default_rng(0)
    lengths = [*random.integers(longest, size=400), *random.integers(9000, size=20)]
    case = random_case(len(lengths), ["text"])
    case.table["text0"] = ["".join(random.choice([*"abcdefghijk "], n)) for n in lengths]
    bitmaps = assert_exact(case, 20)._searcher.tree.postings.bitmaps
    assert bitmaps.itemsize == 1 + (longest > 255)
    monkeypatch.setattr(postings, "MOST_TOKENS", 10)
    assert assert_exact(case, 20)._searcher.tree.postings is None


def test_a_tables_own_copies_go_by_position(monkeypatch):
    monkeypatch.setattr(scan_count, "_STRETCH", 64)
    case = random_case(900, ["text_in_lists"], 0.05)
    table = case.take(np.random.default_rng(0).integers(900, size=4300))
    index = gk.Index(table, **case.options)
    asked = np.arange(0, 4300, 17)
    distances = searched_matrix(Case(table, {}).take(asked), table, index.metric)
    distances[np.arange(len(asked)), asked] = np.nan
    found = index.nearest(k=6)
    assert_nearest(type(found)(found.distances[asked], found.indices[asked]), distances)


@pytest.mark.parametrize(
    ("weight", "by", "counts"), [(1, None, True), (0.001, None, False), (1, "many2", False)]
)
def test_the_tree_is_walked_where_that_prunes_well(weight, by, counts, monkeypatch):
    monkeypatch.setattr(searcher, "_SHARE_FOR_A_WALK", 0.2)
    case = random_case(3000, ["text_in_lists", "floats", "many"], weights=[weight, 0.5, 0])
    assert bool(assert_exact(case, 70, by)._searcher.tree.postings) == counts
