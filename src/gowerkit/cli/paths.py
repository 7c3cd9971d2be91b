"""The paths on a command line, and the checks that keep a result from replacing an input."""

import os
from argparse import Namespace
from itertools import combinations, product
from pathlib import Path

from .._util.atomic_files import require_writable
from ..errors import GowerError, Option


class InputPath(str):
    """The `type` of an option that names a file to read."""


class OutputPath(str):
    """The `type` of an option that names a file to write."""


def check_paths(options: Namespace) -> None:
    inputs = [path for path in vars(options).values() if isinstance(path, InputPath)]
    outputs = {name: path for name, path in vars(options).items() if isinstance(path, OutputPath)}
    for path, output in product(inputs, outputs.values()):
        if _same_file(path, output) or Path(path).resolve() in Path(output).resolve().parents:
            raise GowerError(
                f"{output} is an input, or part of one. Choose another name for the result."
            )
    for (name, output), (other, other_output) in combinations(outputs.items(), 2):
        if os.path.realpath(output) == os.path.realpath(other_output):
            raise GowerError(
                Option(name),
                " and ",
                Option(other),
                f" both name {output}. Give each its own file.",
            )
    for output in outputs.values():
        if output != "-":
            require_writable(output)


def _same_file(path: str, other: str) -> bool:
    if not os.path.isfile(other):
        return False
    if path == "-":
        return os.path.samestat(os.stat(0), os.stat(other))
    return os.path.exists(path) and os.path.samefile(path, other)
