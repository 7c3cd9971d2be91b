"""Finds each gap's donors."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Integers
from ...errors import check_count, listing, warn
from ...metric.fitting import Options
from ...metric.gower import Gower, definition_of
from ...neighbors.index import Index
from ...table import Name, Table, read_table
from ...table.filling import Change, with_cells
from .cells import choose_cells

Masks = dict[Name, NDArray[np.bool_]]

_MOST_SHARED = 20_000_000  # neighbours held for all variables at once


def impute(
    table: Any,
    k: int = 5,
    *,
    by: Any = None,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Any:
    """A copy of the table with each gap filled from the k nearest rows that have that column.

    Parameters
    ----------
    table : table
    k : int
    by : name or list of names, optional
        As for `Index`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    table

    Examples
    --------
    >>> gk.impute({'x': [0, 1, 9], 'y': [None, 4, 7]}, k=1)['y']
    [4, 4, 7]
    """
    check_count("k", k)
    read = read_table(table)
    donors = Donors(read, Index(read, by=by, metric=metric, threads=threads, **options))
    return donors.fill(table, read, k, Scheduler(threads, progress))


class Donors:
    """A table that gives values, and its index."""

    def __init__(self, pool: Table, index: Index) -> None:
        self._index, self._definition = index, definition_of(index.metric)
        self._given, self._pool = pool, self._definition.align(pool)

    def fill(self, data: Any, read: Table, k: int, scheduler: Scheduler) -> Any:
        """A copy of `data`, which was read as `read`, with its gaps filled."""
        table = self._pool if read is self._given else self._definition.align(read)
        own_names = dict(zip(table.names, read.names, strict=True))
        changes, unfilled = dict[Name, Change](), []
        for name, rows, donors in self._find(table, min(k, self._pool.rows), scheduler):
            served, kind = donors[:, 0] >= 0, self._definition.kinds[name]
            if served.any():
                cells = choose_cells(kind, name, self._pool, donors[served], table, rows[served])
                changes |= {own_names[source]: change for source, change in cells.items()}
            if len(left := rows[~served].tolist()):
                unfilled.append(f"{len(left):,} in {name!r} (rows {listing(left, 3)})")
        if unfilled:
            warn(
                "Some gaps are left, as no row that has the column can be compared with theirs: "
                f"{'; '.join(unfilled[:8])}{'; and more' * (len(unfilled) > 8)}."
            )
        return with_cells(data, read, changes)

    def _find(
        self, table: Table, k: int, scheduler: Scheduler
    ) -> Iterator[tuple[Name, Integers, Integers]]:
        """For each variable with gaps: those rows, and their donors."""
        gaps = {name: mask for name, mask in self._gaps(table).items() if mask.any()}
        if not gaps:
            return
        index, needy = self._index, np.flatnonzero(np.logical_or.reduce(list(gaps.values())))
        queries = index._arrange(None if table is self._pool else table, scheduler.quiet())
        has = {name: self._has_value(name) for name in gaps}
        # Where rows have several gaps, one wider search finds the donors of most of them.
        wide, shared = min(self._pool.rows, _MOST_SHARED // len(needy), 4 * k + 12), None
        sharing = sum(mask.sum() for mask in gaps.values()) > 3 * len(needy) and wide > k
        stages = scheduler.stages(len(gaps) + sharing)
        if sharing:
            everyone = np.ones(self._pool.rows, bool)
            shared = index._searcher.nearest(
                queries.take(needy), wide, next(stages), everyone
            ).indices
        for stage, (name, mask) in zip(stages, gaps.items(), strict=True):
            rows = np.flatnonzero(mask)
            donors = np.full((len(rows), k), -1)
            if shared is not None:
                near = shared[mask[needy]]
                near[~has[name][near]] = -1
                donors = np.take_along_axis(near, np.argsort(near < 0, kind="stable")[:, :k], 1)
            if (short := donors[:, -1] < 0).any():
                donors[short] = index._searcher.nearest(
                    queries.take(rows[short]), k, stage, has[name]
                )[1]
            yield name, rows, donors

    def _gaps(self, table: Table) -> Masks:
        return {
            name: np.logical_or.reduce([table[source].gaps() for source in kind.sources(name)])
            for name, kind in self._definition.kinds.items()
            if all(source in table for source in kind.sources(name))
        }

    def _has_value(self, name: Name) -> NDArray[np.bool_]:
        kind = self._definition.kinds[name]
        return ~kind.gaps(kind.read(self._pool, name))
