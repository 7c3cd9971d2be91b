"""List each row's nearest rows, as row,rank,neighbor,distance.

examples:
  gowerkit neighbors penguins.csv -k 3
  gowerkit neighbors donors.csv --query recipients.csv -k 1 --id name --by region
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from ..._util.result_table import counted
from ..options import add_scheduler_option

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, default=5, help="neighbours a row; default: 5")
    parser.add_argument(
        "--query", metavar="FILE", help="rows to find neighbours for; default: FILE's own"
    )
    add_class_option(parser)
    add_scheduler_option(parser)


def add_class_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        metavar="COLUMN,...",
        action="append",
        default=[],
        help="match only rows that agree on these",
    )


def class_columns(job: "Job", options: Namespace) -> list[str] | None:
    from ..declarations import names_in

    by = [name for text in options.by for name in names_in(text, job.source.cells.columns)]
    job.also_read(by)
    return by or None


def run(job: "Job", options: Namespace) -> None:
    from ...neighbors.index import nearest
    from ..writing import check_output, write_table

    by = class_columns(job, options)
    source, queries = (
        job.other_table(options.query, "queries") if options.query else (job.source, None)
    )
    check_output(options.output, len(source.cells) * options.k, 4)
    distances, indices = nearest(
        job.columns, queries, options.k, by=by, metric=job.metric, **job.execution
    )
    names, neighbours = (
        job.row_names(source),
        job.row_names(job.source).gather(indices[indices >= 0]),
    )
    write_table([listed(distances, indices, names, neighbours)], options.output)
    if short := int((indices[:, -1] < 0).sum()):
        job.note(
            f"{counted(short, 'row')} {'has' if short == 1 else 'have'} fewer than "
            f"{counted(options.k, 'neighbour')} that can be compared."
        )


def listed(distances: Any, indices: Any, names: Any, neighbours: Any) -> Any:
    """The result's table, from the queries' names and those of the neighbours found."""
    import polars as pl

    found = indices >= 0
    rows, ranks = found.nonzero()
    columns = names.gather(rows), ranks + 1, neighbours, distances[found]
    return pl.DataFrame(dict(zip(("row", "rank", "neighbor", "distance"), columns, strict=True)))
