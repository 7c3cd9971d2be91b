"""What the report says about a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gowerkit as gk

from .._internal import Table, quick_assessment

_MOST_UNUSUAL = 9


@dataclass(frozen=True)
class Findings:
    """Positions are those of the whole table. Arrays hold only the rows that are in a cluster."""

    clusters: gk.Clustering
    is_saved: bool  # the clusters were not found in this table
    members: Table  # the rows that are in a cluster
    labels: NDArray[np.int64]
    silhouettes: NDArray[np.float64] | None  # if there are two clusters or more
    assessment: gk.Assessment | None
    space: gk.Embedding | None  # if there are three rows or more
    unusual: list[dict[str, Any]]

    def worded(self, column: Any, value: Any) -> Any:
        """A truth value as the file spells it."""
        if isinstance(value, bool) and column in self.members:
            return self.members[column].labels().word(value)
        return value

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


def examine(table: Table, clusters: gk.Clustering, is_saved: bool, **execution: Any) -> Findings:
    positions = np.flatnonzero(clusters.labels >= 0)
    if len(positions) < 2:
        raise gk.GowerError("A report needs at least two rows that have a value.")
    members = table if len(positions) == table.rows else table.take(positions)
    labels = clusters.labels[positions]
    job: dict[str, Any] = {"metric": clusters.metric, **execution}
    return Findings(
        clusters,
        is_saved,
        members,
        labels,
        gk.silhouette(members, labels, **job) if np.ptp(labels) else None,
        quick_assessment(
            table, replace(clusters, scores={}) if is_saved else clusters, **execution
        ),
        gk.pcoa(members, **job) if members.rows > 2 else None,
        [row for row in gk.outliers(table, **job).top(_MOST_UNUSUAL) if row["reasons"]],
    )
