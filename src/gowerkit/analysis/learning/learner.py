"""Learns, for any target, how a table's rows should vote on it."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._util.blas import one_blas_thread
from ..._util.distinct import row_hashes
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term
from ...metric.definition import Definition
from ...metric.encoding import Values, Variables, taken, weighed_copy
from ...metric.weights import Weights, units
from ...table import Name
from .curves import Curves
from .guide import Axis, Basis, Guide, design, shifted
from .ranks import Rank
from .softmax import fit_rule
from .targets import Target, choose_anchors, standardised
from .voters import Rule, Voters
from .weights import Sample, learn_weights

FEWEST_ROWS = 8  # to learn anything from
_MOST_VARIABLES, _KEPT_VARIABLES = 100, 40  # of more than the first, only so many are tried
_SAMPLED_ROWS, _SCREENING_ROWS, _ANCHORS = 8000, 2000, 1000


class Lesson(NamedTuple):
    """Under which distance rows are near, and how they then vote."""

    weights: Weights  # may be empty, if nothing predicts the target
    rule: Rule
    guide: Guide | None = None

    def terms(self, variables: Variables, rows: Integers | None = None) -> list[Term]:
        return weighed_copy(self.guided(variables, rows), self.weights)

    def guided(self, variables: Variables, rows: Integers | None) -> Variables:
        """The variables that are needed, for some rows or all, with ranks and estimates."""
        ranks = [name for name in self.weights if isinstance(name, Rank)]
        read = {
            *self.weights,
            *(rank.source for rank in ranks),
            *(self.guide.reads if self.guide else ()),
        }
        needed = {name: terms for name, terms in variables.items() if name in read}
        needed = needed if rows is None else taken(needed, rows)
        needed |= {rank: rank.terms(needed) for rank in ranks}
        return needed | self.guide.variables(needed) if self.guide else needed


class Learner:
    """For one table's variables. Each target belongs to some of its `rows`, as do `classes`."""

    def __init__(self, definition: Definition, values: Values, seed: int) -> None:
        import scipy.optimize  # noqa: F401  (its BLAS must be loaded before it can be limited)

        definition = definition.measuring(values, values, Scheduler(1))
        self._groups, self._seed = definition.groups, seed
        self._variables = definition.deciding("average").variables(values)
        self._means = {name: mean for name in values if (mean := definition.means[name])}
        # Weights are fitted to a plain sum, so gaps cannot be skipped there.
        self._summed = self._variables
        if definition.missing == "skip":
            self._summed = replace(definition, missing="average").variables(values)

    def weights(self, target: Target, rows: Integers, scheduler: Scheduler) -> Weights:
        """Of the variables alone, as an ordinary metric has them; none if they predict nothing."""
        random, classes = np.random.default_rng(self._seed), np.zeros(len(rows), np.intp)
        with one_blas_thread():
            sample, _ = self._sample(target, rows, classes, (), self._order(target, rows), random)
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
        voters = Voters(terms, sample.classes, self._seed, scheduler)
        anchors, importances = choose_anchors(sample.targets, 2 * _ANCHORS, random)
        asked, freedom = [term.take(anchors) for term in terms], len(weights)
        rule = fit_rule(voters, sample.targets, anchors, importances, asked, freedom, scheduler)
        return rule.trust > 0

    def lesson(
        self,
        target: Target,
        rows: Integers,
        classes: Integers,
        scheduler: Scheduler,
        without: Collection[Name] = (),
        weights: Weights | None = None,
    ) -> tuple[Lesson, Voters]:
        """From all variables but some. Given `weights`, only the rule for votes is learnt."""
        random, order = np.random.default_rng(self._seed), self._order(target, rows)
        shifts, lesson = None, Lesson(weights or {}, Rule(1, False, trust=0.0))
        with one_blas_thread():
            if weights is None:
                sample, places = self._sample(target, rows, classes, without, order, random)
                lesson, moves = self._guided(lesson, sample, random, scheduler)
                if lesson.guide:
                    shifts = np.zeros((len(rows), moves.shape[1]))
                    shifts[places] = moves
            variables = lesson.guided(self._variables, rows)
            terms = weighed_copy(variables, lesson.weights)
            voters = Voters(terms, classes, self._seed, scheduler)
            if not terms:
                return lesson, voters
            targets = standardised(target.features(), classes)
            anchors, importances = choose_anchors(targets[order], _ANCHORS, random)
            anchors = order[anchors]
            variables = taken(variables, anchors)
            asked = variables if shifts is None else shifted(variables, shifts[anchors])
            freedom = len(lesson.weights) * (weights is None)
            rule = fit_rule(
                voters,
                targets,
                anchors,
                importances,
                weighed_copy(asked, lesson.weights),
                freedom,
                scheduler,
            )
        return lesson._replace(rule=rule), voters

    def _guided(
        self, lesson: Lesson, sample: Sample, random: np.random.Generator, scheduler: Scheduler
    ) -> tuple[Lesson, Any]:
        """The lesson with weights, and a guide if that has any; and its shifts for the sample."""
        basis = {key: curves for key, curves in self._basis.items() if key[0] in sample.variables}
        guide, shifts = Guide.fit(basis, sample.variables, sample.targets) or (None, None)
        ranks = [rank for rank in self._ranks if rank.source in sample.variables]
        variables = sample.variables | {rank: rank.terms(sample.variables) for rank in ranks}
        means = self._means | {rank: rank.mean for rank in ranks}
        if guide:
            variables |= (estimates := guide.variables(variables))
            means |= zip(estimates, guide.means.tolist(), strict=True)
        asking = variables if shifts is None else shifted(variables, shifts)
        sample = sample._replace(variables=variables, as_queries=asking)
        weights = self._learn(sample, means, random, scheduler)
        is_used = any(isinstance(name, Axis) for name in weights)
        return Lesson(weights, lesson.rule, guide if is_used else None), shifts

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
        classes: Integers,
        without: Collection[Name],
        order: Integers,
        random: np.random.Generator,
    ) -> tuple[Sample, Integers]:
        """Some of the rows in random order, and their places among them."""
        places = random.choice(order, min(len(rows), _SAMPLED_ROWS), replace=False)
        names = [name for name in self._means if name not in without]
        if len(names) > _MOST_VARIABLES:
            names = self._likeliest(names, target, rows)
        variables = taken({name: self._summed[name] for name in names}, rows[places])
        targets = standardised(target.features(places), classes[places])
        return Sample(variables, variables, targets, classes[places]), places

    def _likeliest(self, names: list[Name], target: Target, rows: Integers) -> list[Name]:
        """The variables with the curves that correlate best with the target, and those without."""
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
        for (name, _), curves in self._basis.items():
            best[name] = max([best.get(name, 0.0), *(next(strengths) for _ in range(curves.count))])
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
            (name, at): curves
            for name in self._means
            for at, term in enumerate(self._variables[name])
            if (curves := Curves.of(term.take(rows))) is not None
        }

    @cached_property
    def _ranks(self) -> list[Rank]:
        variables = taken(self._variables, self._some_rows(_SAMPLED_ROWS))
        ranks = (Rank.of(name, variables[name], mean) for name, mean in self._means.items())
        return [rank for rank in ranks if rank]

    def _some_rows(self, most: int) -> Integers:
        rows = self._sorted_rows
        return np.random.default_rng(self._seed).choice(rows, min(len(rows), most), replace=False)

    def _order(self, target: Target, rows: Integers) -> Integers:
        """Places among the rows, in an order that the table's own has no say in."""
        values = target.values
        planes = [np.bincount(values)[values]] if target.is_label else target.features().T[:1]
        return np.lexsort((*planes, self._keys[rows]))

    @cached_property
    def _sorted_rows(self) -> Integers:
        return np.argsort(self._keys)

    @cached_property
    def _keys(self) -> Integers:
        terms = [own[0] for own in self._variables.values() if own[0].form.on_a_line]
        rows = next(iter(self._variables.values()))[0].rows
        return row_hashes(map(_plain_values, terms), np.zeros(rows, np.uint64))


def _plain_values(term: Term) -> Floats:
    """Codes follow the order in which labels appear, so a label's frequency stands for it."""
    values = np.nan_to_num(term.planes[0])
    if not term.form.is_label:
        return values
    codes = values.astype(np.intp)
    return np.bincount(codes).astype(float)[codes]
