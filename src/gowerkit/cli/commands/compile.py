"""Compile all the code now, so that no later run has to.

examples:
  gowerkit compile
  NUMBA_CACHE_DIR=/opt/cache gowerkit compile
"""

from argparse import ArgumentParser, Namespace

from ..messages import Messages


def add_options(parser: ArgumentParser) -> None:
    parser.description = f"{parser.description} It takes a minute or two."
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress and no note")


def run_without_a_file(options: Namespace, messages: Messages) -> None:
    from ...compiling import compile_ahead

    messages.note(f"The compiled code is under {compile_ahead(messages.shows_progress)}.")
