"""The rows and features that a mixture is fitted to, and how much each feature counts."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...._util.sampling import fixed_generator, fixed_sample
from ....engine.terms import Floats, Integers
from ....errors import GowerError
from ....metric.binning import Codes, Feature, Modes, codes_of
from ....metric.definition import Definition
from ....metric.structure import SAMPLED_ROWS, Structure
from ....metric.summary import summarise
from ....metric.weights import Weights, units
from ....table import Name
from ...weighting import by_priority, sampled_weights
from ..method import Data
from .histograms import Singles
from .search import Search
from .starts import bin_places

_MOST_FEATURES = 300  # of more, those that count the most
_MOST_IMPORTANCE = 1000  # a column with this much decides alone, and more could overflow


class Sample(NamedTuple):
    """The rows are in random order, so any first ones are a sample too."""

    data: Data
    positions: Integers  # in the whole table
    structure: Structure
    features: list[Feature]
    codes: Codes
    places: list[Singles]
    weights: Floats  # each feature's share of the distance between rows
    powers: Floats  # how many columns each counts as in the likelihood
    priorities: Floats | None  # if the rows have weights

    @classmethod
    def of(cls, data: Data, most_rows: int) -> "Sample":
        if not len(rows := np.flatnonzero(data.has_value())):
            raise GowerError("No row has a value in the columns that are compared.")
        positions, priorities = _drawn(data, rows, min(most_rows, SAMPLED_ROWS))
        first = data.take(positions)
        kinds = data.definition.kinds
        structure = Structure.of(kinds, first.values)
        features, factors, parts = structure.features, structure.factors, structure.parts
        importances = _importances(first)
        wanted = np.array([importances[each.name] for each in features])
        weights = [0 if isinstance(f, Modes) else factors[f.name] / parts[f.name] for f in features]
        places = [
            bin_places(feature, kinds, first.values, codes)
            for feature, codes in zip(features, structure.codes, strict=True)
        ]
        sample = cls(
            first,
            positions,
            structure,
            features,
            structure.codes,
            places,
            wanted * weights,
            wanted * structure.shares,
            priorities,
        ).with_most_features(_MOST_FEATURES)
        if min(len(rows), most_rows) == len(positions):
            return sample
        positions, priorities = _drawn(data, rows, most_rows)
        more = data.take(positions)
        codes = codes_of(sample.features, kinds, more.values)
        return sample._replace(data=more, positions=positions, codes=codes, priorities=priorities)

    def row_weights(self, rows: int) -> Floats | None:
        """Those under which the first rows stand for the table."""
        if self.data.weights is None or self.priorities is None:
            return None
        return sampled_weights(self.data.weights, self.priorities, rows)

    def search(self, rows: int, most_clusters: int, random: np.random.Generator) -> Search:
        """Among the first rows."""
        codes = self.codes[:, :rows]
        return Search.of(
            self.features,
            codes,
            self.places,
            self.weights,
            self.powers,
            self.row_weights(rows),
            most_clusters,
            random,
        )

    def with_features(self, kept: Any) -> "Sample":
        """Only those that a mask keeps."""
        return self._replace(
            features=list(compress(self.features, kept)),
            codes=self.codes[kept],
            places=list(compress(self.places, kept)),
            weights=self.weights[kept],
            powers=self.powers[kept],
        )

    def with_most_features(self, most: int) -> "Sample":
        """Those that count the most, with their modes."""
        order = np.argsort(-self.weights, kind="stable")[:most]
        names = {self.features[at].name for at in order}
        is_kept = np.isin(np.arange(len(self.features)), order)
        return self.with_features(
            is_kept
            | np.array([isinstance(f, Modes) and f.name in names for f in self.features], bool)
        )

    def mean_distances(self) -> dict[Name, float | None]:
        return _mean_distances(self.data)


def _drawn(data: Data, rows: Integers, most: int) -> tuple[Integers, Floats | None]:
    if data.weights is None:
        return rows[fixed_sample(len(rows), most)], None
    order, priorities = by_priority(data.weights[rows], fixed_generator())
    return rows[order[:most]], priorities[:most]


def _mean_distances(data: Data) -> dict[Name, float | None]:
    definition = data.definition
    return {
        name: definition.means.get(name) or summarise(definition.kinds[name], own, "skip").mean
        for name, own in data.values.items()
    }


def _importances(data: Data) -> Weights:
    """How much the user wants each variable to count, with 1 for a usual one."""
    definition: Definition = data.definition
    weights = {name: definition.weights[name] for name in data.values}
    counted = [
        [n for n in own if n in weights] for own in units(weights, definition.groups).values()
    ]
    if definition.learnt == "structure":  # which the method applies anyway
        return {name: 1 / len(members) for members in counted for name in members}
    if definition.learnt:  # such weights also make up for each variable's spread
        weights = {
            name: weights[name] * (mean or 0) for name, mean in _mean_distances(data).items()
        }
    totals = [total for members in counted if (total := sum(weights[name] for name in members))]
    usual = float(np.sort(totals)[(len(totals) - 1) // 2]) if totals else 1.0
    return {name: min(weight / usual, _MOST_IMPORTANCE) for name, weight in weights.items()}
