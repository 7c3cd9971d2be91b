"""Random draws for multiple imputation, by chained equations and predictive mean matching.

See Little (1988) for the matching, and van Buuren and Groothuis-Oudshoorn (2011) for the chain.
Each step uses a bootstrap sample of the donors, so that the draws also carry the uncertainty of
the regression. With row weights, that sample is then thinned in proportion to them, so that the
donors are like the population while the uncertainty remains that of the rows.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..._util.blas import one_blas_thread
from ...engine.forms import Interval
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term, stack_terms
from ...metric.definition import Definition
from ...metric.encoding import weighed_copy
from ...neighbors.searcher import Searcher
from ...table import Name
from .donors import Donors
from .encoded import Encoded, Fills, Request
from .mean_matching import match
from .regression import Design, Regression, Singles
from .settings import PLAIN_K, Settings

# Tuned on the simulations of benchmarks/draws.py.
_ROUNDS, _CLOSEST = 4, 3
_TIE_BREAK = 1e-7  # the weight of a random number, which decides among donors that tie


class Draws:
    """A `Filler`. A new table is stacked under the pool, and the chain fills both.

    `pool_gaps` are the pool's own rows to fill in that case. `dependents` are the variables that
    apply only to some values of another. Their draws must not predict that one: a drawn leaving
    date would make its row a leaver.
    """

    def __init__(
        self,
        definition: Definition,
        pool: Encoded,
        table: Encoded,
        donors: Callable[[Name], Donors],
        settings: Settings,
        pool_gaps: dict[Name, Integers],
        dependents: dict[Name, set[Name]],
    ) -> None:
        self._definition, self._donors, self._settings = definition, donors, settings
        self._pool, self._pool_gaps, self._dependents = pool, pool_gaps, dependents
        self._random = np.random.default_rng(settings.seed)
        plain = replace(definition, missing="skip")  # the chain fills the gaps itself
        self._variables, self._offset = plain.variables(pool.values), 0
        if table is not pool:
            new, self._offset = plain.variables(table.values, pool.values), pool.table.rows
            self._variables = {
                name: stack_terms(terms, new[name]) for name, terms in self._variables.items()
            }
        self._rows = self._offset + table.table.rows
        # For each variable, the row whose value each row holds at present.
        self._holders: dict[Name, Integers] = {}
        self._regressions: dict[Name, Regression] = {}
        self._design = Design(self._variables, self._rows) if settings.learn else None

    def fill_all(self, requests: list[Request], scheduler: Scheduler) -> list[Fills]:
        steps = self._with_the_pools_gaps(requests)
        # The first round uses only what is complete so far. Random first values would take many
        # rounds to fade from columns that are missing together.
        unready, found = {step.name for step in steps}, dict[Name, Fills]()
        steps = sorted(steps, key=lambda step: len(step.rows)) * (_ROUNDS if steps[1:] else 1)
        with one_blas_thread():
            for stage, step in zip(scheduler.stages(len(steps)), steps, strict=True):
                unready.discard(step.name)
                hidden = unready | self._dependents.get(step.name, set())
                found[step.name] = fills = self._draw(step, hidden, stage.quiet())
                self._hold(step.name, fills)
        return [self._in_the_table(found[request.name]) for request in requests]

    def fill(self, request: Request, scheduler: Scheduler) -> Fills:
        rows, dependents = request.rows + self._offset, self._dependents.get(request.name, set())
        hidden = {name for name in dependents if self._variables[name][0].missing()[rows].all()}
        with one_blas_thread():
            fills = self._draw(request._replace(rows=rows), hidden, scheduler)
        self._hold(request.name, fills)
        return self._in_the_table(fills)

    def _with_the_pools_gaps(self, requests: list[Request]) -> list[Request]:
        strata = self._pool.strata
        steps = {
            name: Request(name, at, strata[at], strata) for name, at in self._pool_gaps.items()
        }
        for name, rows, own_strata, _ in requests:
            first = steps.get(name, Request(name, rows[:0], rows[:0], strata))
            rows, own_strata = (
                np.append(first.rows, rows + self._offset),
                np.append(first.strata, own_strata),
            )
            steps[name] = Request(name, rows, own_strata, strata)
        return list(steps.values())

    def _in_the_table(self, fills: Fills) -> Fills:
        own = fills.take(np.flatnonzero(fills.rows >= self._offset))
        return own._replace(rows=own.rows - self._offset)

    def _hold(self, name: Name, fills: Fills) -> None:
        donors = self._donors(name).rows[fills.donors]
        if self._design:
            self._design.copy_cells(name, fills.rows, donors)
        else:
            self._holders.setdefault(name, np.arange(self._rows))[fills.rows] = donors

    def _draw(self, request: Request, unready: set[Name], scheduler: Scheduler) -> Fills:
        name, rows, strata, pool_strata = request
        donors, random = self._donors(name), self._random
        sample = drawn = _bootstrap(pool_strata[donors.rows], random)
        if donors.weights is not None:
            sample = _by_weight(drawn, pool_strata[donors.rows], donors.weights, random)
        giving = donors.rows[sample]
        k = min(len(sample), self._settings.k or (_CLOSEST if self._design else PLAIN_K))
        is_stratified = bool(strata.any() or pool_strata.any())
        if self._design:
            predicted = self._predictions(donors, drawn, pool_strata, unready)
            if not is_stratified:
                return Fills.copying(rows, sample[match(predicted, giving, rows, k, random)])
            width = float(np.ptp(predicted)) or 1.0
            terms = [Term(Interval, (axis.astype(float),), width) for axis in predicted.T]
        else:
            terms = self._present_values(unready | {name})
        numbered = [
            each.astype(float) if is_stratified else None for each in (pool_strata[giving], strata)
        ]
        searcher = Searcher(
            _with_tie_break(terms, giving, random), scheduler, numbered[0], len(rows)
        )
        queries = searcher.queries(_with_tie_break(terms, rows, random), scheduler, numbered[1])
        closest = searcher.nearest(queries, k, scheduler).indices
        counts = np.count_nonzero(closest >= 0, axis=1)
        served = np.flatnonzero(counts)
        return Fills.copying(rows[served], sample[closest[served, random.integers(counts[served])]])

    def _predictions(
        self, donors: Donors, sample: Integers, pool_strata: Integers, unready: set[Name]
    ) -> Singles:
        assert self._design
        if donors.name not in self._regressions:
            self._regressions[donors.name] = Regression.specify(
                self._design, donors.name, donors.rows, donors.target
            )
        counts: Any = np.bincount(sample, minlength=len(donors.rows))
        counts[pool_strata[donors.rows] < 0] = 1  # they cannot give, but can still inform the fit
        if donors.weights is not None:
            counts = counts * (donors.weights / donors.weights.mean())
        return self._regressions[donors.name].predictions(self._design, counts, unready)

    def _present_values(self, without: set[Name]) -> list[Term]:
        """Under the metric's own weights."""
        variables = {
            name: [term.take(self._holders[name]) for term in terms]
            if name in self._holders
            else terms
            for name, terms in self._variables.items()
            if name not in without
        }
        return weighed_copy(variables, {name: self._definition.weights[name] for name in variables})


