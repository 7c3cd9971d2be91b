"""`gowerkit.impute`."""

from typing import Any, Unpack

from ...engine.scheduler import Progress, Scheduler
from ...metric.fitting import Options
from ...metric.gower import Gower
from ...table import read_table
from .imputer import Imputer
from .settings import Inapplicable, Settings


def impute(
    table: Any,
    k: int | None = None,
    *,
    by: Any = None,
    learn: bool = True,
    draw: bool = False,
    inapplicable: Inapplicable = "keep",
    row_weights: Any = None,
    seed: int = 0,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Any:
    """A copy of the table with each gap filled from similar rows that have that column.

    For each column with gaps it learns which other columns predict it, and how many rows to ask.
    Numbers get the donors' weighted mean, and labels the likeliest one. Where nothing predicts a
    column, the result falls back to its overall value. A filled row obeys the rules that the other
    rows do: a city stays in its country, and an end after its start. Ignored columns keep their
    gaps.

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
        Give each gap a random plausible value in place of the best guess. Use that, with several
        seeds, for any analysis whose intervals or p-values you will report.
    inapplicable : {"keep", "fill"}
        What to do where another column shows that no value applies, such as a non-smoker's
        cigarettes. Such gaps are kept with a warning, or filled like any other.
    row_weights : name or sequence, optional
        How much of the population each row stands for, or a column that says so, which is then
        not compared. A donor counts, or is drawn, in proportion. A row of weight 0 gives nothing,
        and its own gaps are filled.
    seed : int
        The same seed gives the same result on any number of threads.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`. Weights that you ask for are kept, not learnt.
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
    settings = Settings(k, by, learn, draw, seed, inapplicable)
    imputer = Imputer(read, row_weights, metric, options, settings, scheduler)
    return imputer.fill(table, read, scheduler)
