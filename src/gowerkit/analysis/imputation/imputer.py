"""The steps from a table with gaps to a filled copy."""

from functools import cached_property
from typing import Any

import numpy as np

from ...columns import Text
from ...engine.scheduler import Scheduler
from ...engine.terms import Integers
from ...errors import GowerNote, listing, warn
from ...meanings.identifiers import why_identifier
from ...metric.fitting import Options
from ...metric.gower import Gower, metric_of
from ...neighbors.strata import Strata
from ...table import Name, Table
from ...table.filling import with_cells
from ..row_weights import prepare_weighted
from ..weighting import in_lightest
from .best_guesses import BestGuesses, Models
from .cells import changes
from .consistency import Editor
from .donors import Donors
from .draws import Draws
from .encoded import Encoded, Filler, Fills, Request
from .inapplicable import warn_of_kept_gaps
from .rules import Rules
from .settings import Settings


class Imputer:
    """A pool of donors. What it learns for a column is kept for later tables."""

    def __init__(
        self,
        pool: Table,
        row_weights: Any,
        metric: Gower | None,
        options: Options,
        settings: Settings,
        scheduler: Scheduler,
    ) -> None:
        self._definition, values, weights = prepare_weighted(
            pool, row_weights, metric, options, scheduler
        )
        self.row_weights = None if weights is None else in_lightest(weights)
        self.given, self.metric, self._settings = pool, metric_of(self._definition), settings
        pool = self._definition.align(pool)
        self._strata = Strata(pool, settings.by)
        strata = _numbered(self._strata.of_table, pool)
        self._pool = Encoded(pool, values, strata, self.row_weights, weights)
        self._donors: dict[Name, Donors] = {}
        self._rules = Rules(self._pool, self._donors_of)

    def used_columns(self) -> dict[Name, Any]:
        """As they were given. They make the same donors again, without the ignored columns."""
        pool = self._pool.table
        return {name: pool.raw(name) for name in self._definition.sources if name in pool}

    def fill(self, data: Any, read: Table, scheduler: Scheduler) -> Any:
        """A copy of `data`, which was read as `read`, with its gaps filled."""
        table = self._pool.table if read is self.given else self._definition.align(read)
        if kept := [
            name for name in self._identifiers if name in table and table[name].gaps().any()
        ]:
            warn(
                f"Kept the gaps in {listing(kept)}, as another row's name or title would be false.",
                category=GowerNote,
            )
        if not (gaps := self._gaps(table, self._definition.named(read))):
            return with_cells(data, read, {})
        encoded = self._pool
        if table is not self._pool.table:
            strata = _numbered(self._strata.of_queries(table), table)
            encoded = Encoded(table, self._definition.read(table), strata)
        own_names = dict(zip(table.names, read.names, strict=True))
        new = {
            own_names[source]: change
            for name, fills in self._fills(encoded, gaps, scheduler).items()
            if len(fills.rows)
            for source, change in changes(self._donors_of(name), table, fills).items()
        }
        return with_cells(data, read, new)

    def _fills(
        self, table: Encoded, gaps: dict[Name, Integers], scheduler: Scheduler
    ) -> dict[Name, Fills]:
        settings, rules = self._settings, self._rules
        random = np.random.default_rng([settings.seed, 1]) if settings.draw else None
        rules.find_ahead(list(gaps), scheduler)
        editor = Editor(rules, table, random)
        optional = [name for name in gaps if settings.inapplicable == "keep" and rules.skips(name)]
        wanted = gaps | {
            name: gaps[name][~editor.is_skipped(name, gaps[name])] for name in optional
        }
        for name in optional:
            editor.use_presence(name, gaps[name])
        requests = [
            Request(name, rows, table.strata[rows], self._pool.strata)
            for name, rows in wanted.items()
            if len(rows) and len(self._donors_of(name).rows)
        ]
        filler = self._filler(table, optional)
        with scheduler.whole_job() as job:
            found = zip(requests, filler.fill_all(requests, job), strict=True)
            fills = editor.settle(
                {request.name: own for request, own in found}, filler, job.quiet()
            )
        kept = {}
        for name in optional:  # again, as the columns that decide may have been filled
            skipped = editor.is_skipped(name, gaps[name])
            wanted[name] = gaps[name][~skipped]
            if name in fills:
                fills[name] = fills[name].take(
                    np.flatnonzero(np.isin(fills[name].rows, wanted[name]))
                )
            reasons = [
                pattern.text(self._pool.table, rules.compared[pattern.column].values)
                for pattern in rules.skips(name)
            ]
            kept[name] = int(skipped.sum()), reasons
        warn_of_kept_gaps(kept)
        _warn_of_no_donor(wanted, fills)
        return fills

    def _filler(self, table: Encoded, optional: list[Name]) -> Filler:
        if not self._settings.draw:
            return BestGuesses(self._models, table, self._donors_of)
        pool_gaps = {} if table is self._pool else self._gaps(self._pool.table)
        pool_gaps = {name: at for name, at in pool_gaps.items() if len(self._donors_of(name).rows)}
        dependents: dict[Name, set[Name]] = {}
        for name in filter(self._pool.values.__contains__, optional):
            for pattern in self._rules.skips(name):
                dependents.setdefault(pattern.column, set()).add(name)
        return Draws(
            self._definition,
            self._pool,
            table,
            self._donors_of,
            self._settings,
            pool_gaps,
            dependents,
        )

    @cached_property
    def _models(self) -> Models:
        return Models(self._definition, self._pool, self._settings)

    @cached_property
    def _identifiers(self) -> list[Name]:
        """Those that are compared as text, which helps to find donors, but are not filled."""
        pool, kinds = self._pool.table, self._definition.kinds
        texts = (name for name in kinds if isinstance(kinds[name], Text) and name in pool)
        return [name for name in texts if why_identifier(name, pool[name])]

    def _donors_of(self, name: Name) -> Donors:
        if name not in self._donors:
            kind = self._definition.kinds[name]
            self._donors[name] = Donors(
                kind, name, self._pool.table, self.row_weights, self._settings.learn
            )
        return self._donors[name]

    def _gaps(self, table: Table, as_given: Table | None = None) -> dict[Name, Integers]:
        """An answer such as "Don't know" is a gap in `table`, but not `as_given`, and stays."""
        masks = {
            name: np.logical_or.reduce([table[source].gaps() for source in kind.sources(name)])
            for name, kind in self._definition.kinds.items()
            if all(source in table and source in self._pool.table for source in kind.sources(name))
            and name not in self._identifiers
        }
        if as_given:
            for name in masks.keys() & self._definition.meanings.keys():
                masks[name] &= as_given[name].gaps()
        return {name: np.flatnonzero(mask) for name, mask in masks.items() if mask.any()}


def _numbered(strata: Any, table: Table) -> Integers:
    return np.zeros(table.rows, np.intp) if strata is None else np.asarray(strata, np.intp)


def _warn_of_no_donor(gaps: dict[Name, Integers], fills: dict[Name, Fills]) -> None:
    places = [
        f"{len(left):,} in {name!r} (rows {listing(left.tolist(), 3)})"
        for name, rows in gaps.items()
        if len(left := np.setdiff1d(rows, fills[name].rows, True) if name in fills else rows)
    ]
    if places:
        warn(
            "Some gaps are left, as no row that has the column can be compared with theirs: "
            f"{'; '.join(places[:8])}{'; and more' * (len(places) > 8)}."
        )
