"""One module a subcommand. Its docstring is its help, and it has `add_options` and `run`.

Each imports the library inside `run`, so that --help need not wait for it.
"""

from . import cluster, compare, describe, embed, impute, matrix, neighbors, report

COMMANDS = (describe, compare, matrix, neighbors, cluster, embed, impute, report)
