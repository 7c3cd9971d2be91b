"""A metric from a short digest of each partition."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import dask

from ..columns import Kind
from ..columns.choice import choose_kinds
from ..engine.scheduler import Scheduler
from ..errors import GowerError, Option
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower
from ..metric.weights import AUTOMATIC
from ..table import Column, Name, Table, read_table
from .partitions import Pieces, opaque, task


def fit(
    table: Any,
    columns: Mapping[Any, Kind | str] | None = None,
    weights: Mapping[Any, float] | Sequence[float] | str | None = None,
    missing: str = "skip",
    undefined: float = math.nan,
    *,
    groups: Mapping[Any, Sequence[Any]] | None = None,
) -> Gower:
    """The metric that `gowerkit.fit` would learn from the whole table.

    Weights that are learnt, IQR ranges and ordinals of very many levels need the whole table in
    one place, and are refused. `describe` shows no gaps or shares.
    """
    options = Options(
        columns=columns, weights=weights, missing=missing, undefined=undefined, groups=groups
    )
    return metric_for([Pieces.of(table)], None, options)


def metric_for(tables: Sequence[Pieces], metric: Gower | None, options: Options) -> Gower:
    if metric is not None:
        prepare([], metric, options, Scheduler(1))  # refuses options beside a metric
        return metric
    if isinstance(weights := options.get("weights"), str) and weights in AUTOMATIC:
        raise GowerError(
            Option("weights", weights),
            " cannot be learnt piece by piece. Learn them with gowerkit.fit on "
            "a sample, and pass that metric's weights.",
        )
    columns = opaque(options.get("columns") or {})
    pieces = (piece for table in tables for piece in table)
    digests = dask.compute(*(task(_digest)(p.frame, p.title, columns) for p in pieces))
    return Gower._of(prepare(digests, None, options, Scheduler(1))[0])


def _digest(frame: Any, title: str, columns: Any) -> Table:
    table, digests = read_table(frame, title), dict[Name, Column]()
    for name, kind in choose_kinds([table], columns).items():
        kind.read(table, name)  # so that a fault is reported with its row
        digests |= {source: kind.digest(table[source]) for source in kind.sources(name)}
    return Table(table.names, 1, digests.__getitem__, title)
