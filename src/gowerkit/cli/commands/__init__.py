"""One module a subcommand. Its docstring is its help, and it has `add_options` and `run`.

Each imports the library inside `run`, so that --help need not wait for it.
"""

from . import compare, describe, matrix, neighbors

COMMANDS = (describe, compare, matrix, neighbors)
