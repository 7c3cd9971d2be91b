"""The numbers that clusters go by."""

import numpy as np

from ..._util.distinct import distinct_values, one_row_each
from ...engine.terms import Floats, Integers


def largest_first(labels: Integers, weights: Floats | None = None) -> Integers:
    """Clusters numbered from 0 by size, and then by their first rows. -1 stays."""
    numbered, placed = np.full(len(labels), -1), np.flatnonzero(labels >= 0)
    if len(placed):
        codes = distinct_values(labels[placed].astype(float))[1]
        sizes = np.bincount(codes, None if weights is None else weights[placed])
        numbered[placed] = np.argsort(np.lexsort((one_row_each(codes), -sizes)))[codes]
    return numbered
