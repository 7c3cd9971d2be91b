"""Pair each row with a donor from a second file, so that the total distance is least.

examples:
  gowerkit match cases.csv controls.csv -o pairs.csv
  gowerkit match survey.csv donors.csv --by region --reuse 3 --id person -o fused.csv
  gowerkit match treated.csv controls.csv -k 2 --caliper age=3 --ignore outcome --matched m.csv
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

import gowerkit as gk

from ...errors import GowerError
from ..options import add_class_option, add_seed_option
from ..paths import InputPath, OutputPath

if TYPE_CHECKING:
    from ..matching import MatchingJob
    from ..messages import Messages

TAKES_ROW_WEIGHTS = True
_MOST_NOTED = 40  # lines of the balance


def _reuse(text: str) -> int | str | None:
    if text.lower() in ("any", "none"):
        return None
    if not (text.isdecimal() or text == "proportional"):
        raise ArgumentTypeError(f"expected a number, 'any' or 'proportional', not {text!r}")
    return int(text) if text.isdecimal() else text


def _caliper(text: str) -> tuple[str | None, str]:
    name, _, size = text.rpartition("=")
    return name or None, size


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE DONORS [options]"
    parser.add_argument("donors", metavar="DONORS", type=InputPath, help="the donors or controls")
    parser.add_argument("-k", metavar="N", type=int, default=1, help="donors a row; default: 1")
    parser.add_argument(
        "--reuse",
        metavar="N|any|proportional",
        type=_reuse,
        default=1,
        help="rows a donor serves, or in proportion to its weight; default: 1",
    )
    parser.add_argument(
        "--caliper",
        metavar="[COLUMN=]D",
        type=_caliper,
        action="append",
        default=[],
        help="the greatest distance, 0 to 1, or difference in a column, as age=3 or born=30d",
    )
    parser.add_argument("--donor-id", metavar="COLUMN", help="names the donors; default: --id")
    add_class_option(parser)
    add_seed_option(parser)
    parser.add_argument(
        "--balance", metavar="OUT", type=OutputPath, help="also write the summary of balance there"
    )
    parser.add_argument(
        "--matched",
        metavar="OUT",
        type=OutputPath,
        help="also write both files' matched rows there, with pair numbers and weights",
    )
    parser.add_argument("--once", action="store_true", help="with --matched: each row only once")
    parser.add_argument(
        "--column", metavar="NAME", help="names the added columns; default: donor, and match"
    )


def make_job(options: Namespace, messages: "Messages") -> "MatchingJob":
    from ..matching import MatchingJob

    return MatchingJob(options, messages)


def run(job: "MatchingJob", options: Namespace) -> None:
    from ...io.writing import check_output, check_result_output, write_result_table, write_table

    check_output(options.output, job.rows * options.k, job.source.cells.width + 2)
    check_result_output(options.balance)
    if options.matched:
        check_output(options.matched, job.rows * (options.k + 1), job.source.cells.width + 4)
    elif options.once:
        raise GowerError("--once shapes the table of --matched. Give that too.")
    added, metric, found = job.added_columns(), job.metric_for_rows, job.found
    if not (found.indices >= 0).any():
        raise GowerError("No pair could be made, so nothing was written.")
    paired = job.paired_rows(found, added)
    if options.matched:
        write_table([job.matched_rows(found)], options.matched)
    write_table([paired], options.output)
    job.note(str(found))
    balance = gk.balance(
        job.columns, job.donors, found, row_weights=options.row_weights, metric=metric
    )
    if options.balance:
        write_result_table(balance, options.balance)
    table, _, summary = str(balance).partition("\n\n")
    lines = table.splitlines()
    if len(lines) > _MOST_NOTED + 1:
        lines[_MOST_NOTED:] = ["... --balance OUT writes them all."]
    for line in lines + summary.splitlines():
        job.note(line)
