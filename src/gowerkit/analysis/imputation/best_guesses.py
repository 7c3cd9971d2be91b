"""Each gap's best guess, by the vote of its nearest donors under weights learnt for its column."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..._util.machine import free_memory
from ...engine.scheduler import Scheduler
from ...engine.terms import Integers
from ...metric.definition import Definition
from ...metric.encoding import Variables
from ...table import Name
from ..learning.learner import FEWEST_ROWS, Learner, VoteModel
from ..learning.voters import Ballots, Voters, VoteRule
from .blocks import Block, Blocks, split_by_block
from .donors import Donors
from .encoded import Encoded, Fills, Request
from .settings import PLAIN_K, Settings
from .votes import Chooser, Poll

_SAMPLED_ROWS = 32_000  # to learn from; on 50,000 diamonds, 8,000 gave clearly more wrong labels
# Rules of thumb. Each column that is being filled holds several copies of the table.
_FEW_CELLS, _MOST_CELLS_AT_ONCE = 100_000, 48_000_000
_BYTES_A_CELL = 250  # with room to spare
_COST_A_CELL = 50  # of a short step, in the scheduler's units
_MOST_CELLS_KEPT = 30_000_000  # in the searchers that wait for later tables


class Models:
    """How the pool's rows vote on each variable. What is learnt is kept for later tables."""

    def __init__(self, definition: Definition, pool: Encoded, settings: Settings) -> None:
        self.definition, self.pool, self.settings = definition, pool, settings
        self.variables = definition.variables(pool.values)
        self.cells = pool.table.rows * len(pool.values)
        self._models: dict[tuple[Name, Block], VoteModel] = {}
        self._voters: dict[tuple[Name, Block], Voters] = {}

    def blocks_beside(self, name: Name) -> list[Block]:
        learns_weights = self.settings.learn and not self.definition.weighted
        return self._blocks.beside(name) if learns_weights else []

    def model(
        self, donors: Donors, block: Block, keep_voters: bool, scheduler: Scheduler
    ) -> tuple[VoteModel, Voters | None]:
        """For rows that lack the block as well. The voters are all donors, if they are at hand."""
        key = donors.name, block
        voters = self._voters.get(key)
        if key not in self._models:
            self._models[key], voters = self._learn(donors, block | {donors.name}, scheduler)
        if keep_voters and self.cells * len(self._voters) < _MOST_CELLS_KEPT:
            strata = self.pool.strata[donors.rows]
            voters = voters or self.voters(self._models[key], donors.rows, strata, scheduler)
            self._voters[key] = voters
        return self._models[key], voters

    def voters(
        self, model: VoteModel, rows: Integers, strata: Integers, scheduler: Scheduler
    ) -> Voters:
        weights, counts = (
            None if each is None else each[rows] for each in (self.pool.weights, self.pool.counts)
        )
        terms = model.terms(self.variables, rows, scheduler)
        return Voters(terms, strata, self.settings.seed, scheduler, weights, counts)

    def _learn(
        self, donors: Donors, without: Block, scheduler: Scheduler
    ) -> tuple[VoteModel, Voters | None]:
        k, learn, count = self.settings.k, self.settings.learn, len(donors.rows)
        weights = {
            name: self.definition.weights[name] for name in self.variables if name not in without
        }
        plain = VoteRule(min(count, k or (math.isqrt(count) if learn else PLAIN_K)))
        if learn and count >= FEWEST_ROWS:
            kept, strata = weights if self.definition.weighted else None, self.pool.strata
            model, voters = self._learner.fit(
                donors.target, donors.rows, strata[donors.rows], scheduler, without, kept
            )
            if not k:
                return model, voters
            if model.weights:
                return model._replace(rule=plain._replace(strength=model.rule.strength)), voters
        return VoteModel(weights, plain), None

    @cached_property
    def _learner(self) -> Learner:
        return Learner(
            self.definition, self.pool.values, self.settings.seed, self.pool.weights, _SAMPLED_ROWS
        )

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self.variables)


class BestGuesses:
    """A `Filler`."""

    def __init__(self, models: Models, table: Encoded, donors: Callable[[Name], Donors]) -> None:
        self._models, self._donors, self._is_new = models, donors, table is not models.pool
        self._variables: Variables = models.variables
        if self._is_new:
            self._variables = models.definition.variables(table.values, models.pool.values)

    def fill_all(self, requests: list[Request], scheduler: Scheduler) -> list[Fills]:
        cells = self._models.cells
        at_once = _MOST_CELLS_AT_ONCE // cells
        if cells > _FEW_CELLS:
            at_once = min(at_once, free_memory() // (_BYTES_A_CELL * cells))
        if min(at_once, len(requests), scheduler.threads) > 1:
            work = cells * _COST_A_CELL
            return scheduler.map(
                lambda r: self.fill(r, scheduler.for_work(work)), requests, at_once
            )
        stages = zip(scheduler.stages(len(requests)), requests, strict=True)
        return [self.fill(request, stage) for stage, request in stages]

    def fill(self, request: Request, scheduler: Scheduler) -> Fills:
        models, donors, found = self._models, self._donors(request.name), []
        places = np.flatnonzero(request.pool_strata[donors.rows] >= 0)
        parts = split_by_block(models.blocks_beside(request.name), self._variables, request.rows)
        for stage, (block, rows) in zip(scheduler.stages(len(parts)), parts.items(), strict=True):
            model, voters = models.model(donors, block, self._is_new, stage.quiet())
            if voters is None or request.pool_strata is not models.pool.strata:
                giving = donors.rows[places]
                voters = models.voters(model, giving, request.pool_strata[giving], stage.quiet())
            choose = self._chooser(donors, places, model, voters, stage.quiet())
            strata = request.strata[np.searchsorted(request.rows, rows)]
            terms = model.terms(self._variables, rows)
            for ballots in voters.ballots(terms, strata, model.rule, stage):
                # Without learning, only neighbours give values.
                shares = ballots.shares if models.settings.learn else ballots.shares[:, :-1]
                if (served := shares.any(axis=1)).any():
                    fills = choose(Ballots._make(each[served] for each in ballots))
                    found.append(fills._replace(rows=rows[fills.rows]))
        return Fills.joined(found)

    def _chooser(
        self,
        donors: Donors,
        places: Integers,
        model: VoteModel,
        voters: Voters,
        scheduler: Scheduler,
    ) -> Chooser:
        models, k = self._models, model.rule.k if model.rule.exactly else 1
        poll = Poll(
            donors,
            places,
            voters,
            lambda some: model.terms(models.variables, donors.rows[some]),
            scheduler,
        )
        if donors.target.is_label:
            return poll.likeliest(models.settings.seed)
        if models.settings.learn and donors.numbers is not None:
            return poll.mean()
        return poll.median(k) if donors.is_ordered else poll.most_central(k)
