"""A table's columns and variables, each on a thread of its own if the table is long."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from ..columns import Kind
from ..columns.choice import declared_kinds
from ..engine.passes import LONG, by_column
from ..engine.scheduler import Scheduler
from ..errors import GowerError
from ..table import Name, Table
from .encoding import Values

Result = TypeVar("Result")


def convert_ahead(tables: Sequence[Table], declared: Any, scheduler: Scheduler) -> None:
    """Convert the columns of long tables now, which would otherwise happen one by one."""

    def convert(column: tuple[Table, Name]) -> None:
        with suppress(GowerError):  # a column that cannot be read is refused where it is used
            column[0][column[1]]

    if (rows := sum(table.rows for table in tables)) >= LONG:
        skipped = {name for name, kind in declared_kinds(declared).items() if not kind}
        skipped.update(name for table in tables for name in table.meanings or ())
        columns = [(table, name) for table in tables for name in table.names if name not in skipped]
        by_column(convert, columns, rows, scheduler)


def read_values(kinds: Mapping[Name, Kind], table: Table, scheduler: Scheduler | None) -> Values:
    if scheduler and table.meanings:
        # A meaning may warn, which only the calling thread should.
        for name, kind in kinds.items():
            for source in kind.sources(name):
                if source in table.meanings:
                    table[source]
    return by_column(lambda name: kinds[name].read(table, name), kinds, table.rows, scheduler)


def by_variable(
    work: Callable[[Name], Result], values: Values, scheduler: Scheduler | None
) -> dict[Name, Result]:
    """`by_column`, for values that have been read."""
    rows = max(map(len, values.values()), default=0) if scheduler else 0
    return by_column(work, values, rows, scheduler)
