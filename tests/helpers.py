import numpy as np
import pytest
import reference

import gowerkit as gk
from gowerkit.meanings.identifiers import why_identifier
from gowerkit.table import read_table

allow_undefined = pytest.mark.filterwarnings("ignore::gowerkit.GowerWarning")


def blank_rows(table, metric):
    """Which rows of a dict of lists the jobs set aside, as they have no value."""
    weighed = [name for name, weight in metric.weights.items() if weight]
    columns = [reference.values_of(table, name, metric.columns[name]) for name in weighed]
    blank = np.array([all(cell is None for cell in row) for row in zip(*columns, strict=True)])
    return blank & (metric.missing == "average")


def keeps_its_gaps(table, name, kind):
    return isinstance(kind, gk.Text) and why_identifier(name, read_table(table)[name])


def searched_matrix(queries, table, metric):
    """The matrix, with NaN for the pairs that are no neighbours. None stands for the table."""
    distances = gk.matrix(queries or table, queries and table, metric=metric)
    distances[blank_rows(queries or table, metric)] = np.nan
    distances[:, blank_rows(table, metric)] = np.nan
    return distances


def assert_close(found, expected, tolerance=1e-12):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)
