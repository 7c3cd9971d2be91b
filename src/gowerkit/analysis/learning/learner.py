"""Learns, for any target, how a table's rows should vote on it."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._util.blas import one_blas_thread
from ..._util.distinct import row_hashes
from ...engine.passes import stable_order
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term
from ...metric.definition import Definition
from ...metric.encoding import Values, Variables, taken, weighed_copy
from ...metric.weights import Weights, units
from ...table import Name
from .ranks import Rank
from .ridge import Axis, Basis, RidgeFeatures, design, shifted
from .softmax import fit_rule
from .splines import Splines
from .surrogates import Surrogate, find_surrogates, with_stand_ins
from .targets import Target, choose_anchors, standardised
from .voters import Voters, VoteRule
from .weights import Sample, learn_weights

FEWEST_ROWS = 8  # to learn anything from
_MOST_VARIABLES, _KEPT_VARIABLES = 100, 40  # of more than the first, only so many are tried
# Tuned for speed, on the tables that benchmarks/learning.py lists as such.
_SAMPLED_ROWS, _SCREENING_ROWS = 8000, 2000
_ANCHORS, _TESTING_ANCHORS = 750, 2000


class VoteModel(NamedTuple):
    """Under which distance rows are near, and how they then vote."""

    weights: Weights  # may be empty, if nothing predicts the target
    rule: VoteRule
    ridge: RidgeFeatures | None = None
    surrogates: tuple[Surrogate, ...] = ()

    def terms(
        self, variables: Variables, rows: Integers | None = None, scheduler: Scheduler | None = None
    ) -> list[Term]:
        return weighed_copy(self.augmented(variables, rows, scheduler), self.weights)

    def augmented(
        self, variables: Variables, rows: Integers | None, scheduler: Scheduler | None
    ) -> Variables:
        """The variables that are needed, for some rows or all, with ranks and estimates."""
        ranks = [name for name in self.weights if isinstance(name, Rank)]
        read = {
            *self.weights,
            *(rank.source for rank in ranks),
            *(self.ridge.reads if self.ridge else ()),
        }
        surrogates = [each for each in self.surrogates if each.name in read]
        read |= {each.source for each in surrogates}
        needed = {name: terms for name, terms in variables.items() if name in read}
        needed = with_stand_ins(
            needed if rows is None else taken(needed, rows, scheduler), surrogates
        )
        needed |= {rank: rank.terms(needed, scheduler) for rank in ranks}
        return needed | self.ridge.variables(needed, scheduler) if self.ridge else needed


class Learner:
    """For one table's variables. Each target belongs to some of its `rows`, as do `strata`."""

    def __init__(
        self,
        definition: Definition,
        values: Values,
        seed: int,
        row_weights: Floats | None,
        most_rows: int = _SAMPLED_ROWS,
    ) -> None:
        """It learns from a sample of at most `most_rows`. No target's row has a weight below 1."""
        import scipy.optimize  # noqa: F401  (its BLAS must be loaded before it can be limited)

        definition = definition.measuring(values, values, Scheduler(1))
        self._groups, self._seed, self._most_rows = definition.groups, seed, most_rows
        self._row_weights = row_weights
        self._variables = definition.deciding("average").variables(values)
        self._means = {name: mean for name in values if (mean := definition.means[name])}
        # Weights are fitted to a plain sum, so gaps cannot be skipped there.
        self._summed = self._variables
        if definition.missing == "skip":
            self._summed = replace(definition, missing="average").variables(values)

    def weights(self, target: Target, rows: Integers, scheduler: Scheduler) -> Weights:
        """Of the variables alone, as an ordinary metric has them; none if they predict nothing."""
        random, strata = np.random.default_rng(self._seed), np.zeros(len(rows), np.intp)
        with one_blas_thread():
            sample, _ = self._sample(
                target, rows, strata, (), self._order(target, rows, scheduler), random
            )
            weights = self._learn(sample, self._means, random, scheduler)
            return (
                weights
                if weights and self._beats_chance(sample, weights, random, scheduler)
                else {}
            )

    def _beats_chance(
        self, sample: Sample, weights: Weights, random: np.random.Generator, scheduler: Scheduler
    ) -> bool:
        terms = weighed_copy(sample.variables, weights)
        voters = Voters(terms, sample.strata, self._seed, scheduler, sample.row_weights)
        anchors, importances = choose_anchors(
            sample.targets, _TESTING_ANCHORS, random, sample.row_weights
        )
        asked, freedom = [term.take(anchors) for term in terms], len(weights)
        rule = fit_rule(voters, sample.targets, anchors, importances, asked, freedom, scheduler)
        return rule.trust > 0

    def fit(
        self,
        target: Target,
        rows: Integers,
        strata: Integers,
        scheduler: Scheduler,
        without: Collection[Name] = (),
        weights: Weights | None = None,
    ) -> tuple[VoteModel, Voters]:
        """From all variables but some. Given `weights`, only the rule for votes is learnt."""
        random, order = np.random.default_rng(self._seed), self._order(target, rows, scheduler)
        shifts, model = None, VoteModel(weights or {}, VoteRule(1, False, trust=0.0))
        with one_blas_thread():
            if weights is None:
                sample, places = self._sample(target, rows, strata, without, order, random)
                model, moves = self._with_features(model, sample, random, scheduler)
                if model.ridge:
                    shifts = np.zeros((len(rows), moves.shape[1]))
                    shifts[places] = moves
            variables = model.augmented(self._variables, rows, scheduler)
            terms = weighed_copy(variables, model.weights)
            voters = Voters(terms, strata, self._seed, scheduler, self._weights_of(rows))
            if not terms:
                return model, voters
            targets = standardised(target.features(), strata, voters.weights)
            anchors, importances = choose_anchors(
                targets[order], _ANCHORS, random, self._weights_of(rows[order])
            )
            anchors = order[anchors]
            variables = taken(variables, anchors)
            asked = variables if shifts is None else shifted(variables, shifts[anchors])
            freedom = len(model.weights) * (weights is None)
            rule = fit_rule(
                voters,
                targets,
                anchors,
                importances,
                weighed_copy(asked, model.weights),
                freedom,
                scheduler,
            )
        return model._replace(rule=rule), voters

    def _with_features(
        self, model: VoteModel, sample: Sample, random: np.random.Generator, scheduler: Scheduler
    ) -> tuple[VoteModel, Any]:
        """The model with weights, and with ridge features if they earn any; and their shifts."""
        surrogates = [s for s in self._surrogates if {s.name, s.source} <= sample.variables.keys()]
        sample = sample._replace(variables=with_stand_ins(sample.variables, surrogates))
        basis = {key: splines for key, splines in self._basis.items() if key[0] in sample.variables}
        fitted = RidgeFeatures.fit(basis, sample.variables, sample.targets, sample.row_weights)
        ridge, shifts = fitted or (None, None)
        ranks = [rank for rank in self._ranks if rank.source in sample.variables]
        variables = sample.variables | {rank: rank.terms(sample.variables) for rank in ranks}
        means = self._means | {rank: rank.mean for rank in ranks}
        if ridge:
            variables |= (estimates := ridge.variables(variables))
            means |= zip(estimates, ridge.means.tolist(), strict=True)
        asking = variables if shifts is None else shifted(variables, shifts)
        sample = sample._replace(variables=variables, as_queries=asking)
        weights = self._learn(sample, means, random, scheduler)
        is_used = any(isinstance(name, Axis) for name in weights)
        return VoteModel(weights, model.rule, ridge if is_used else None, tuple(surrogates)), shifts

    def _learn(
        self, sample: Sample, means: Weights, random: np.random.Generator, scheduler: Scheduler
    ) -> Weights:
        groups = {
            group: kept
            for group, members in self._groups.items()
            if (kept := tuple(name for name in members if name in sample.variables))
        }
        if not sample.variables or not sample.targets.any():
            return {}
        return learn_weights(sample, means, units(sample.variables, groups), random, scheduler)

    def _sample(
        self,
        target: Target,
        rows: Integers,
        strata: Integers,
        without: Collection[Name],
        order: Integers,
        random: np.random.Generator,
    ) -> tuple[Sample, Integers]:
        """Some of the rows in random order, and their places among them."""
        places = random.choice(order, min(len(rows), self._most_rows), replace=False)
        names = [name for name in self._means if name not in without]
        if len(names) > _MOST_VARIABLES:
            names = self._likeliest(names, target, rows)
        variables = taken({name: self._summed[name] for name in names}, rows[places])
        row_weights = self._weights_of(rows[places])
        targets = standardised(target.features(places), strata[places], row_weights)
        return Sample(variables, variables, targets, strata[places], row_weights), places

    def _weights_of(self, rows: Integers) -> Floats | None:
        return None if self._row_weights is None else self._row_weights[rows]

    def _likeliest(self, names: list[Name], target: Target, rows: Integers) -> list[Name]:
        """The variables with the splines that correlate best with the target, and those without."""
        screened, inputs = self._screening
        _, own, places = np.intersect1d(screened, rows, assume_unique=True, return_indices=True)
        if len(places) < min(len(rows), _SCREENING_ROWS / 10):  # few rows have this target
            places = np.linspace(0, len(rows) - 1, min(len(rows), _SCREENING_ROWS)).astype(np.intp)
            inputs, own = self._unit_design(rows[places]), np.arange(len(places))
        features = target.features(places)
        targets = np.zeros((len(inputs), features.shape[1]), np.float32)
        targets[own] = standardised(features, np.zeros(len(own), np.intp))
        strengths = iter(np.square(targets.T @ inputs).sum(axis=0).tolist())
        best: dict[Name, float] = {}
        for (name, _), splines in self._basis.items():
            best[name] = max(
                [best.get(name, 0.0), *(next(strengths) for _ in range(splines.count))]
            )
        kept = set(sorted(names, key=lambda name: -best.get(name, math.inf))[:_KEPT_VARIABLES])
        return [name for name in names if name in kept]

    def _unit_design(self, rows: Integers) -> Any:
        inputs = design(self._basis, taken(self._variables, rows))
        inputs -= inputs.mean(axis=0)
        inputs /= np.linalg.norm(inputs, axis=0).clip(1e-3)
        return inputs

    @cached_property
    def _screening(self) -> tuple[Integers, Any]:
        rows = self._some_rows(_SCREENING_ROWS)
        return rows, self._unit_design(rows)

    @cached_property
    def _basis(self) -> Basis:
        rows = self._some_rows(_SAMPLED_ROWS)
        return {
            (name, at): splines
            for name in self._means
            for at, term in enumerate(self._variables[name])
            if (splines := Splines.of(term.take(rows))) is not None
        }

    @cached_property
    def _ranks(self) -> list[Rank]:
        variables = taken(self._variables, self._some_rows(_SAMPLED_ROWS))
        ranks = (Rank.of(name, variables[name], mean) for name, mean in self._means.items())
        return [rank for rank in ranks if rank]

    @cached_property
    def _surrogates(self) -> list[Surrogate]:
        variables = {name: self._variables[name] for name in self._means}
        return find_surrogates(taken(variables, self._some_rows(_SAMPLED_ROWS)))

    def _some_rows(self, most: int) -> Integers:
        rows = self._sorted_rows
        return np.random.default_rng(self._seed).choice(rows, min(len(rows), most), replace=False)

    def _order(self, target: Target, rows: Integers, scheduler: Scheduler) -> Integers:
        """Places among the rows, in an order that the table's own has no say in."""
        values = target.values
        planes = [np.bincount(values)[values]] if target.is_label else target.features().T[:1]
        order: Integers = np.arange(len(rows))
        for keys in *planes, self._keys[rows]:
            order = order[stable_order(keys[order], scheduler)]
        return order

    @cached_property
    def _sorted_rows(self) -> Integers:
        return np.argsort(self._keys)

    @cached_property
    def _keys(self) -> Integers:
        firsts = (own[0] for own in self._variables.values())
        terms = [term for term in firsts if term.form.on_a_line or term.form.axes > 1]
        rows = next(iter(self._variables.values()))[0].rows
        return row_hashes(map(_plain_values, terms), np.zeros(rows, np.uint64))


def _plain_values(term: Term) -> Floats:
    """Codes follow the order in which labels appear, so a label's frequency stands for it."""
    values = np.nan_to_num(term.planes[0])
    if not term.form.is_label:
        return values
    codes = values.astype(np.intp)
    return np.bincount(codes).astype(float)[codes]
