"""Divide the rows into clusters, and write them with a column of labels.

examples:
  gowerkit cluster penguins.csv -k 3 -o segments.csv
  gowerkit cluster customers.csv -k 2-10 --id customer --save model.json -o segments.csv
  gowerkit cluster newcomers.csv --model model.json -o assigned.csv
  gowerkit cluster penguins.csv --method hdbscan --min-cluster-size 20 -o segments.csv
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gowerkit as gk

from ...errors import GowerError
from .. import hierarchies
from ..options import add_search_options
from ..paths import InputPath, OutputPath

if TYPE_CHECKING:
    from ..job import Job
    from ..remote import RemoteJob


def add_options(parser: ArgumentParser) -> None:
    add_search_options(parser)
    hierarchies.add_method_options(parser)
    parser.add_argument(
        "--save", metavar="JSON", type=OutputPath, help="keep the clusters for --model"
    )
    parser.add_argument(
        "--model", metavar="JSON", type=InputPath, help="assign the rows to saved clusters"
    )
    parser.add_argument("--column", metavar="NAME", default="cluster", help="default: cluster")


def run(job: "Job", options: Namespace) -> None:
    import polars as pl

    from ..._internal import quick_assessment
    from ...io.writing import check_output, write_array, write_table
    from ..results import input_rows, require_free

    hierarchies.check_method_options(options)
    is_array = check_output(options.output, *job.source.cells.shape).ending == ".npy"
    require_free(job.source, [] if is_array else [options.column])
    if options.model:
        labels = saved_clusters(job, options).predict(job.table, **job.execution)
    elif options.method != "kmedoids":
        labels = _by_hierarchy(job, options)
    else:
        found = _find_clusters(job, options, gk.kmedoids, job.columns)
        _note_profile(job, found.profile(), job.row_names)
        if not options.quiet and (
            assessment := quick_assessment(job.columns, found, **job.execution)
        ):
            job.note(assessment.verdict)
        labels = found.labels
    if is_array:
        write_array([labels], labels.shape, "int64", options.output)
    else:
        labelled = input_rows(job).with_columns(pl.Series(options.column, labels))
        write_table([labelled], options.output)
    if options.save:
        found.save(options.save)


def run_remotely(job: "RemoteJob", options: Namespace) -> None:
    from ... import dask as on_dask
    from ..remote import check_parts_output, write_parts
    from ..remote_results import labelled_parts
    from ..results import require_free

    hierarchies.check_method_options(options)
    check_parts_output(options.output)
    require_free(job.source, [options.column])
    with job.connected():
        if options.model:
            found = saved_clusters(job, options)
            labels = on_dask.predict(found, job.partitions, **job.execution)
        else:
            found = _find_clusters(job, options, on_dask.kmedoids, job.partitions)
            _note_profile(job, found.profile())
            labels = found.labels
        write_parts(labelled_parts(job.partitions, options.column, labels), options.output)
        if options.save:
            found.save(options.save)


def _find_clusters(
    job: "Job", options: Namespace, kmedoids: Callable[..., "gk.Clustering"], table: Any
) -> "gk.Clustering":
    found = kmedoids(table, options.k, options.seed, metric=job.metric_for_rows, **job.execution)
    note_choice(job, found)
    return found


def _by_hierarchy(job: "Job", options: Namespace) -> Any:
    if options.method == "hdbscan":
        labels = hierarchies.dense_labels(job, options)
    else:
        note_choice(job, found := hierarchies.linked_segments(job, options))
        labels = found.labels
    _note_profile(job, hierarchies.largest_profiled(job, labels), job.row_names)
    return labels


def note_choice(job: "Job", found: Any) -> None:
    if found.scores:
        scores = ", ".join(f"{count}: {score:.3f}" for count, score in found.scores.items())
        job.note(f"Chose k = {found.k} by mean silhouette ({scores}).")


def _note_profile(job: "Job", profile: "gk.Profile", names: Any = None) -> None:
    from ..._util.result_table import counted

    for row in profile:
        medoid = row["medoid"] if names is None else names[row["medoid"]]
        size, traits = counted(row["size"], "row"), "; ".join(row["traits"])
        job.note(f"Cluster {row['cluster']}: {size} around row {medoid}. {traits}")


def saved_clusters(job: "Job", options: Namespace) -> Any:
    if options.k is not None or getattr(options, "save", None):
        given = "--save" if options.k is None else "-k"
        raise GowerError(f"--model applies saved clusters, so it takes no {given}.")
    if not hasattr(job.saved, "predict"):
        raise GowerError(f"{options.model} holds a metric and no clusters. Pass it as --metric.")
    job.metric_for_rows  # noqa: B018  (it says how the columns and gaps were read)
    return job.saved
