"""Fill each gap from similar rows, under weights that are learnt for its column.

examples:
  gowerkit impute penguins.csv -o complete.csv
  gowerkit impute survey.xlsx -k 9 --id respondent --by region -o complete.xlsx
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ..options import add_class_option, add_seed_option

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-k", metavar="N", type=int, help="donors a gap; default: as many as help")
    parser.add_argument(
        "--no-learn", action="store_true", help="keep the weights, and let 5 donors count alike"
    )
    parser.add_argument("--draw", action="store_true", help="take one donor's value at random")
    add_seed_option(parser)
    add_class_option(parser)


def run(job: "Job", options: Namespace) -> None:
    from ..._util.result_table import counted
    from ...io.writing import check_output, write_table
    from ..results import input_rows

    check_output(options.output, *job.source.cells.shape)
    filled = gk.impute(
        job.table,
        options.k,
        by=job.by or None,
        learn=not options.no_learn,
        draw=options.draw,
        seed=options.seed,
        metric=job.metric_for_rows,
        **job.execution,
    )
    write_table([input_rows(job, filled)], options.output)
    gaps = [sum(t.fill_nan(None).null_count().row(0)) for t in (job.table, filled)]
    job.note(f"Filled {counted(gaps[0] - gaps[1], 'gap')}.")
