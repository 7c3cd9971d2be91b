"""Fill each gap from the nearest rows that have that column.

examples:
  gowerkit impute penguins.csv -o complete.csv
  gowerkit impute survey.xlsx -k 9 --id respondent --by region -o complete.xlsx
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from .neighbors import add_class_option, class_columns

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, default=5, help="donors a gap; default: 5")
    add_class_option(parser)


def run(job: "Job", options: Namespace) -> None:
    from ..._util.result_table import counted
    from ...analysis.imputation.donors import impute
    from ..passing import passed_through
    from ..writing import check_output, write_table

    check_output(options.output, *job.source.cells.shape)
    by = class_columns(job, options)
    filled = impute(job.table, options.k, by=by, metric=job.metric, **job.execution)
    write_table([passed_through(job, filled)], options.output)
    gaps = [sum(t.fill_nan(None).null_count().row(0)) for t in (job.table, filled)]
    job.note(f"Filled {counted(gaps[0] - gaps[1], 'gap')}.")
