"""The same method again, on resampled rows and on shuffled columns."""

from dataclasses import dataclass

import numpy as np

from ....engine.scheduler import Scheduler
from ....engine.terms import Floats, Integers
from ....metric.weights import units
from ....sums import Sums
from ....table import Column, Name, Table
from ...silhouettes import mean_silhouette
from ..method import Data, Method, Settings

# Rules of thumb, for a refit to take milliseconds.
_ROWS, _ROWS_A_CLUSTER = 1000, 20
_SHUFFLES = 4


@dataclass(frozen=True)
class Refits:
    data: Data  # without blank rows, and with a distance for any two
    labels: Integers
    k: int
    method: Method
    options: dict[str, int]
    table_rows: int  # of which `data` is a sample
    seed: int

    @property
    def _size(self) -> int:
        return min(len(self.labels), max(_ROWS, _ROWS_A_CLUSTER * self.k))

    def stability(self, resamples: int, scheduler: Scheduler) -> Floats:
        """Each cluster's mean Jaccard index with its best match in a resample (Hennig, 2007)."""
        rows = len(self.labels)

        def trial(number: int) -> Floats:
            random = np.random.default_rng([self.seed, 1, number])
            drawn = np.flatnonzero(np.bincount(random.integers(rows, size=rows)))
            drawn = random.permutation(drawn)[: self._size]
            data = self.data.take(drawn)
            return _best_matches(
                self.labels[drawn], self._refit(data, number), self.k, data.weights
            )

        found = np.array(scheduler.map(trial, range(resamples)))
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(found, axis=0) / (found == found).sum(axis=0))

    def shuffled_silhouette(self, scheduler: Scheduler) -> float:
        """Each variable keeps its values and loses its ties to the others. Groups move together."""
        definition, table = self.data.definition, self.data.table
        shares = None if (weights := self.data.weights) is None else weights / weights.sum()

        def trial(number: int) -> float:
            random, columns = np.random.default_rng([self.seed, 0, number]), dict[Name, Column]()
            for members in units(definition.kinds, definition.groups).values():
                rows = random.choice(table.rows, self._size, shares is not None, shares)
                for name in self.data.values.keys() & set(members):
                    columns |= {
                        s: table[s].take(rows) for s in definition.kinds[name].sources(name)
                    }
            shuffled = Data.of(definition, Table(columns, self._size, columns.__getitem__))
            return silhouette_of(shuffled, self._refit(shuffled, number), Scheduler(1))

        return float(np.mean(scheduler.map(trial, range(_SHUFFLES))))

    def _refit(self, data: Data, number: int) -> Integers:
        rows = int(data.has_value().sum())
        if rows < 2:
            return np.full(data.table.rows, -1)
        # A method's own options count rows, of which a sample has fewer.
        options = {
            name: min(rows, max(min(count, 2), round(count * rows / self.table_rows)))
            for name, count in self.options.items()
        }
        settings = Settings([self.k], False, self.seed + number, options, is_trial=True)
        return self.method.fit(data, settings, Scheduler(1)).labels


def silhouette_of(data: Data, labels: Integers, scheduler: Scheduler) -> float:
    """The mean over the rows in a cluster; 0 if they are all in one."""
    rows = data.encoded().take(np.flatnonzero(labels >= 0))
    clusters = np.unique(labels[rows.positions], return_inverse=True)[1]
    if not clusters.any():
        return 0.0
    sums = Sums(rows.terms, data.definition.undefined, "An assessment")
    return mean_silhouette(sums, clusters, scheduler, rows.weights)


def _best_matches(old: Integers, new: Integers, k: int, weights: Floats | None) -> Floats:
    """NaN for an old cluster that has no row here. Noise is no match for any."""
    width = int(new.max()) + 2
    cells = (old + 1) * width + new + 1
    shared = np.bincount(cells, weights, (k + 1) * width).reshape(-1, width)
    sizes = shared.sum(axis=1)
    either = sizes[:, None] + shared.sum(axis=0) - shared
    return np.where(sizes, (shared / either.clip(1))[:, 1:].max(axis=1, initial=0), np.nan)[1:]
