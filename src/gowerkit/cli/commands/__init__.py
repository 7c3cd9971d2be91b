"""One module a subcommand. Its docstring is its help, and it has `add_options` and `run`.

One that reads no table has `run_without_a_file` instead, and none of the shared options.
A `run` that returns True has made a finding under --check, and the status is then 3.
One that also has `run_remotely` gets --scheduler. An option that names a file has the type
`InputPath` or `OutputPath`. Heavy imports go inside `run`, so that --help need not wait for them.
"""

from . import (
    cluster,
    compare,
    compile,
    describe,
    diversity,
    drift,
    duplicates,
    embed,
    impute,
    leaks,
    match,
    matrix,
    neighbors,
    outliers,
    report,
    test,
)

COMMANDS = (
    describe,
    compare,
    matrix,
    neighbors,
    cluster,
    embed,
    outliers,
    impute,
    duplicates,
    match,
    test,
    diversity,
    drift,
    leaks,
    report,
    compile,
)
