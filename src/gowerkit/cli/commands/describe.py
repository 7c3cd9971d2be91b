"""Show how each column is read, and its share of the distance.

examples:
  gowerkit describe penguins.csv
  gowerkit describe penguins.csv --ignore year --weights balanced -o metric.json
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.description = f"{parser.description} With -o NAME.json, save the metric for --metric."


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import write_result_table

    job.notes_doubtful_columns = False  # the description has those notes
    if str(options.output).lower().endswith(".json"):
        job.metric.save(options.output)
        write_result_table(job.metric.describe(), None)
    else:
        write_result_table(job.metric.describe(), options.output)
