"""Flat clusters from a hierarchy."""

from typing import Any

import numpy as np

from ...._util.result_table import counted
from ....engine.terms import Floats, Integers
from ....errors import GowerError, Option, check_count
from ..numbering import largest_first


def cut(merges: Any, k: int) -> Integers:
    """Exactly k clusters, by undoing the last k - 1 merges, as R's `cutree` does.

    Where heights tie, no cut at a height gives k, and SciPy's `fcluster` gives fewer.

    Parameters
    ----------
    merges : array of shape (rows - 1, 4)
        From `gowerkit.linkage`, or SciPy's.
    k : int
        The number of clusters.

    Returns
    -------
    ndarray of int
        Each row's cluster, numbered from the largest down.

    Examples
    --------
    >>> gk.cut(gk.linkage({"x": [0, 8, 9, 10, 30]}), 3).tolist()
    [1, 0, 0, 0, 2]
    """
    merges = checked_merges(merges)
    rows = len(merges) + 1
    if check_count("k", k) > rows:
        raise GowerError(
            Option("k"), f" is {k}, but the hierarchy has only {counted(rows, 'row')}. Lower it."
        )
    above, kept = np.arange(2 * rows - k), merges[: rows - k, :2].astype(np.intp)
    above[kept] = np.arange(rows, 2 * rows - k)[:, None]
    while not np.array_equal(higher := above[above], above):
        above = higher
    return largest_first(above[:rows])


def checked_merges(merges: Any) -> Floats:
    what = "merges must be a linkage matrix, as gowerkit.linkage returns"
    try:
        array = np.asarray(merges, float)
    except (TypeError, ValueError):
        raise GowerError(f"{what}, not a {type(merges).__name__} of other things.") from None
    if array.ndim != 2 or array.shape[1] != 4 or not len(array):
        raise GowerError(f"{what}, of shape (rows - 1, 4) and not {array.shape}.")
    children, count = array[:, :2], len(array)
    each_once = np.array_equal(np.sort(children, axis=None), np.arange(2 * count))
    if not (each_once and (children.max(axis=1) <= count + np.arange(count)).all()):
        raise GowerError(f"{what}, in which each row or earlier cluster is merged once.")
    return array
