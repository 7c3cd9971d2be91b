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
    from ..writing import write_report

    if str(options.output).lower().endswith(".json"):
        job.metric.save(options.output)
        write_report(job.metric.describe(), None)
    else:
        write_report(job.metric.describe(), options.output)
