"""What the report says about a table."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...analysis.embedding import Embedding, pcoa
from ...analysis.medoids.clustering import Clustering
from ...analysis.silhouettes import silhouette
from ...engine.terms import Floats
from ...metric.explanation import Explanation
from ...metric.gower import Gower
from ...neighbors.index import nearest

NEIGHBOURS, _MOST_UNUSUAL = 5, 9


class Unusual(NamedTuple):
    row: int
    score: float  # the mean distance to its nearest rows
    neighbour: int
    explained: Explanation


@dataclass(frozen=True)
class Findings:
    table: pl.DataFrame
    metric: Gower
    clusters: Clustering
    silhouettes: Floats | None  # if there are two clusters or more
    space: Embedding | None  # if there are three rows or more
    unusual: list[Unusual]
    usual_score: float


def examine(table: pl.DataFrame, metric: Gower, clusters: Clustering, **execution: Any) -> Findings:
    job: dict[str, Any] = {"metric": metric, **execution}
    distances, indices = nearest(table, k=min(NEIGHBOURS, len(table) - 1), **job)
    scores = np.nansum(distances, axis=1) / (indices >= 0).sum(axis=1).clip(1)
    unusual = [
        Unusual(
            row, scores[row], mate := int(indices[row, 0]), metric.explain(table[row], table[mate])
        )
        for row in np.argsort(-scores, kind="stable")[:_MOST_UNUSUAL].tolist()
        if scores[row] > 0
    ]
    return Findings(
        table,
        metric,
        clusters,
        silhouette(table, clusters.labels, **job) if clusters.k > 1 else None,
        pcoa(table, **job) if len(table) > 2 else None,
        unusual,
        float(np.median(scores)),
    )
