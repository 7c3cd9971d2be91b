"""Write one HTML page that explains the table's clusters and its most unusual rows.

examples:
  gowerkit report penguins.csv -o report.html
  gowerkit report customers.xlsx --id customer --weights balanced -k 3-10 -o report.html
  gowerkit report newcomers.csv --model model.json -o report.html
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..options import add_search_options
from ..paths import InputPath
from .cluster import note_choice, saved_clusters

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    add_search_options(parser)
    parser.add_argument("--model", metavar="JSON", type=InputPath, help="describe saved clusters")


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import opened
    from ...page.report import check_page_name, make_page

    if options.output:
        check_page_name(options.output)
    name = job.source.name.replace(options.file, Path(options.file).name, 1)
    page = make_page(
        job.columns,
        saved_clusters(job, options) if options.model else options.k,
        options.seed,
        title=f"Clusters in {name}",
        name_of=job.row_names.item if options.id else None,
        worded=job.messages.worded,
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
