"""The options that subcommands share."""

import argparse
import re
from typing import Any

from ..io.options import EVERY_COLUMN
from .paths import InputPath, OutputPath


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected COLUMN=VALUE, not {text!r}")
    return name, value


def _counts(text: str) -> int | range:
    if not (found := re.fullmatch(r"(\d{1,7})(?:(?:-|\.\.|:)(\d{1,7}))?", text)):
        raise argparse.ArgumentTypeError(f"expected a number or a range such as 2-8, not {text!r}")
    return range(int(found[1]), int(found[2]) + 1) if found[2] else int(found[1])


def add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k",
        metavar="N|LOW-HIGH",
        type=_counts,
        help="clusters, or a range to choose from; default: 2-8",
    )
    add_seed_option(parser)


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="default: 0")


def add_check_options(parser: argparse.ArgumentParser, finding: str) -> None:
    parser.add_argument(
        "--level", metavar="P", type=float, default=0.05, help="of false alarms; default: 0.05"
    )
    parser.add_argument("--check", action="store_true", help=f"end with status 3 if {finding}")
    add_seed_option(parser)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="cuda for an NVIDIA GPU"
    )


def add_class_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        metavar="COLUMN,...",
        action="append",
        default=[],
        help="match only rows that agree on these",
    )


def add_row_weights_option(parser: argparse.ArgumentParser, is_taken: bool) -> None:
    """Every subcommand knows the option, so that one which cannot use it can say so."""
    meaning = "how much each row counts; it is not compared"
    parser.add_argument(
        "--row-weights", metavar="COLUMN", help=meaning if is_taken else argparse.SUPPRESS
    )


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on a Dask cluster; FILE is a Parquet folder"
    )


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    def repeatable(group: Any, flag: str, metavar: str, help: str, kind: Any = None) -> None:
        kind = kind or (assignment if "=" in metavar else str)
        group.add_argument(flag, metavar=metavar, help=help, type=kind, action="append", default=[])

    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        type=OutputPath,
        help="its ending sets the format; default: standard output",
    )
    parser.add_argument("--id", metavar="COLUMN", help="names the rows, and is not compared")
    parser.add_argument("--threads", metavar="N", type=int, help="default: all usable processors")
    parser.add_argument("-q", "--quiet", action="store_true", help="no notes or progress bars")

    metric = parser.add_argument_group("the distance (repeat an option for more columns)")
    metric.add_argument(
        "--metric", metavar="JSON", type=InputPath, help="a saved metric, in place of these:"
    )
    repeatable(metric, "--ignore", "COLUMN,...", "leave columns out")
    repeatable(
        metric,
        "--kind",
        "COLUMN=KIND",
        "numeric, log, nominal, binary, asymmetric, ordinal, ranks, podani or text",
    )
    repeatable(metric, "--levels", "COLUMN=LOW,...,HIGH", "an ordinal column's order")
    repeatable(metric, "--range", "COLUMN=RANGE", "a number, a duration such as 30d, or iqr")
    repeatable(metric, "--present", "COLUMN=LABEL", "the trait of an asymmetric binary column")
    repeatable(metric, "--period", "COLUMN=PERIOD", "a circular column, such as hour=24")
    repeatable(metric, "--tags", "COLUMN=SEPARATOR", "a column of several labels a cell")
    repeatable(metric, "--shares", "NAME=COLUMN,...", "columns that divide a whole")
    repeatable(metric, "--location", "NAME=LATITUDE,LONGITUDE", "a place; its --range is in km")
    repeatable(metric, "--group", "NAME=COLUMN,...", "columns that count as one")
    repeatable(metric, "--weight", "COLUMN=WEIGHT", "default: 1")
    metric.add_argument(
        "--weights", choices=["balanced", "correlation", "structure"], help="learn the weights"
    )
    metric.add_argument(
        "--literal", action="store_true", help="compare every column as its type, with no meanings"
    )
    metric.add_argument("--target", metavar="COLUMN", help="learn the weights that predict it")
    metric.add_argument(
        "--missing",
        choices=["auto", "skip", "average", "distinct"],
        help="how gaps count; auto skips them in matrix and compare, and else averages them",
    )
    metric.add_argument(
        "--undefined", metavar="D", type=float, help="the distance where nothing can be compared"
    )

    text = parser.add_argument_group("reading (only needed where a file is ambiguous)")
    text.add_argument("--sheet", metavar="NAME", help="or its number from 1; default: the first")
    text.add_argument("--separator", metavar="CHAR", help="between cells, or 'tab' or 'space'")
    text.add_argument(
        "--header", metavar="LINE", type=int, help="the line of column names; 0 for none"
    )
    text.add_argument("--header-rows", metavar="N", type=int, help="rows that the header takes")
    text.add_argument("--footer", metavar="N", type=int, help="rows to leave out at the end")
    text.add_argument("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")
    text.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark")
    text.add_argument("--dates", choices=["dmy", "mdy"], help="day or month first")
    repeatable(text, "--na", "[COLUMN=]VALUE", "a further value that means missing", str)
    for flag, meaning in ("--keep-na", "NA, ? and 999 are values"), ("--keep-case", "case counts"):
        text.add_argument(
            flag,
            metavar="COLUMN,...",
            action="append",
            default=[],
            nargs="?",
            const=EVERY_COLUMN,
            help=f"columns in which {meaning}; alone, all",
        )
