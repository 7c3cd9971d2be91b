"""The analysis of variance of a study: each term's sum of squares, and how it is best tested."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ...engine.arrays import Floats, Integers
from ...engine.scheduler import Scheduler
from ...errors import GowerError, listing
from ...sums import Sums
from ..rows import Rows
from .design import Design
from .freedman_lane import FreedmanLane
from .gram import Gram, StrataGram
from .linear_model import Hypothesis, LinearModel, centred
from .one_way import OneWay
from .permutations import Permutations, Significance
from .strata import Strata

_ROUNDING = 1e-13  # of the total; a sum of squares below it is 0


@dataclass(frozen=True)
class Study:
    """The rows that take part, in the order of their strata, and the settings of their tests."""

    rows: Rows
    design: Design
    strata: Integers
    undefined: float | None
    sqrt: bool
    permutations: int
    seed: int

    def take(self, places: Integers) -> Self:
        rows, design = self.rows.take(places), self.design.take(places)
        return replace(self, rows=rows, design=design, strata=self.strata[places])

    def sums(self) -> Sums:
        terms, positions = self.rows.terms, self.rows.positions
        return Sums(terms, self.undefined, "PERMANOVA", not self.sqrt, positions=positions)

    def groups(self) -> Integers | None:
        """Each row's group, if the model is one grouping that shuffles within strata can test."""
        (term, *others), design = self.design.terms, self.design
        if others or not design.is_grouping(term):
            return None
        groups = design.cells(term)
        return groups if Strata(self.strata).span_groups(groups) else None


class Effect(NamedTuple):
    df: int
    sum_of_squares: float
    significance: Significance


class Partition(NamedTuple):
    """The total sum of squares, and what the tested terms and the residual have of it."""

    effects: dict[Hypothesis, Effect]
    total: float
    residual: float
    residual_df: int

    def r2(self, sum_of_squares: float) -> float:
        return sum_of_squares / self.total if self.total else 0.0

    def statistic(self, effect: Effect) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.float64(effect.sum_of_squares) / self.residual
            return float(ratio * self.residual_df / effect.df) if self.residual_df else np.nan


ONLY_TERM = Hypothesis((0,), ())


def one_way(
    study: Study, groups: Integers, scheduler: Scheduler
) -> tuple[Partition, OneWay, float]:
    """Also the groups' spreads and their p-value. The time does not grow with the groups."""
    shuffles = Permutations(groups, study.strata, study.permutations, study.seed)
    found = OneWay(study.sums(), groups, shuffles, scheduler.quiet())
    significance, of_spreads = found.test(scheduler)
    effect = Effect(len(found.sizes) - 1, found.total - found.within, significance)
    left = len(groups) - len(found.sizes)
    return Partition({ONLY_TERM: effect}, found.total, found.within, left), found, of_spreads


