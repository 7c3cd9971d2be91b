"""`gowerkit.impute`."""

from typing import Any, Unpack

from ...engine.scheduler import Progress, Scheduler
from ...metric.fitting import Options
from ...metric.gower import Gower
from ...table import read_table
from .donors import Donors, Method


def impute(
    table: Any,
    k: int | None = None,
    *,
    by: Any = None,
    learn: bool = True,
    draw: bool = False,
    seed: int = 0,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Any:
    """A copy of the table with each gap filled from similar rows that have that column.

    For each column with gaps it learns which other columns predict it, and how many rows to ask.
    Numbers get the donors' weighted mean, and labels the likeliest one. Where nothing predicts a
    column, the result falls back to its overall value. Ignored columns keep their gaps.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    k : int, optional
        Ask only the k nearest rows, and any that tie with the last.
    by : name or list of names, optional
        Columns on which a donor must agree with the row.
    learn : bool
        If False, all columns keep the metric's weights, and k donors (5 by default) count alike.
        Numbers then get their median.
    draw : bool
        Take one donor's value at random, by the same weights. That keeps the column's spread,
        as multiple imputation needs.
    seed : int
        The same seed gives the same result on any number of threads.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`. Weights that are not all equal are kept as they are.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    table
        Of the same type, with its index, dtypes and observed cells unchanged. A warning names any
        gap that has no donor.

    Examples
    --------
    >>> table = {"height": range(150, 200), "size": ["S"] * 25 + ["L"] * 24 + [None]}
    >>> gk.impute(table)["size"][-1]
    'L'
    """
    read, scheduler = read_table(table), Scheduler(threads, progress)
    donors = Donors(read, metric, options, Method(k, by, learn, draw, seed), scheduler)
    return donors.fill(table, read, scheduler)
