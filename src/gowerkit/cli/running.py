"""Parses the command line, runs a subcommand, and turns failures into short messages."""

import argparse
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from ..errors import GowerError
from .commands import COMMANDS
from .messages import in_command_terms, say
from .options import add_shared_options

_EXAMPLES = """examples:
  gowerkit describe penguins.csv
  gowerkit compare penguins.csv 0 200
  gowerkit matrix penguins.csv --ignore year -o distances.npy
  gowerkit neighbors penguins.csv -k 3
  gowerkit cluster penguins.csv -k 2-6 -o segments.csv
  gowerkit report penguins.csv -o report.html
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(formatter_class=formatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gowerkit: {message}. See '{self.prog} --help'.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gowerkit",
        description="Gower's distance for tables of numbers, labels, ordered levels and gaps.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"gowerkit {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in COMMANDS:
        summary, _, examples = (command.__doc__ or "").partition("\n\n")
        name = command.__name__.rpartition(".")[2]
        usage = f"gowerkit {name} FILE {'ROW ROW ' * (name == 'compare')}[options]"
        subparser = subparsers.add_parser(
            name, help=summary, usage=usage, description=summary, epilog=examples
        )
        subparser.add_argument("file", metavar="FILE", help="the table, or - for standard input")
        command.add_options(subparser)
        add_shared_options(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def _announce_compiling() -> None:
    from ..engine.jit import on_first_compile

    on_first_compile(lambda: say("Compiling for this processor. Later runs will start faster."))


def start() -> int:
    """The command as a process of its own."""
    # Searching the imported libraries for garbage would take a fifth of a short run.
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(in_command_terms(str(message)))
            if sys.stderr.isatty() and not options.quiet:
                _announce_compiling()
            if getattr(options, "scheduler", None):
                from .remote import run_remotely

                run_remotely(options)
            else:
                from .job import Job

                with Job(options) as job:
                    options.run(job, options)
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 141
    except GowerError as error:
        say(in_command_terms(str(error)))
        return 1
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 1
    except ImportError as error:
        say(str(error))
        return 1
    except MemoryError:
        say("Out of memory. Try fewer rows or columns.")
        return 1
    return 0
