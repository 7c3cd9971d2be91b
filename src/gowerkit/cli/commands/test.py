"""Test whether groups differ in the other columns, or which terms matter, by PERMANOVA.

examples:
  gowerkit test penguins.csv species
  gowerkit test plots.csv treatment --strata site --permutations 9999 -o test.csv
  gowerkit test penguins.csv --terms "species*sex" "factor(year)" --pairwise species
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
    parser.usage = "%(prog)s FILE (COLUMN | --terms TERM...) [options]"
    parser.add_argument(
        "labels", metavar="COLUMN", nargs="?", help="each row's group; it is not compared"
    )
    parser.add_argument(
        "--terms",
        metavar="TERM",
        nargs="+",
        action="extend",
        help="instead of COLUMN: columns, a:b, a*b, a/b or factor(a); not compared",
    )
    parser.add_argument(
        "--marginal", action="store_true", help="test each term given all others, not in order"
    )
    parser.add_argument(
        "--strata",
        metavar="COLUMNS",
        action="append",
        default=[],
        help="shuffle only within these; not compared",
    )
    parser.add_argument(
        "--pairwise",
        metavar="TERM",
        nargs="?",
        const="",
        help="give a test for each two groups instead, of this term or of all",
    )
    parser.add_argument(
        "--adjust",
        choices=["holm", "bonferroni", "fdr", "none"],
        help="how --pairwise adjusts its p-values; default: holm",
    )
    parser.add_argument("--permutations", metavar="N", type=int, default=999, help="default: 999")
    parser.add_argument(
        "--sqrt", action="store_true", help="test the square roots, in time linear in the rows"
    )
    add_seed_option(parser)


def run(job: "Job", options: Namespace) -> None:
    from ..._internal import columns_in, parse_terms
    from ...io.writing import check_result_output, write_result_table
    from ..declarations import names_in

    check_result_output(options.output)
    if (options.labels is None) == (options.terms is None):
        raise GowerError("Give either the COLUMN of each row's group, or --terms.")
    if options.adjust and options.pairwise is None:
        raise GowerError("--adjust is for the p-values of --pairwise. Add that, or leave it out.")
    known = job.source.cells.columns
    terms = options.terms and [term for text in options.terms for term in names_in(text, known)]
    tested = columns_in(parse_terms(terms, known)) if terms else [options.labels]
    strata = [name for text in options.strata for name in names_in(text, known)]
    if options.target in tested:
        raise GowerError(
            "Weights learnt for the groups would make any groups differ. Leave out --target."
        )
    job.set_apart([*map(str, tested), *strata])
    metric = job.metric_for_rows
    if job.rows > _MANY_ROWS and not options.sqrt:
        job.note("This takes time in the square of the rows; --sqrt does not.")
    test = gk.permanova(
        job.columns,
        options.labels,
        options.permutations,
        terms=terms,
        marginal=options.marginal,
        strata=strata or None,
        sqrt=options.sqrt,
        seed=options.seed,
        metric=metric,
        **job.execution,
    )
    result: gk.Permanova | gk.Pairwise = test
    if options.pairwise is not None:
        job.note(test.verdict)
        adjust = options.adjust or "holm"
        result = test.pairwise(options.pairwise or None, adjust=adjust, **job.execution)
    write_result_table(result, options.output)
    if options.output not in (None, "-"):
        job.note(result.verdict)
