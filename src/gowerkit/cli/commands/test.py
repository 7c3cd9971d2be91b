"""Test whether the groups in a column differ in the other columns, by PERMANOVA.

examples:
  gowerkit test penguins.csv species
  gowerkit test plots.csv treatment --strata site --permutations 9999 -o test.csv
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ...errors import GowerError
from ..options import add_seed_option

if TYPE_CHECKING:
    from ..job import Job

_MANY_ROWS = 100_000


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE COLUMN [options]"
    parser.add_argument("labels", metavar="COLUMN", help="each row's group; it is not compared")
    parser.add_argument(
        "--strata", metavar="COLUMN", help="shuffle only within these; not compared"
    )
    parser.add_argument("--permutations", metavar="N", type=int, default=999, help="default: 999")
    parser.add_argument(
        "--sqrt", action="store_true", help="test the square roots, in time linear in the rows"
    )
    add_seed_option(parser)


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import check_result_output, write_result_table

    check_result_output(options.output)
    if options.target == options.labels:
        raise GowerError(
            "Weights learnt for the groups would make any groups differ. Leave out --target."
        )
    job.set_apart([name for name in (options.labels, options.strata) if name])
    metric = job.metric_for_rows
    if job.rows > _MANY_ROWS and not options.sqrt:
        job.note("This takes time in the square of the rows; --sqrt does not.")
    test = gk.permanova(
        job.columns,
        options.labels,
        options.permutations,
        strata=options.strata,
        sqrt=options.sqrt,
        seed=options.seed,
        metric=metric,
        **job.execution,
    )
    write_result_table(test, options.output)
    if options.output not in (None, "-"):
        job.note(test.verdict)
