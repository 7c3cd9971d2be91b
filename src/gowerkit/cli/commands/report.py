"""Write one HTML page that explains the table's clusters and its most unusual rows.

examples:
  gowerkit report penguins.csv -o report.html
  gowerkit report customers.xlsx --id customer --ignore churned -k 3-10 -o report.html
  gowerkit report newcomers.csv --model model.json -o report.html
"""

import warnings
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import GowerError
from ..clusters import add_clustering_options, clustering_arguments, note_choice, saved_clusters

if TYPE_CHECKING:
    from ..._internal import Table
    from ..job import Job

TAKES_ROW_WEIGHTS = True


def add_options(parser: ArgumentParser) -> None:
    add_clustering_options(parser, "describe saved clusters")


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import opened
    from ...page.report import check_page_name, make_page

    if options.output:
        check_page_name(options.output)
    name = job.source.name.replace(options.file, Path(options.file).name, 1)
    clusters = saved_clusters(job, options) if options.model else clustering_arguments(options)
    page = make_page(
        _with_all_columns_typed(job),
        clusters,
        title=f"Clusters in {name}",
        name_of=job.row_names.item if options.id else None,
        worded=job.messages.worded,
        row_weights=options.row_weights,
        metric=job.metric_for_rows,
        **job.execution,
    )
    if not options.model:
        note_choice(job, page.clusters)
    for warning in page.warnings:
        job.note(warning)
    with opened(options.output) as file:
        file.write(page.html)
    if options.output:
        job.note(f"Wrote {options.output}.")


def _with_all_columns_typed(job: "Job") -> "Table":
    """The summary also shows the columns that are not compared, as far as they can be read."""
    from ..job import sources_of

    table, names = job.table, job.table.columns
    for name in set(names) - sources_of(job.metric_for_rows) - {job.options.id, *job.source.index}:
        with suppress(GowerError), warnings.catch_warnings(action="ignore"):
            table = table.with_columns(job.inputs.typed(dict.fromkeys(names), [name])[name])
    return job.as_worded(job.source, table)
