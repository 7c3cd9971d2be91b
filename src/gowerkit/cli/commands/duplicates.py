"""Write the rows with a group number, which is the same for rows that describe the same thing.

With OTHER, its rows follow those of FILE, and a further column names each row's file.

examples:
  gowerkit duplicates customers.csv -o grouped.csv --pairs pairs.csv --id customer
  gowerkit duplicates customers.csv --unique -o clean.csv
  gowerkit duplicates our_products.csv their_products.csv -o linked.xlsx
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..paths import InputPath, OutputPath

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [OTHER] [options]"
    parser.add_argument("other", metavar="OTHER", nargs="?", type=InputPath, help="a second list")
    parser.add_argument(
        "--pairs", metavar="OUT", type=OutputPath, help="also write the likely pairs, with evidence"
    )
    parser.add_argument("--unique", action="store_true", help="write only each group's fullest row")
    parser.add_argument(
        "--column", metavar="NAME", default="duplicate", help="for NAME_group and NAME_file"
    )


def run(job: "Job", options: Namespace) -> None:
    from ...errors import listing
    from ...io.writing import check_output, write_table
    from ..duplicates import DuplicatesJob

    job = DuplicatesJob(options, job.messages)
    rows = job.stacked_rows()
    check_output(options.output, 1 if options.unique else rows.height, rows.width + 1)
    check_output(options.pairs, 1, rows.width + 4)
    found = job.find()
    rows = job.with_groups(rows, found)
    write_table([rows[found.kept] if options.unique else rows], options.output)
    if options.pairs:
        write_table([job.named_pairs(found)], options.pairs)
    job.note(f"Compared {listing(found.columns, 30)}.")
    job.note(found.verdict)
