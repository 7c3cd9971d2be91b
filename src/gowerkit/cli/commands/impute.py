"""Fill each gap from the nearest rows that have that column.

examples:
  gowerkit impute penguins.csv -o complete.csv
  gowerkit impute survey.xlsx -k 9 --id respondent --by region -o complete.xlsx
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ..options import add_class_option

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, default=5, help="donors a gap; default: 5")
    add_class_option(parser)


def run(job: "Job", options: Namespace) -> None:
    from ..._util.result_table import counted
    from ...io.writing import check_output, write_table
    from ..results import input_rows

    check_output(options.output, *job.source.cells.shape)
    filled = gk.impute(
        job.table, options.k, by=job.by or None, metric=job.metric_for_rows, **job.execution
    )
    write_table([input_rows(job, filled)], options.output)
    gaps = [sum(t.fill_nan(None).null_count().row(0)) for t in (job.table, filled)]
    job.note(f"Filled {counted(gaps[0] - gaps[1], 'gap')}.")
