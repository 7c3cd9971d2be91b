"""The methods of `cluster` other than k-medoids."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import gowerkit as gk

from ..errors import GowerError, Option

if TYPE_CHECKING:
    from .job import Job

_DENSITY_OPTIONS = "min_cluster_size", "min_samples"
_MEDOID_OPTIONS = "save", "model", "scheduler"
_MOST_PROFILED = 12
_LOPSIDED = 0.9  # of the rows in one cluster


def add_method_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=["kmedoids", "average", "complete", "ward", "hdbscan"],
        default="kmedoids",
        help="default: kmedoids; hdbscan takes no -k, and labels noise -1",
    )
    parser.add_argument("--min-cluster-size", metavar="N", type=int, help="for hdbscan; default: 5")
    parser.add_argument(
        "--min-samples", metavar="N", type=int, help="for hdbscan; default: the least size"
    )


def check_method_options(options: Namespace) -> None:
    """Refuse an option that the method would ignore."""
    method = Option("method", options.method)
    for name in () if options.method == "kmedoids" else _MEDOID_OPTIONS:
        if getattr(options, name):
            raise GowerError(
                Option(name), " is only for k-medoids. Leave out that or ", method, "."
            )
    for name in () if options.method == "hdbscan" else _DENSITY_OPTIONS:
        if getattr(options, name) is not None:
            raise GowerError(Option(name), " is only for ", Option("method", "hdbscan"), ".")
    if options.method == "hdbscan" and options.k is not None:
        raise GowerError(
            method,
            " finds the number of clusters itself. In place of ",
            Option("k"),
            ", give ",
            Option("min_cluster_size"),
            ".",
        )


def dense_labels(job: "Job", options: Namespace) -> Any:
    from .._util.result_table import counted

    given = {name: n for name in _DENSITY_OPTIONS if (n := getattr(options, name)) is not None}
    found = gk.hdbscan(job.columns, **given, metric=job.metric_for_rows, **job.execution)
    noise = int((found.labels < 0).sum())
    job.note(f"Found {counted(found.k, 'cluster')}, and {counted(noise, 'row')} of noise (-1).")
    if not found.k:
        job.note(
            "No two dense groups stand apart. Try a lower --min-cluster-size or --min-samples."
        )
    elif found.k > _MOST_PROFILED:
        job.note("A higher --min-cluster-size gives fewer clusters.")
    return found.labels


def linked_segments(job: "Job", options: Namespace) -> Any:
    from .._internal import best_cut

    found = best_cut(job.columns, options.method, options.k, job.metric_for_rows, **job.execution)
    if options.method != "ward" and found.k > 1 and (found.labels == 0).mean() > _LOPSIDED:
        job.note("One cluster holds nearly all rows. --method ward tends to give more even ones.")
    return found


def largest_profiled(job: "Job", labels: Any) -> Any:
    """The profile of the largest clusters, which is empty if no one would read it."""
    from .._internal import profile_of

    k = int(labels.max()) + 1
    if not k or job.options.quiet:
        return []
    if k > _MOST_PROFILED:
        job.note(f"These are the {_MOST_PROFILED} largest of {k:,}:")
    return profile_of(job.columns, labels, min(k, _MOST_PROFILED), job.metric, job.options.threads)
