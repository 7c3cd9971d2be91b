"""A metric under which every column counts alike, whatever errors its rows hold."""

import math
from dataclasses import replace

import numpy as np

from ..engine.scheduler import Scheduler
from ..engine.terms import Integers, blank_rows
from ..metric.definition import Definition
from ..metric.encoding import Values, Variables
from ..metric.reading import by_variable
from ..metric.weights import given_weights
from ..table import Name
from .row_order import canonical_order
from .usual_range import UsualRange

# Tuned on 22 labelled UCI tables and on the benchmarks' planted errors.
_LEAST_MEAN = 0.1  # of the usual range, or a skewed column would outweigh others
_LABEL_MEAN = 0.5  # for all labels: a rare flag stays one mismatch, and the kernel can count them

_COST_A_NUMBER = 100  # of sorting, roughly, in the scheduler's units


class RobustMetric:
    """Numbers are winsorised and columns balanced, unless the user has chosen the weights."""

    def __init__(self, definition: Definition, values: Values, scheduler: Scheduler) -> None:
        numeric = [name for name in values if definition.kinds[name].is_quantity]
        work = sum(len(values[name]) for name in numeric) * _COST_A_NUMBER
        ranges = scheduler.for_work(work).map(lambda name: UsualRange.of(values[name]), numeric)
        self.usual = {name: usual for name, usual in zip(numeric, ranges, strict=True) if usual}
        self._limits = {} if definition.weighted else self.usual
        self._values = self._winsorised(values, scheduler)
        kinds = {name: definition.kinds[name].refit(self._values[name]) for name in self._limits}
        averaging = replace(definition, missing="average", kinds=definition.kinds | kinds, means={})
        self.definition = averaging.measuring(values, self._values, scheduler)
        self.means = {name: mean or 0.0 for name, mean in self.definition.means.items()}
        defaults = given_weights(None, definition.kinds, definition.groups, ())
        self.given = definition.weights if definition.weighted else defaults
        weights = {name: self.given[name] / self._spread(name) for name in values}
        total = sum(weights.values()) or 1  # it is 0 if no column has two values
        self.weights = {name: weight / total for name, weight in weights.items()}

    def _spread(self, name: Name) -> float:
        kind, mean = self.definition.kinds[name], self.definition.means[name]
        if mean is None:
            return math.inf
        if self.definition.weighted:
            return 1.0
        if usual := self.usual.get(name):
            own = self._values[name].values
            whole = float(np.fmax.reduce(own) - np.fmin.reduce(own))
            return max(mean, _LEAST_MEAN * ((usual.high - usual.low) / whole or 1))
        is_label = kind.is_categorical or kind.is_quantity  # with no usual range, a 0 or a 1
        return _LABEL_MEAN if is_label else max(mean, _LEAST_MEAN)

    def _winsorised(self, values: Values, scheduler: Scheduler | None) -> Values:
        limited = {name: values[name] for name in self._limits}
        return values | by_variable(
            lambda name: self._limits[name].winsorise(values[name]), limited, scheduler
        )

    def variables(
        self, queries: Values | None = None, scheduler: Scheduler | None = None
    ) -> Variables:
        """Of the table's own rows, or of others."""
        if queries is None:
            return self.definition.variables(self._values, None, scheduler)
        winsorised = self._winsorised(queries, scheduler)
        return self.definition.variables(winsorised, self._values, scheduler)

    def telling_apart(self) -> Definition:
        """These scales and weights for values that are not winsorised, with a gap as a value of its
        own. Only identical rows are then at distance 0."""
        least = min(filter(None, self.weights.values()), default=1.0)
        weights = self.definition.weights | {name: w or least for name, w in self.weights.items()}
        return replace(self.definition, missing="distinct", weights=weights, weighted=True)

    def canonical_order(self, variables: Variables, scheduler: Scheduler) -> Integers:
        """The table's rows by a hash of their values. Searches break ties by position, so in this
        order their results do not depend on how the rows came. Blank rows are left out."""
        order = canonical_order(self.definition.kinds, self._values, variables, scheduler)
        blank = blank_rows([terms[0] for terms in variables.values()])
        return order[~np.isin(order, blank)] if len(blank) else order
