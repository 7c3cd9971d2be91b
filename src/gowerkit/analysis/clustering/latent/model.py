"""The fitted mixture, which assigns any number of rows in linear time."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from ....engine.scheduler import Scheduler, spans
from ....engine.terms import Floats, Integers
from ....errors import GowerError
from ....metric import json_format
from ....metric.binning import FEATURES, Feature
from ....table import Table
from ..method import Data
from .em import Mixtures, normalise
from .histograms import Singles

_DECIMALS = 4  # of the logarithms, so that a saved model is short and gives the same bits
_CELLS_A_TASK = 2**18  # rows times components, which stay in the cache


class LatentModel(NamedTuple):
    features: list[Feature]
    log_ratios: Singles  # [cluster, node, bin]
    log_priors: Singles  # [cluster, node]

    @classmethod
    def of(cls, features: list[Feature], mixture: Mixtures) -> "LatentModel":
        logs = mixture.log_ratios[0], mixture.log_priors[0, ..., 0]
        return cls(
            features, *(each.astype(float).round(_DECIMALS).astype(np.float32) for each in logs)
        )

    def with_clusters(self, clusters: Integers) -> "LatentModel":
        return self._replace(
            log_ratios=self.log_ratios[clusters], log_priors=self.log_priors[clusters]
        )

    def likeliest(self, data: Data, scheduler: Scheduler) -> tuple[Integers, Floats]:
        """Each row's cluster and its probability; -1 and 0 for a row with no value."""
        labels, chances = np.empty(data.table.rows, np.int64), np.empty(data.table.rows)

        def keep(rows: slice, memberships: Singles) -> None:
            labels[rows], chances[rows] = memberships.argmax(axis=0), memberships.max(axis=0)

        self._in_blocks(data, keep, scheduler)
        has_value = data.has_value()
        return np.where(has_value, labels, -1), chances.clip(max=1) * has_value

    def memberships(self, data: Data, scheduler: Scheduler) -> Floats:
        """[row, cluster]"""
        chances = np.empty((data.table.rows, len(self.log_priors)))
        self._in_blocks(data, lambda rows, own: np.copyto(chances[rows], own.T), scheduler)
        return np.asarray(chances * (data.has_value() / chances.sum(axis=1))[:, None])

    def _in_blocks(
        self, data: Data, use: Callable[[slice, Singles], object], scheduler: Scheduler
    ) -> None:
        """Call `use` with some rows and their memberships, [cluster, row]."""
        (k, nodes, _), kinds = self.log_ratios.shape, data.definition.kinds
        if lacking := {each.name for each in self.features} - data.values.keys():
            raise GowerError(f"The clusters need {lacking.pop()!r}, which their metric leaves out.")
        scheduler = scheduler if data.table.rows * k * nodes > _CELLS_A_TASK else Scheduler(1)
        codes = scheduler.quiet().map(
            lambda each: each.codes(kinds[each.name], data.values[each.name]), self.features
        )
        ends = np.cumsum([each.bins for each in self.features], dtype=np.intp)
        # A gap has the code -1, and so takes the row of zeros at the end.
        tables = np.split(self.log_ratios.reshape(k * nodes, -1).T, ends)[:-1]
        tables = [np.ascontiguousarray(np.pad(own, ((0, 1), (0, 0)))) for own in tables]

        def work(span: tuple[int, int]) -> None:
            rows = slice(*span)
            logs = np.tile(self.log_priors.ravel(), (span[1] - span[0], 1))
            for table, own in zip(tables, codes, strict=True):
                logs += table.take(own[rows], axis=0)
            normalise(logs := np.ascontiguousarray(logs.T))
            use(rows, logs.reshape(k, nodes, -1).sum(axis=1))

        scheduler.run(work, spans(data.table.rows, max(1, _CELLS_A_TASK // (k * nodes))))

    def to_json(self) -> Any:
        def text(logs: Singles) -> str:
            return " ".join(f"{each:.{_DECIMALS}f}" for each in logs.tolist())

        return {
            "features": [
                {"type": type(each).__name__.lower()}
                | {name: json_format.to_json(getattr(each, name)) for name in asdict(each)}
                for each in self.features
            ],
            "log_priors": list(map(text, self.log_priors)),
            "log_ratios": [list(map(text, cluster)) for cluster in self.log_ratios],
        }

    @classmethod
    def from_json(cls, content: Any, centers: Table) -> "LatentModel":
        features: list[Feature] = [
            FEATURES[entry["type"]](
                **{
                    key: json_format.from_json(value)
                    for key, value in entry.items()
                    if key != "type"
                }
            ).checked()
            for entry in content["features"]
        ]
        priors = np.array([text.split() for text in content["log_priors"]], float)
        ratios = np.array([[text.split() for text in own] for own in content["log_ratios"]], float)
        bins = sum(each.bins for each in features)
        if ratios.shape != (*priors.shape, bins) or len(priors) != centers.rows or not priors.size:
            raise ValueError("its model disagrees with its features or its clusters")
        if not (np.abs(np.append(ratios, priors)) < 1e30).all():
            raise ValueError("its model has a number that is not finite")
        return cls(features, ratios.astype(np.float32), priors.astype(np.float32))
