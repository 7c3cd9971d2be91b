"""Divide the rows into clusters by k-medoids, and write them with a column of labels.

examples:
  gowerkit cluster penguins.csv -k 3 -o segments.csv
  gowerkit cluster customers.csv -k 2-10 --id customer --save model.json -o segments.csv
  gowerkit cluster newcomers.csv --model model.json -o assigned.csv
"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from ..._util.result_table import counted
from ...errors import GowerError
from ..options import add_scheduler_option

if TYPE_CHECKING:
    from ...analysis.medoids.clustering import Clustering
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    add_search_options(parser)
    parser.add_argument("--save", metavar="JSON", help="keep the clusters for --model")
    parser.add_argument("--model", metavar="JSON", help="assign the rows to saved clusters")
    parser.add_argument("--column", metavar="NAME", default="cluster", help="default: cluster")
    add_scheduler_option(parser)


def add_search_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-k",
        metavar="N|LOW-HIGH",
        type=_counts,
        help="clusters, or a range to choose from by silhouette; default: 2-8",
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="default: 0")


def _counts(text: str) -> int | range:
    if not (found := re.fullmatch(r"(\d{1,7})(?:(?:-|\.\.|:)(\d{1,7}))?", text)):
        raise ArgumentTypeError(f"expected a number or a range such as 2-8, not {text!r}")
    return range(int(found[1]), int(found[2]) + 1) if found[2] else int(found[1])


def find_clusters(job: "Job", options: Namespace) -> "Clustering":
    k = range(2, max(3, min(9, job.rows))) if options.k is None else options.k
    found = job.kmedoids(k, options.seed)
    if found.scores:
        scores = ", ".join(f"{count}: {score:.3f}" for count, score in found.scores.items())
        job.note(f"Chose k = {found.k} by mean silhouette ({scores}).")
    return found


def note_profile(job: "Job", found: "Clustering", names: Any = None) -> None:
    for row in found.profile():
        medoid = row["medoid"] if names is None else names[row["medoid"]]
        size, traits = counted(row["size"], "row"), "; ".join(row["traits"])
        job.note(f"Cluster {row['cluster']}: {size} around row {medoid}. {traits}")


def run(job: "Job", options: Namespace) -> None:
    import polars as pl

    from ..passing import passed_through, require_free
    from ..writing import check_output, write_array, write_table

    is_array = check_output(options.output, *job.source.cells.shape) == ".npy"
    require_free(job, [] if is_array else [options.column])
    if options.model:
        labels = saved_clusters(job, options).predict(job.table, **job.execution)
    else:
        found = find_clusters(job, options)
        note_profile(job, found, job.row_names(job.source))
        labels = found.labels
    if is_array:
        write_array([labels], labels.shape, "int64", options.output)
    else:
        labelled = passed_through(job).with_columns(pl.Series(options.column, labels))
        write_table([labelled], options.output)
    if options.save:
        found.save(options.save)


def saved_clusters(job: "Job", options: Namespace) -> Any:
    if options.k is not None or options.save:
        raise GowerError("--model applies saved clusters, so it takes neither -k nor --save.")
    if not hasattr(job.saved, "predict"):
        raise GowerError(f"{options.model} holds a metric and no clusters. Pass it as --metric.")
    job.announce(job.saved.metric)
    return job.saved