class Anova:
    """For any terms.

    With strata, a term is tested on how it varies within them, with their centres taken out. One
    that does not vary there is tested on those centres.
    """

    def __init__(self, study: Study, scheduler: Scheduler) -> None:
        self._study, self._scheduler, self._strata = study, scheduler, Strata(study.strata)
        self._design = study.design
        self._columns = dict(enumerate(map(study.design.columns, study.design.terms)))
        self._model = LinearModel({at: centred(own) for at, own in self._columns.items()})
        self.residual_df = len(study.rows) - 1 - self._model.rank
        self.whole = Hypothesis(tuple(self._columns), ())

    def require_freedom(self) -> None:
        names = listing(self._design.names)
        if not self._model.rank:
            raise GowerError(f"All rows are alike in {names}. A test needs terms that vary.")
        if not self.residual_df:
            raise GowerError(
                f"The terms {names} fit all {len(self._study.rows):,} rows exactly, so nothing is "
                "left to test them against. Leave out a term, such as the last interaction."
            )

    def sequential(self) -> list[Hypothesis]:
        return [Hypothesis((term,), tuple(range(term))) for term in self._columns]

    def marginal(self) -> list[Hypothesis]:
        """As in R, not for a term that is part of an interaction."""
        return [
            Hypothesis((term,), tuple(other for other in self._columns if other != term))
            for term in self._columns
            if not any(self._design.is_part(term, other) for other in self._columns)
        ]

    def adjusted(self, term: int) -> Hypothesis:
        """Given every other term that does not contain this one, as a plot does its site."""
        return Hypothesis(
            (term,),
            tuple(
                other
                for other in self._columns
                if not self._design.is_part(term, other)
                and self._model.freedom(Hypothesis((term,), (other,)))
            ),
        )

    def partition(self, hypotheses: list[Hypothesis]) -> Partition:
        basis = self._model.basis
        fitted = basis.T @ self._gram.times(basis) if basis.size else np.zeros((0, 0))
        spaces = {each: self._model.space(each) for each in hypotheses}
        found = self._test([each for each, space in spaces.items() if space.size])
        effects = {
            each: Effect(
                space.shape[1],
                self._rounded(float(np.vdot(space, fitted @ space))),
                found.get(each, Significance()),
            )
            for each, space in spaces.items()
        }
        total, residual = self._gram.total, self._gram.total - fitted.trace()
        return Partition(effects, self._rounded(total), self._rounded(residual), self.residual_df)

    def _rounded(self, sum_of_squares: float) -> float:
        return float(sum_of_squares) if abs(sum_of_squares) > _ROUNDING * self._gram.total else 0.0

    @cached_property
    def _gram(self) -> Gram:
        return Gram(self._study.sums(), self._scheduler.quiet())

    def _test(self, tests: list[Hypothesis]) -> dict[Hypothesis, Significance]:
        strata, gram = self._strata, self._gram
        if len(strata) == 1:
            return self._shuffle(gram, gram.total, self._model, tests, self._scheduler)
        centres = StrataGram(gram, self._study.rows.terms, strata, self._scheduler.quiet())
        within = LinearModel({at: strata.deviations(own) for at, own in self._columns.items()})
        inner = [each for each in tests if within.freedom(each)]
        outer = [each for each in tests if each not in inner]
        stages = self._scheduler.stages(bool(inner) + bool(outer))
        found: dict[Hypothesis, Significance] = {}
        if inner:
            found |= self._shuffle(gram, centres.within, within, inner, next(stages))
        if outer:
            # Each term costs a degree of freedom between strata, so only those needed are fitted.
            needed = {term for each in outer for term in (*each.tested, *each.given)}
            needed |= {at for at in self._columns if not within.freedom(Hypothesis((at,), ()))}
            between = LinearModel({at: self._between(self._columns[at]) for at in sorted(needed)})
            found |= self._shuffle(centres, centres.total, between, outer, next(stages))
        next(stages, None)
        return found

    def _between(self, columns: Floats) -> Floats:
        """Scaled to keep about the length that the columns had."""
        return centred(self._strata.means(columns) * self._strata.sizes.mean() ** 0.5)

    def _shuffle(
        self,
        gram: Gram | StrataGram,
        total: float,
        model: LinearModel,
        tests: list[Hypothesis],
        scheduler: Scheduler,
    ) -> dict[Hypothesis, Significance]:
        """Nothing, if the model leaves no residual."""
        study, of_strata = self._study, isinstance(gram, StrataGram)
        strata = np.zeros(len(self._strata), int) if of_strata else self._strata.of_row
        if not tests or model.rank >= len(strata) - strata[-1] - 1:
            return {}
        test = FreedmanLane(gram, total, model, tests)
        shuffles = Permutations(test.cells, strata, study.permutations, study.seed, gram.rows)
        found = zip(tests, test.test(shuffles, scheduler), strict=True)
        return {each: own._replace(of_strata=of_strata) for each, own in found}
