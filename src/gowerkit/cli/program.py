"""Parses the command line, runs a subcommand, and turns failures into short messages."""

import argparse
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from ..errors import GowerError, GowerNote, refusal_of_row_weights
from .commands import COMMANDS
from .messages import Messages, say
from .options import add_row_weights_option, add_scheduler_option, add_shared_options
from .paths import InputPath, check_paths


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
    )
    parser.add_argument("--version", action="version", version=f"gowerkit {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    first_examples = []
    for command in COMMANDS:
        summary, _, examples = (command.__doc__ or "").partition("\n\n")
        name = command.__name__.rpartition(".")[2]
        first_examples += examples.splitlines()[1:2]
        reads_a_file = hasattr(command, "run")
        usage = f"%(prog)s {'FILE ' * reads_a_file}[options]"
        subparser = subparsers.add_parser(
            name, help=summary, usage=usage, description=summary, epilog=examples
        )
        subparser.set_defaults(command=command, scheduler=None)
        if not reads_a_file:
            command.add_options(subparser)
            continue
        subparser.add_argument(
            "file", metavar="FILE", type=InputPath, help="the table, or - for standard input"
        )
        command.add_options(subparser)
        if hasattr(command, "run_remotely"):
            add_scheduler_option(subparser)
        add_row_weights_option(subparser, hasattr(command, "TAKES_ROW_WEIGHTS"))
        add_shared_options(subparser)
    parser.epilog = "\n".join(["examples:", *first_examples])
    return parser


def _announce_compiling() -> None:
    from .._internal import on_first_compile

    on_first_compile(lambda: say("Compiling for this processor. Later runs will start faster."))


def _run(options: argparse.Namespace, messages: Messages) -> bool:
    """Whether a check that was asked for has found something."""
    if not hasattr(options.command, "run"):
        options.command.run_without_a_file(options, messages)
        return False
    check_paths(options)
    if options.row_weights and not hasattr(options.command, "TAKES_ROW_WEIGHTS"):
        raise GowerError(*refusal_of_row_weights("This command"))
    if options.row_weights and options.scheduler:
        raise GowerError(*refusal_of_row_weights("A run on a Dask cluster"))
    if messages.shows_progress:
        _announce_compiling()
    if options.scheduler:
        from .remote import RemoteJob

        options.command.run_remotely(RemoteJob(options, messages), options)
        return False
    from .job import Job

    job = getattr(options.command, "make_job", Job)(options, messages)
    return bool(options.command.run(job, options))


class _Terminated(KeyboardInterrupt):
    """Unwinds as Ctrl-C does, so that unfinished files are removed."""


def _terminate(number: int, frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_IGN)  # a second signal must not cut the tidying short
    raise _Terminated(number)


def start() -> int:
    """The command as a process of its own."""
    # Searching the imported libraries for garbage would take a fifth of a short run.
    gc.set_threshold(1_000_000)
    for name in "SIGTERM", "SIGHUP":
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _terminate)
    status = main()
    try:
        sys.stdout.flush()
    except OSError:  # it has been reported, and would be again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    messages = Messages(options.quiet)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", GowerNote)
            warnings.showwarning = lambda message, *_, **__: messages.warn(message)
            has_finding = _run(options, messages)
            sys.stdout.flush()
    except _Terminated as signalled:
        say(f"Stopped by {signal.Signals(signalled.args[0]).name}.")
        return 128 + int(signalled.args[0])
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except GowerError as error:
        messages.show(error)
        return 1
    except OSError as error:
        say(
            f"{error.filename}: {error.strerror}."
            if error.filename
            else f"{error.strerror or error}."
        )
        return 1
    except ImportError as error:
        say(str(error))
        return 1
    except MemoryError:
        say("Out of memory. Try fewer rows or columns.")
        return 1
    return 3 if has_finding else 0
