"""Write the rows with a score for how unusual each is, and reasons for the most unusual.

A typical row scores 1. Wild values and odd mixes of ordinary ones score higher.

examples:
  gowerkit outliers penguins.csv -o checked.csv
  gowerkit outliers claims.csv --query new_claims.csv --id claim -o checked.xlsx
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ...errors import check_count
from ..paths import InputPath

if TYPE_CHECKING:
    from ..job import Job

_NOTED = 5


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, default=5, help="neighbours a row; default: 5")
    parser.add_argument(
        "--query", metavar="FILE", type=InputPath, help="rows to score; default: FILE's own"
    )
    parser.add_argument(
        "--top", metavar="N", type=int, default=50, help="rows that get reasons; default: 50"
    )
    parser.add_argument(
        "--column", metavar="NAME", default="outlier", help="for NAME_score and NAME_reasons"
    )


def run(job: "Job", options: Namespace) -> None:
    import polars as pl

    from ...io.writing import check_output, write_table
    from ..results import require_free, rows_as_given

    check_count("top", options.top, 0)
    job.inputs.trusts_codes = True  # a code such as -999 is just what it should find
    source, table, queries = job.source, job.table, None
    if options.query:
        source, table = job.other_table(options.query, "queries")
        queries = job.as_worded(source, table)
    score, reasons = f"{options.column}_score", f"{options.column}_reasons"
    require_free(source, [score, reasons])
    check_output(options.output, table.height, table.width + 2)
    found = gk.outliers(job.columns, queries, options.k, metric=job.metric, **job.execution)
    top, names = (
        [row for row in found.top(options.top) if row["reasons"]],
        source.row_names(options.id),
    )
    texts = pl.repeat(None, len(table), dtype=pl.String, eager=True).alias(reasons)
    for rank, row in enumerate(top):
        texts[row["row"]] = text = "; ".join(row["reasons"])
        if rank < _NOTED:
            job.note(f"Row {names[row['row']]} scores {row['score']:.1f}: {text}.")
    scores = pl.Series(score, found.scores.round(4))
    rows = rows_as_given(job, source, table, table)
    write_table([rows.with_columns(scores, texts)], options.output)
