"""The call that finds the rows that describe the same thing."""

from typing import Any, Unpack

import numpy as np

from ..._util.blas import one_blas_thread
from ...engine.scheduler import Progress, Scheduler
from ...metric.fitting import Options
from ...metric.gower import Gower
from ...table import read_table
from .linking import link
from .reading import read_comparisons
from .records import Records
from .result import Duplicates


def duplicates(
    table: Any,
    other: Any = None,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Duplicates:
    """Find the rows that describe the same thing, within one table or across two.

    It needs no examples: how much each column tells is learnt from the rows themselves. Text is
    compared by its spelling. Numbers and dates are compared by their size, and as slips of typing.
    A list without duplicates comes back with each row in a group of its own.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    other : table, optional
        A second list, compared on the columns that both have. Its rows follow those of `table`.
        If neither list repeats itself, each row gets at most one partner.
    metric : Gower, optional
        A fitted metric, of which only the columns and their kinds are used.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.
    **options
        `columns` and `literal`, as in `gowerkit.fit`. Text is `Text` unless declared otherwise.

    Returns
    -------
    Duplicates

    Examples
    --------
    >>> people = {
    ...     "name": ["Ada Lovelace", "Alan Turing", "Ada Lovelance", "Grace Hopper"],
    ...     "born": [1815, 1912, 1815, 1906],
    ...     "town": ["London", "London", "London", "New York"],
    ... }
    >>> gk.duplicates(people).groups.tolist()
    [0, 1, 0, 2]
    """
    tables = [read_table(table)]
    if other is not None:
        tables.append(read_table(other, "other"))
    with Scheduler(threads, progress).whole_job() as scheduler, one_blas_thread():
        comparisons = read_comparisons(tables, metric, options, scheduler.quiet())
        are_other = np.arange(sum(each.rows for each in tables)) >= tables[0].rows
        records = Records.of(comparisons, are_other, scheduler.quiet())
        return Duplicates(records, link(records, scheduler), tables[0].rows)
