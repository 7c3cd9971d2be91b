"""Write one HTML page that explains the table's clusters and its most unusual rows.

examples:
  gowerkit report penguins.csv -o report.html
  gowerkit report customers.xlsx --id customer --weights balanced -k 3-10 -o report.html
"""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import GowerError, GowerWarning
from .cluster import add_search_options, find_clusters

if TYPE_CHECKING:
    from ..job import Job

add_options = add_search_options


def run(job: "Job", options: Namespace) -> None:
    from ... import plot  # noqa: F401  (says what to install before the work starts)
    from ..messages import in_command_terms
    from ..page.findings import examine
    from ..page.sections import render
    from ..writing import opened

    if options.output not in (None, "-") and Path(options.output).suffix.lower() not in (
        ".html",
        ".htm",
        "",
    ):
        raise GowerError(f"Cannot write {options.output}: a report's name must end in '.html'.")
    if len(job.table) < 2:
        raise GowerError("A report needs at least two rows.")
    metric = job.metric
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", GowerWarning)
        found = examine(job.table, metric, find_clusters(job, options), **job.execution)
    notes = [in_command_terms(str(w.message)) for w in caught if w.category is GowerWarning]
    for note in notes:
        job.note(note)
    if not options.id:
        notes.append("Rows are numbered from 0, without the header.")
    title = job.source.name.replace(options.file, Path(options.file).name, 1)
    page = render(title, found, job.row_names(job.source), notes)
    with opened(options.output) as file:
        file.write(page.encode(errors="replace"))
    if options.output:
        job.note(f"Wrote {options.output}.")
