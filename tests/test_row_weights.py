"""Reading row weights, and refusing them where they do not apply."""

import numpy as np
import pandas as pd
import pytest

import gowerkit as gk
from gowerkit.analysis.row_weights import read_row_weights
from gowerkit.table import read_table

TABLE = pd.DataFrame({"x": [1.0, 2.0, 4.0], "w": [2, 0, 5]})


@pytest.mark.parametrize("given", ["w", [2, 0, 5], TABLE["w"], np.array([2.0, 0, 5])])
def test_weights_are_a_name_or_a_number_a_row(given):
    assert read_row_weights(read_table(TABLE), given).tolist() == [2, 0, 5]


@pytest.mark.parametrize("bad", [-1, None, np.nan, np.inf, "many"])
def test_a_bad_weight_names_its_row(bad):
    for given in "w", [1, bad, 1]:
        with pytest.raises(gk.GowerError, match=r"row 1: .*weight") as caught:
            read_row_weights(read_table({"x": [1, 2, 3], "w": [1, bad, 1]}), given)
        assert caught.value.row == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [([0, 0, 0], "zero for every row"), ([1, 2], "2 values for 3 rows"), (1.5, "one number a row")],
)
def test_weights_of_the_wrong_shape_are_refused(given, message):
    with pytest.raises(gk.GowerError, match=message):
        read_row_weights(read_table(TABLE), given)
