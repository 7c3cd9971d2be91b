"""All that the adapters may use beyond the public names, `errors` and `_util`."""

from .columns.choice import SHORTHANDS, declared_kinds
from .engine.jit import on_first_compile
from .engine.scheduler import Progress
from .metric.fitting import Options
from .table import Table, read_table

__all__ = [
    "SHORTHANDS",
    "Options",
    "Progress",
    "Table",
    "declared_kinds",
    "on_first_compile",
    "read_table",
]
