"""Groups that the user gives beside a table: as a column's name, or as a label for each row."""

from typing import Any

import numpy as np

from .._util.distinct import distinct_rows
from .._util.result_table import counted
from ..engine.scheduler import Scheduler
from ..engine.terms import Integers
from ..errors import GowerError, Place
from ..metric.definition import Definition
from ..metric.encoding import Values
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower
from ..table import Table, read_table
from ..table.row_labels import read_labels, warn_of_order


def labels_beside(table: Table, given: Any, called: str) -> tuple[Integers, list[Any]]:
    """As numbers from 0, and the label that each number stands for."""
    if not is_name(table, given):
        warn_of_order(table.index, given, called)
        return read_labels(given, table.rows, called)
    if (gaps := table[given].gaps()).any():
        raise GowerError(
            Place(given).at(gaps.argmax()),
            f": the label is missing, as in {counted(int(gaps.sum()), 'row')} in all. "
            "Give each one, or leave those rows out.",
        )
    return read_labels(table[given], table.rows, called)


def groupings_in(table: Table, given: Any) -> list[Any]:
    """One grouping, or the several in a list of columns' names or in a table of their own."""
    if given is None or is_name(table, given):
        return [] if given is None else [given]
    if getattr(given, "ndim", 1) == 2 or hasattr(given, "columns"):
        own = read_table(given)
        return [own.raw(name) for name in own.names]
    if not isinstance(given, list | tuple) or len(given) > len(table.names):
        return [given]
    known = [is_name(table, each) and each in table for each in given]
    # As many as the rows may be labels that happen to be names, but then some would repeat.
    are_names = (
        any(known) if len(given) != table.rows else all(known) and len({*given}) == table.rows
    )
    return list(given) if are_names else [given]


def strata_beside(table: Table, given: Any) -> Integers:
    """A number from 0 for each combination of the groupings' labels."""
    found = [labels_beside(table, each, "strata") for each in groupings_in(table, given)]
    return distinct_rows([(codes, len(labels)) for codes, labels in found], table.rows)


def prepare_beside(
    table: Table,
    groupings: list[Any],
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    shows_metric: bool = True,
) -> tuple[Definition, Values]:
    """`prepare`, without the columns that the groupings name."""
    if metric is None:
        options = {**options, "columns": ignoring(table, groupings, options.get("columns"))}
    return prepare(table, metric, options, scheduler, shows_metric)


def ignoring(table: Table, groupings: list[Any], declared: Any) -> Any:
    """The option `columns`, which then also leaves out those that the groupings name."""
    named = [each for each in groupings if is_name(table, each)]
    if not named or not hasattr(declared or {}, "items"):
        return declared
    return {**dict.fromkeys(named, "ignore"), **(declared or {})}


def name_of(table: Table, given: Any) -> Any:
    """The column that a grouping names, or that it was taken from."""
    return given if is_name(table, given) else getattr(given, "name", None)


def is_name(table: Table, given: Any) -> bool:
    is_tuple = isinstance(given, tuple) and given in table.names
    return is_tuple or isinstance(given, str | int | np.integer)
