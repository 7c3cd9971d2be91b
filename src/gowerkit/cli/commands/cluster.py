"""Divide the rows into clusters, and write them with a column of labels.

examples:
  gowerkit cluster penguins.csv -k 3 -o segments.csv
  gowerkit cluster customers.csv -k 2-10 --id customer --save model.json -o segments.csv
  gowerkit cluster survey.csv --row-weights weight -o segments.csv
  gowerkit cluster newcomers.csv --model model.json -o assigned.csv
  gowerkit cluster penguins.csv --method hdbscan --min-cluster-size 20 -o segments.csv
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ..clusters import (
    add_clustering_options,
    clustering_arguments,
    note_choice,
    note_profile,
    note_sizes,
    saved_clusters,
)
from ..paths import OutputPath

if TYPE_CHECKING:
    from ..job import Job
    from ..remote import RemoteJob

TAKES_ROW_WEIGHTS = True


def add_options(parser: ArgumentParser) -> None:
    add_clustering_options(parser, "assign the rows to saved clusters")
    parser.add_argument(
        "--save", metavar="JSON", type=OutputPath, help="keep the clusters for --model"
    )
    parser.add_argument("--column", metavar="NAME", default="cluster", help="default: cluster")


def run(job: "Job", options: Namespace) -> None:
    import numpy as np
    import polars as pl

    from ..._internal import weights_of
    from ...io.writing import check_output, write_array, write_table
    from ...page.findings import quick_assessment
    from ..results import input_rows, require_free

    is_array = check_output(options.output, *job.source.cells.shape).ending == ".npy"
    require_free(job.source, [] if is_array else [options.column])
    if options.model:
        found = saved_clusters(job, options)
        labels = found.predict(job.table, **job.execution)
        weights = weights_of(found, job.columns, options.row_weights, labels)[0]
        note_sizes(job, found.sizes, np.bincount(labels + 1, weights, found.k + 1)[1:])
    else:
        arguments = clustering_arguments(options) | {"row_weights": options.row_weights}
        found = gk.cluster(job.columns, **arguments, metric=job.metric_for_rows, **job.execution)
        note_choice(job, found)
        note_profile(job, found, job.row_names)
        if not options.quiet and (
            assessed := quick_assessment(job.columns, found, **job.execution)
        ):
            job.note(assessed.verdict)
        labels = found.labels
    if is_array:
        write_array([labels], labels.shape, "int64", options.output)
    else:
        labelled = input_rows(job).with_columns(pl.Series(options.column, labels))
        write_table([labelled], options.output)
    if options.save:
        found.save(options.save)
        if found.method not in ("latent", "kmedoids"):
            job.note(f"{options.save} holds every row's compared values, which this method needs.")


def run_remotely(job: "RemoteJob", options: Namespace) -> None:
    from ... import dask as on_dask
    from ...dask.clusters import sizes_of
    from ..remote import check_parts_output, write_parts
    from ..remote_results import labelled_parts
    from ..results import require_free

    check_parts_output(options.output)
    require_free(job.source, [options.column])
    with job.connected():
        if options.model:
            found = saved_clusters(job, options)
            labels = on_dask.predict(found, job.partitions, **job.execution).persist()
            note_sizes(job, found.sizes, sizes_of(labels, found.k))
        else:
            arguments = clustering_arguments(options) | job.execution
            found = on_dask.cluster(job.partitions, **arguments, metric=job.metric_for_rows)
            note_choice(job, found)
            note_profile(job, found)
            labels = found.labels
        write_parts(labelled_parts(job.partitions, options.column, labels), options.output)
        if options.save:
            found.save(options.save)
