"""Row weights, which the user gives as a column's name or as a number for each row."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._util.result_table import counted
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats
from ..errors import GowerError, Option, Part, Place, warn
from ..metric.definition import Definition
from ..metric.encoding import Values
from ..metric.fitting import Options
from ..metric.gower import Gower
from ..table import Table, read_table
from ..table.column import Column
from ..table.row_labels import warn_of_order
from ..table.values import NUMBER
from .grouping import is_name, name_of, prepare_beside
from .weighting import counted_rows


def read_row_weights(table: Table, given: Any, called: str = "row_weights") -> Floats | None:
    """A finite weight of at least 0 for each row, not all 0, in the user's own units."""
    if given is None:
        return None
    named = is_name(table, given)

    def refuse(row: Any, problem: str) -> GowerError:
        where: list[Part] = [Place(given, table.title, int(row))]
        if not named:
            where = [Option(called), f", row {row}"]
        error = GowerError(*where, f": {problem}. Give a number of at least 0; 0 leaves a row out.")
        error.row = int(row)
        return error

    try:
        column = table[given] if named else _as_column(table, given, called)
        numbers = column.numbers()
    except GowerError as error:
        if error.row is None:
            raise
        raise refuse(error.row, "a row's weight is not a finite number") from None
    weights = np.array(numbers.values)
    if numbers.unit != NUMBER:
        raise refuse(0, "a row's weight cannot be a date or a duration")
    if (gaps := np.isnan(weights)).any():
        count = counted(int(gaps.sum()), "row")
        raise refuse(gaps.argmax(), f"the weight is missing, as in {count} in all")
    if weights.min() < 0:
        row = (weights < 0).argmax()
        raise refuse(row, f"the weight {weights[row]:g} is negative")
    if not weights.any():
        raise GowerError(Option(called), " is zero for every row. Give some rows a weight above 0.")
    return weights


def prepare_weighted(
    table: Table,
    row_weights: Any,
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    shows_metric: bool = True,
    groupings: tuple[Any, ...] = (),
) -> tuple[Definition, Values, Floats | None]:
    """`prepare`, without the columns that the weights and groupings name; and the weights."""
    weights = read_row_weights(table, row_weights)
    beside = [row_weights, *groupings]
    definition, values = prepare_beside(table, beside, metric, options, scheduler, shows_metric)
    if weights is not None:
        warn_if_compared(table, row_weights, definition)
        if metric is None:
            definition = scaled_by_counted_rows(definition, table, weights, scheduler)
    return definition, values, weights


def scaled_by_counted_rows(
    definition: Definition, table: Table, weights: Floats, scheduler: Scheduler
) -> Definition:
    """With the ranges and the means for gaps of the rows that count, or of their copies."""
    rows = counted_rows(weights)[0]
    if np.array_equal(rows, np.arange(table.rows)):
        return definition
    values = definition.read(definition.align(table).take(rows))
    kinds = {
        name: definition.kinds[name].refit(own)
        for name, own in values.items()
        if not weights.all() and definition.kinds[name].is_quantity and _varies(own.values)
    }
    others = {name: mean for name, mean in definition.means.items() if name not in values}
    refitted = replace(definition, kinds=definition.kinds | kinds, means=others)
    return refitted.measuring([n for n in definition.means if n in values], values, scheduler)


def _varies(numbers: Floats) -> bool:
    return bool(np.fmin.reduce(numbers) < np.fmax.reduce(numbers))


def weight_column(table: Table, given: Any) -> Any:
    """The column that the weights name, if they are a name."""
    if not is_name(table, given):
        return None
    return given.item() if isinstance(given, np.generic) else given


def warn_if_compared(table: Table, row_weights: Any, definition: Definition) -> None:
    name = name_of(table, row_weights)
    if name is not None and name in definition.weighed_sources:
        warn(
            Place(name),
            " holds the row weights, and is compared too. Give its name as ",
            Option("row_weights"),
            ", and leave it out of any metric that you fit yourself.",
        )


def _as_column(table: Table, given: Any, called: str) -> Column:
    if not hasattr(given, "__len__") and hasattr(given, "__array__"):
        given = np.asarray(given)
    if np.ndim(given) != 1:
        raise GowerError(
            Option(called), f" must be a column's name or one number a row, not {given!r:.60}."
        )
    if len(given) != table.rows:
        raise GowerError(
            Option(called),
            f" has {counted(len(given), 'value')} for {counted(table.rows, 'row')}. "
            "Give one a row.",
        )
    warn_of_order(table.index, given, called)
    return read_table({called: given})[called]
