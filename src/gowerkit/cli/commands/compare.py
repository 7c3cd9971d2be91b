"""Explain the distance between two rows, column by column.

examples:
  gowerkit compare penguins.csv 0 200
  gowerkit compare customers.csv C-17 C-230 --id customer
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ...errors import GowerError

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE ROW ROW [options]"
    parser.add_argument(
        "rows", metavar="ROW", nargs=2, help="a position from 0, or a value of --id"
    )


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import write_result_table

    a, b = (_position(job, row) for row in options.rows)
    # To the library, these are two tables of one row.
    job.messages.locators["a"] = lambda _: job.source.locate(a)
    job.messages.locators["b"] = lambda _: job.source.locate(b)
    write_result_table(job.metric.explain(job.table[a], job.table[b]), options.output)


def _position(job: "Job", row: str) -> int:
    names, column = job.row_names, job.options.id
    found = (names.cast(str) == row).arg_true()
    if len(found) == 1:
        return int(found[0])
    if column:
        raise GowerError(
            f"{len(found) or 'No'} rows have {row!r} in column {column!r}. Name exactly one."
        )
    raise GowerError(
        f"There is no row {row}. Give a position from 0 to {len(names) - 1}, or choose a column "
        "of row names with --id."
    )
