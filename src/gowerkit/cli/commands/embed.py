"""Place the rows on a map by principal coordinates, and write them with those added.

examples:
  gowerkit embed penguins.csv -o map.csv
  gowerkit embed sites.csv --id site --dims 3 -o map.parquet
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

if TYPE_CHECKING:
    from ..job import Job

TAKES_ROW_WEIGHTS = True


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--dims", metavar="N", type=int, default=2, help="axes; default: 2")
    parser.add_argument(
        "--no-sqrt", action="store_true", help="embed the distances, not their square roots"
    )
    parser.add_argument(
        "--correction",
        choices=["cailliez", "lingoes"],
        help="embed the distances, with the least constant added that makes them Euclidean",
    )
    parser.add_argument(
        "--column", metavar="NAME", default="axis", help="default: axis, for axis1, axis2, ..."
    )


def run(job: "Job", options: Namespace) -> None:
    import polars as pl

    from ...io.writing import check_output, write_array, write_table
    from ..results import input_rows, require_free

    is_array = check_output(options.output, *job.source.cells.shape).ending == ".npy"
    names = [f"{options.column}{at + 1}" for at in range(min(options.dims, len(job.table)))]
    require_free(job.source, [] if is_array else names)
    space = gk.pcoa(
        job.columns,
        options.dims,
        False if options.no_sqrt else None,
        correction=options.correction,
        row_weights=options.row_weights,
        metric=job.metric_for_rows,
        **job.execution,
    )
    if options.correction:
        job.note(f"The correction's constant is {space.constant:.6g}.")
    job.note(f"The axes explain {', '.join(f'{share:.1%}' for share in space.explained)}.")
    if is_array:
        write_array([space.coordinates], space.coordinates.shape, "float64", options.output)
    else:
        axes = map(pl.Series, names, space.coordinates.T)
        write_table([input_rows(job).with_columns(axes)], options.output)
