"""A label for each row, given beside a table."""

from typing import Any

import numpy as np

from ..errors import GowerError
from .column import Integers
from .table import read_table


def read_labels(labels: Any, rows: int) -> tuple[Integers, list[Any]]:
    """Labels of any type as numbers from 0, and the label that each number stands for."""
    if isinstance(labels, str) or np.ndim(labels) != 1:
        raise GowerError(f"labels must be a sequence with one label a row, not {labels!r:.60}.")
    if len(labels) != rows:
        raise GowerError(f"There are {len(labels):,} labels for {rows:,} rows. Give one a row.")
    column = read_table({"labels": labels})["labels"].labels()
    if column.codes.min() < 0:
        raise GowerError(
            f"Row {column.codes.argmin()} has no label. Give it one, or leave the row out."
        )
    return (np.cumsum(column.counts > 0) - 1)[column.codes], column.used()
