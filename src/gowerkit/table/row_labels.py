"""A label for each row, given beside a table."""

from typing import Any

import numpy as np

from ..errors import GowerError
from .column import Column, Integers
from .table import read_table


def read_labels(labels: Any, rows: int, called: str = "labels") -> tuple[Integers, list[Any]]:
    """Labels of any type as numbers from 0, and the label that each number stands for."""
    if not isinstance(labels, Column) and (isinstance(labels, str) or np.ndim(labels) != 1):
        raise GowerError(f"{called} must be a sequence with one label a row, not {labels!r:.60}.")
    if len(labels) != rows:
        raise GowerError(f"There are {len(labels):,} {called} for {rows:,} rows. Give one a row.")
    column = read_table({called: labels})[called].labels()
    if column.codes.min() < 0:
        raise GowerError(
            f"Row {column.codes.argmin()} has no label in {called}. Give it one, or leave the row "
            "out."
        )
    return (np.cumsum(column.counts > 0) - 1)[column.codes], column.used()
