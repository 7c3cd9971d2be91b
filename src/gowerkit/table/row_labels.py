"""A label or a truth value for each row, given beside a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.result_table import counted
from ..errors import GowerError, Option, warn
from .column import Column, Integers, Labels
from .table import read_table
from .values import BOOLEAN


def read_labels(labels: Any, rows: int, called: str = "labels") -> tuple[Integers, list[Any]]:
    """Labels of any type as numbers from 0, and the label that each number stands for."""
    if not isinstance(labels, Column) and (isinstance(labels, str) or np.ndim(labels) != 1):
        raise GowerError(f"{called} must be a sequence with one label a row, not {labels!r:.60}.")
    if len(labels) != rows:
        given = "is 1 label" if len(labels) == 1 else f"are {len(labels):,} {called}"
        raise GowerError(f"There {given} for {counted(rows, 'row')}. Give one a row.")
    column = read_table({called: labels})[called].labels()
    if column.codes.min() < 0:
        raise GowerError(
            f"Row {column.codes.argmin()} has no label in {called}. Give it one, or leave the row "
            "out."
        )
    return (np.cumsum(column.counts > 0) - 1)[column.codes], column.used()


def read_mask(mask: Any, rows: int, index: Any) -> NDArray[np.bool_]:
    """The `where` of a search. `index` is the table's, if it is a pandas frame."""
    where = Option("where")
    if isinstance(mask, str) or np.ndim(mask) != 1:
        raise GowerError(
            where,
            " must be a sequence with True or False for each of the table's rows, as in "
            f"table['age'] > 30, not {mask!r:.60}.",
        )
    values = np.asarray(mask)
    if values.dtype.kind in "iu":
        raise GowerError(
            where,
            " holds integers, but must hold True or False for each row. For positions, pass "
            f"numpy.isin(range({rows}), positions); for zeros and ones, pass flags == 1.",
        )
    if len(values) != rows:
        raise GowerError(
            where,
            f" has {counted(len(values), 'value')} for the table's {counted(rows, 'row')}. "
            "Give one a row.",
        )
    warn_of_order(index, mask, "where", "values of ")
    if values.dtype == bool and not np.ma.is_masked(mask):
        return values
    column = read_table({"where": mask})["where"]
    if (gaps := column.gaps()).any():
        raise GowerError(
            where, f" is missing in row {gaps.argmax()}. Fill its gaps with True or False."
        )
    if not (isinstance(column, Labels) and column.units == {BOOLEAN}):
        raise GowerError(where, f" must hold True or False, not {column.cell(0)!r:.60}.")
    return np.array(column.values, bool)[column.codes]


def warn_of_order(index: Any, given: Any, called: str, part: str = "") -> None:
    """Of a pandas series that lists the rows of a table with that index in another order."""
    if is_reordered(index, getattr(given, "index", None)):
        warn(
            f"The {part}{called} have the table's index in another order, and are taken by "
            f"position. To go by the index, pass {called}.loc[table.index]."
        )


def is_reordered(index: Any, other: Any) -> bool:
    """Whether both are pandas indexes, of the same rows in different orders."""
    if index is None or not hasattr(other, "is_unique") or other.equals(index):
        return False
    are_alike = len(other) == len(index) and other.is_unique and index.is_unique
    return bool(are_alike and other.isin(index).all())
