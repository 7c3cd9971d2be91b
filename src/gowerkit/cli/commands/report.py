"""Write one HTML page that explains the table's clusters and its most unusual rows.

examples:
  gowerkit report penguins.csv -o report.html
  gowerkit report customers.xlsx --id customer --weights balanced -k 3-10 -o report.html
"""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..options import add_search_options
from .cluster import note_choice

if TYPE_CHECKING:
    from ..job import Job

add_options = add_search_options


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import opened
    from ...page.report import check_page_name, make_page

    if options.output:
        check_page_name(options.output)
    name = job.source.name.replace(options.file, Path(options.file).name, 1)
    page = make_page(
        job.columns,
        options.k,
        options.seed,
        title=f"Clusters in {name}",
        name_of=job.row_names.item if options.id else None,
        worded=job.messages.worded,
        metric=job.metric_for_rows,
        **job.execution,
    )
    note_choice(job, page.clusters)
    for warning in page.warnings:
        job.note(warning)
    with opened(options.output) as file:
        file.write(page.html)
    if options.output:
        job.note(f"Wrote {options.output}.")
