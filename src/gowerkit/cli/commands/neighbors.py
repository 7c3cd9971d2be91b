"""List each row's nearest rows, as row,rank,neighbor,distance.

examples:
  gowerkit neighbors penguins.csv -k 3
  gowerkit neighbors donors.csv --query recipients.csv -k 1 --id name --by region
  gowerkit neighbors flats.csv --query wishes.csv --where status=free,reserved
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ..options import add_class_option, add_device_option
from ..paths import InputPath

if TYPE_CHECKING:
    from ..job import Job
    from ..remote import RemoteJob


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, default=5, help="neighbours a row; default: 5")
    parser.add_argument(
        "--query",
        metavar="FILE",
        type=InputPath,
        help="rows to find neighbours for; default: FILE's own",
    )
    parser.add_argument(
        "--partial", action="store_true", help="columns that the queries lack count as gaps"
    )
    parser.add_argument(
        "--where",
        metavar="CONDITION",
        action="append",
        default=[],
        help="find only such rows of FILE, as in type=flat,loft or 'age<=30'; that is not compared",
    )
    add_class_option(parser)
    add_device_option(parser)


def run(job: "Job", options: Namespace) -> None:
    from ..._util.result_table import counted
    from ...io.writing import check_output, write_table
    from ..results import neighbor_table
    from ..row_filters import Condition, rows_where

    source, queries = job.source, None
    conditions = [Condition.read(text, source.cells.columns) for text in options.where]
    job.set_apart([condition.column for condition in conditions])
    mask = rows_where(source.cells, job.table, conditions)
    if options.query:
        source, queries = job.other_table(options.query, "queries")
    check_output(options.output, len(source.cells) * options.k, 4)
    distances, indices = gk.nearest(
        job.columns,
        queries,
        options.k,
        by=job.by or None,
        where=mask,
        partial=options.partial,
        device=options.device,
        metric=job.metric_for_rows,
        **job.execution,
    )
    names, neighbours = source.row_names(options.id), job.row_names.gather(indices[indices >= 0])
    write_table([neighbor_table(distances, indices, names, neighbours)], options.output)
    if short := int((indices[:, -1] < 0).sum()):
        job.note(
            f"{counted(short, 'row')} {'has' if short == 1 else 'have'} fewer than "
            f"{counted(options.k, 'neighbour')} that can be compared."
        )


def run_remotely(job: "RemoteJob", options: Namespace) -> None:
    from ... import dask as on_dask
    from ..remote import check_parts_output, write_parts
    from ..remote_results import neighbor_parts

    if options.partial:
        raise gk.GowerError("--scheduler needs every column, so it takes no --partial.")
    if options.where:
        raise gk.GowerError("--scheduler takes no --where. Write those rows to a folder first.")
    check_parts_output(options.output)
    with job.connected():
        queries = job.open_folder(options.query) if options.query else None
        found = on_dask.nearest(
            job.partitions,
            queries,
            options.k,
            by=job.by or None,
            metric=job.metric_for_rows,
            **job.execution,
        )
        parts = neighbor_parts(job.partitions, queries or job.partitions, found, options.id)
        write_parts(parts, options.output)
