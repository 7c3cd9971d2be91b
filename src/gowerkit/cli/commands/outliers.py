"""Write the rows with a score for how unusual each is, and reasons for the most unusual.

A typical row scores 1. From 2, an extreme value or an odd mix of ordinary ones deserves a look.

examples:
  gowerkit outliers penguins.csv -o checked.csv --cells suspect.csv
  gowerkit outliers claims.csv --query new_claims.csv --id claim -o checked.xlsx
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ...errors import check_count
from ..paths import InputPath, OutputPath

if TYPE_CHECKING:
    import polars as pl

    from ...io.source import Source
    from ..job import Job

_NOTED = 5


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-k", metavar="N", type=int, default=20, help="neighbours a row; default: 20"
    )
    parser.add_argument(
        "--query", metavar="FILE", type=InputPath, help="rows to score; default: FILE's own"
    )
    parser.add_argument(
        "--top", metavar="N", type=int, default=50, help="rows that get reasons; default: 50"
    )
    parser.add_argument(
        "--cells", metavar="OUT", type=OutputPath, help="also write the suspect cells of those rows"
    )
    parser.add_argument(
        "--column", metavar="NAME", default="outlier", help="for NAME_score and NAME_reasons"
    )


def run(job: "Job", options: Namespace) -> None:
    import polars as pl

    from ..._util.result_table import counted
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
    check_output(options.cells, 1, 5)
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
    high = int((found.scores >= 2).sum())
    job.note(f"{counted(high, 'row')} to check, with a score of 2 or more.")
    if options.cells:
        write_table([_cells_in(source, names, found.cells(options.top))], options.cells)


def _cells_in(source: "Source", names: "pl.Series", cells: "gk.SuspectCells") -> "pl.DataFrame":
    """With the file's own row names and spellings, so that each can be looked up there."""
    import polars as pl

    values = [
        source.cells[cell["row"], cell["column"]] if cell["column"] in source.cells else None
        for cell in cells
    ]
    shown = [cell if own is None else own for own, cell in zip(values, cells["value"], strict=True)]
    texts = {"column": cells["column"], "value": map(str, shown), "similar": cells["similar"]}
    return pl.DataFrame(
        [
            names.gather(pl.Series(cells["row"], dtype=pl.Int64)).alias("row"),
            *(pl.Series(field, list(own), pl.String) for field, own in texts.items()),
            pl.Series("score", cells["score"], pl.Float64).round(4),
        ]
    )
