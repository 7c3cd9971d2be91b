import numpy as np
import pytest

allow_undefined = pytest.mark.filterwarnings("ignore::gowerkit.GowerWarning")


def assert_close(found, expected, tolerance=1e-12):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)
