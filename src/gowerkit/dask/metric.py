"""A metric from a short digest and a tally of each partition."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import dask

from .. import Gower
from .._internal import piecewise_metric
from ..errors import refusing_row_weights
from ..typing import Automatic, Declared, Missing, Options
from .partitions import Partition, Partitions, opaque, reduced, task


@refusing_row_weights
def fit(
    table: Any,
    columns: Mapping[Any, Declared] | None = None,
    weights: Mapping[Any, float] | Sequence[float] | Automatic | None = None,
    missing: Missing = "auto",
    undefined: float = math.nan,
    *,
    groups: Mapping[Any, Sequence[Any]] | None = None,
    literal: bool = True,
) -> Gower:
    """The metric that `gowerkit.fit` would learn from the whole table.

    Weights that are learnt, IQR ranges and ordinals of very many levels need the whole table in
    one place, and are refused. `describe` shows no gaps or shares.

    Parameters
    ----------
    table : Dask DataFrame
    columns, weights, missing, undefined, groups, literal
        As for `gowerkit.fit`.

    Returns
    -------
    Gower

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import gowerkit.dask as gkd
    >>> table = dd.from_dict({"x": [0, 1, 2, 9, 10]}, npartitions=2)
    >>> gkd.fit(table)
    Gower({'x': Numeric(range=10.0)})
    """
    options = Options(
        columns=columns,
        weights=weights,
        missing=missing,
        undefined=undefined,
        groups=groups,
        literal=literal,
    )
    return metric_for([Partitions.of(table)], None, options, "auto")


def metric_for(
    tables: Sequence[Partitions], metric: Gower | None, options: Options, auto: Missing
) -> Gower:
    """The given or fitted metric, with `auto` in place of "auto", and with the means it needs."""
    parts, digests = [part for table in tables for part in table], ()
    meanings: Mapping[Any, Any] = {}
    if metric is None:
        piecewise_metric.check_options(options)
        if not options.get("literal", auto == "auto"):
            table = max(tables, key=lambda table: table.rows)
            rows = min(table.rows, piecewise_metric.JUDGED_ROWS)
            first = Partition(table.taken(range(rows)), 0, rows, "the first rows")
            found = first.apply(piecewise_metric.reading, opaque(options)).compute()
            options, meanings = piecewise_metric.following(found, options), found.meanings
        known = opaque(options.get("columns") or {}), opaque(meanings)
        digests = dask.compute(*(part.apply(piecewise_metric.digest, *known) for part in parts))
    fitted = piecewise_metric.from_digests(digests, metric, options, auto, meanings)
    names = [
        name
        for name, weight in fitted.weights.items()
        if name not in fitted.means and (weight or auto == "auto")
    ]
    if not names or fitted.missing in ("skip", "distinct"):
        return fitted
    shared = opaque(fitted)
    tallies = [part.apply(piecewise_metric.tally, shared, opaque(names)) for part in parts]
    whole = reduced(piecewise_metric.join_tallies, tallies, shared)
    measured: Gower = task(piecewise_metric.with_means)(whole, shared).compute()
    return measured
