"""Measure each community's functional diversity, from its species' traits and abundances.

examples:
  gowerkit diversity traits.csv abundances.csv
  gowerkit diversity traits.csv plots.csv --dims 3 -o indices.csv --distinctiveness species.csv
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from ..paths import InputPath, OutputPath

if TYPE_CHECKING:
    from ..job import Job


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE ABUNDANCES [options]"
    parser.add_argument(
        "abundances",
        metavar="ABUNDANCES",
        type=InputPath,
        help="a row for each community and a column for each species of FILE; or the columns "
        "community, species and abundance",
    )
    for flag, meaning in (
        ("--species", "names the species in FILE"),
        ("--community", "names the communities in ABUNDANCES"),
        ("--abundance", "holds the abundances in a long table"),
    ):
        parser.add_argument(flag, metavar="COLUMN", help=f"{meaning}; found if that is clear")
    parser.add_argument(
        "--dims", metavar="N", type=int, help="axes for richness; default: as many as all can have"
    )
    parser.add_argument(
        "--correction",
        choices=["auto", "sqrt", "cailliez", "lingoes"],
        default="auto",
        help="for distances that are not Euclidean; auto tries sqrt, then cailliez",
    )
    parser.add_argument(
        "--distance",
        choices=["auto", "gower"],
        default="auto",
        help="auto is Euclidean if all traits are numbers without gaps, as in R's dbFD",
    )
    parser.add_argument(
        "--distinctiveness", metavar="OUT", type=OutputPath, help="write each species' too"
    )
    parser.add_argument(
        "--local-distinctiveness",
        metavar="OUT",
        type=OutputPath,
        help="write each species' in each community too",
    )


def run(job: "Job", options: Namespace) -> None:
    from ...io.writing import check_result_output, write_result_table
    from ..communities import DiversityJob

    extras = [
        name for name in ("distinctiveness", "local_distinctiveness") if getattr(options, name)
    ]
    for name in "output", *extras:
        check_result_output(getattr(options, name))
    found = DiversityJob(options, job.messages).measure()
    write_result_table(found, options.output)
    for name in extras:
        write_result_table(getattr(found, name), getattr(options, name))
    if options.output not in (None, "-"):
        job.note(found.method)