def _bootstrap(strata: Integers, random: np.random.Generator) -> Integers:
    """Places drawn with replacement within each stratum, so that none is lost; and none of -1."""
    if not strata.any():
        return random.integers(len(strata), size=len(strata))
    order = np.argsort(strata, kind="stable")[np.count_nonzero(strata < 0) :]
    ends = np.cumsum(sizes := np.bincount(strata[order]))[strata[order]]
    return np.asarray(order[random.integers(ends - sizes[strata[order]], ends)])


def _by_weight(
    drawn: Integers, strata: Integers, weights: Floats, random: np.random.Generator
) -> Integers:
    """Systematic resampling, in which a donor of its stratum's typical weight is kept once.

    Light donors must be left out: more copies of the heavy would not make those closer.
    """
    donors, copies = np.unique(drawn, return_counts=True)
    order = np.lexsort((random.random(len(donors)), strata[donors]))
    donors, copies = donors[order], copies[order]
    own, weights = strata[donors], weights[donors]
    typical = np.bincount(own, weights**2)[own] / np.bincount(own, weights)[own]
    ends = np.floor(np.cumsum(weights / typical) + random.random()).astype(np.intp)
    return donors.repeat(copies * np.diff(ends, prepend=0))


def _with_tie_break(terms: list[Term], rows: Integers, random: np.random.Generator) -> list[Term]:
    luck = Term(Interval, (random.random(len(rows)),), weight=_TIE_BREAK, presence=_TIE_BREAK)
    return [*(term.take(rows) for term in terms), luck]
