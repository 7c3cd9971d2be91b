"""What the report says about a table."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import gowerkit as gk

from .._internal import Table

NEIGHBOURS, _MOST_UNUSUAL = 5, 9


class Unusual(NamedTuple):
    row: int
    cluster: int
    score: float  # the mean distance to its nearest rows
    neighbour: int
    explained: gk.Explanation

    @property
    def reasons(self) -> list[dict[str, Any]]:
        """The few columns that make most of its distance from the neighbour."""
        largest = sorted(self.explained, key=lambda part: -part["contribution"])[:3]
        return [part for part in largest if part["contribution"] > self.explained.distance / 20]


@dataclass(frozen=True)
class Findings:
    """Positions are those of the whole table. Arrays hold only the rows that are in a cluster."""

    clusters: gk.Clustering
    members: Table  # the rows that are in a cluster
    labels: NDArray[np.int64]
    silhouettes: NDArray[np.float64] | None  # if there are two clusters or more
    space: gk.Embedding | None  # if there are three rows or more
    unusual: list[Unusual]
    usual_score: float

    def silhouette_of(self, cluster: int) -> float:
        assert self.silhouettes is not None
        return float(self.silhouettes[self.labels == cluster].mean())

    @property
    def not_compared(self) -> list[Any]:
        kinds = self.clusters.metric.columns
        used = {source for name, kind in kinds.items() for source in kind.sources(name)}
        unused = [name for name in self.members.names if name not in used]
        # An array and a metric match by position, so no name of theirs need agree.
        return unused if len(unused) < len(self.members.names) else []


def examine(table: Table, clusters: gk.Clustering, **execution: Any) -> Findings:
    positions = np.flatnonzero(clusters.labels >= 0)
    if len(positions) < 2:
        raise gk.GowerError("A report needs at least two rows that have a value.")
    members = table if len(positions) == table.rows else table.take(positions)
    labels, metric = clusters.labels[positions], clusters.metric
    job: dict[str, Any] = {"metric": metric, **execution}
    distances, indices = gk.nearest(members, k=min(NEIGHBOURS, members.rows - 1), **job)
    scores = np.nansum(distances, axis=1) / (indices >= 0).sum(axis=1).clip(1)
    unusual = []
    for at in np.argsort(-scores, kind="stable")[:_MOST_UNUSUAL]:
        if scores[at] > 0:
            row, neighbour = int(positions[at]), int(positions[indices[at, 0]])
            explained = metric.explain(*(table.take(np.array([each])) for each in (row, neighbour)))
            unusual.append(Unusual(row, int(labels[at]), float(scores[at]), neighbour, explained))
    return Findings(
        clusters,
        members,
        labels,
        gk.silhouette(members, labels, **job) if clusters.k > 1 else None,
        gk.pcoa(members, **job) if members.rows > 2 else None,
        unusual,
        float(np.median(scores)),
    )
