"""Fill each gap from similar rows, with a best guess or with random draws.

examples:
  gowerkit impute penguins.csv -o complete.csv
  gowerkit impute survey.xlsx -k 9 --id respondent --by region -o complete.xlsx
  gowerkit impute penguins.csv --draws 5 --filled cells.csv -o draws.csv
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import gowerkit as gk

from ...errors import GowerError, Option, check_count
from ..options import add_class_option, add_seed_option
from ..paths import OutputPath

if TYPE_CHECKING:
    import polars as pl

    from ..job import Job

TAKES_ROW_WEIGHTS = True


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, help="donors a gap; default: as many as help")
    parser.add_argument(
        "--no-learn", action="store_true", help="keep the weights, and let 5 donors count alike"
    )
    parser.add_argument("--draw", action="store_true", help="take a plausible value at random")
    parser.add_argument(
        "--draws", metavar="N", type=int, help="write N drawn tables, one below the other"
    )
    parser.add_argument(
        "--column", metavar="NAME", default="draw", help="numbers those tables; default: draw"
    )
    parser.add_argument(
        "--inapplicable",
        choices=["keep", "fill"],
        default="keep",
        help="for gaps where no value seems to apply; default: keep",
    )
    parser.add_argument(
        "--filled", metavar="OUT", type=OutputPath, help="also list the cells that were filled"
    )
    add_seed_option(parser)
    add_class_option(parser)


def run(job: "Job", options: Namespace) -> None:
    import polars as pl

    from ..._util.result_table import counted
    from ...io.writing import check_output, write_table
    from ..results import input_rows, require_free

    is_stacked = options.draws is not None
    count = check_count("draws", options.draws) if is_stacked else 1
    check_output(options.output, job.rows * count, job.source.cells.width + is_stacked)
    require_free(job.source, [options.column] if is_stacked else [])
    if options.filled:
        if is_stacked and options.column in ("row", "column", "value"):
            raise GowerError(Option("filled"), f" writes a column {options.column!r} of its own.")
        check_output(options.filled, count * sum(_gaps(job.table).sum().row(0)), 4)
    tables, records, counts = [], [], []
    for number in range(count):
        filled = gk.impute(
            job.table,
            options.k,
            by=job.by or None,
            learn=not options.no_learn,
            draw=options.draw or is_stacked,
            inapplicable=options.inapplicable,
            row_weights=options.row_weights,
            seed=options.seed + number,
            metric=job.metric_for_rows,
            **job.execution,
        )
        label = [pl.lit(number + 1).alias(options.column)] if is_stacked else []
        tables.append(input_rows(job, filled).with_columns(label))
        cells = _gaps(job.table).to_numpy() & ~_gaps(filled).to_numpy()
        counts.append(int(cells.sum()))
        if options.filled:
            records.append(_record(job, filled, cells).with_columns(label))
    write_table(tables, options.output)
    if options.filled:
        write_table(records, options.filled)
    job.note(f"Filled {counted(counts[0], 'gap')}{' in the first draw' * (count > 1)}.")


def _gaps(table: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    return table.fill_nan(None).select(pl.all().is_null())


def _record(job: "Job", filled: "pl.DataFrame", cells: Any) -> "pl.DataFrame":
    """A line for each of the `cells`, a mask over the table, with its new value as text."""
    import polars as pl

    from ...io.cells.spelling import as_written

    lines = [
        (row, column.name, str(value))
        for column, own in zip(
            as_written(job.source, job.table, filled, True), cells.T, strict=True
        )
        for row, value in zip(own.nonzero()[0].tolist(), column.filter(own).to_list(), strict=True)
    ]
    schema = {"row": pl.Int64, "column": pl.String, "value": pl.String}
    record = pl.DataFrame(lines, schema, orient="row").sort("row", maintain_order=True)
    return record.with_columns(row=job.row_names.gather(record["row"]))
