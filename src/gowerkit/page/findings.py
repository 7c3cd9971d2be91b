"""What the report says about a table."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

import gowerkit as gk

from .._internal import Table, in_lightest
from ..typing import MethodName

_MOST_UNUSUAL, _MOST_OTHER_CHOICES = 9, 2
_MOST_ASSESSED = 100  # clusters
_NEARLY_AS_GOOD = 0.75  # of the best score, for another number of clusters to be shown


@dataclass(frozen=True)
class Findings:
    """Positions are those of the whole table. Arrays hold only the rows that count and are in a
    cluster."""

    clusters: gk.Clustering
    others: list[gk.Clustering]  # with other good numbers of clusters
    summary: gk.Summary
    members: Table  # the rows that are in a cluster
    labels: NDArray[np.int64]
    weights: NDArray[np.float64] | None  # of which the lightest is 1
    silhouettes: NDArray[np.float64] | None  # if there are two clusters or more
    assessment: gk.Assessment | None
    space: gk.Embedding | None  # if there are three rows or more
    unusual: list[dict[str, Any]]

    @property
    def is_saved(self) -> bool:
        """Whether the clusters were found earlier, and perhaps in another table."""
        return self.clusters.fitted_sizes is not None

    def main_source(self, other: gk.Clustering, cluster: int) -> str:
        """Where most rows of a cluster of another choice are among the chosen clusters."""
        rows, weights = other.labels == cluster, self.clusters.row_weights
        sizes = np.bincount(
            self.clusters.labels[rows] + 1, None if weights is None else weights[rows], 2
        )
        shares = sizes[1:] / (sizes.sum() or 1)
        sources = [at for at in np.argsort(-shares, kind="stable")[:3] if shares[at] >= 0.15]
        return ", ".join(f"{shares[at]:.0%} from cluster {at}" for at in sources)

    def worded(self, column: Any, value: Any) -> Any:
        """A truth value as the file spells it."""
        if isinstance(value, bool) and column in self.members:
            return self.members[column].labels().word(value)
        return value

    def silhouette_of(self, cluster: int) -> float:
        assert self.silhouettes is not None
        rows = self.labels == cluster
        weights = None if self.weights is None else self.weights[rows]
        return float(np.average(self.silhouettes[rows], weights=weights))

    def rows_in(self, cluster: int) -> int:
        return int(np.count_nonzero(self.labels == cluster))

    @property
    def not_compared(self) -> list[Any]:
        kinds = self.clusters.metric.columns
        used = {source for name, kind in kinds.items() for source in kind.sources(name)}
        unused = [name for name in self.members.names if name not in used]
        # An array and a metric match by position, so no name of theirs need agree.
        return unused if len(unused) < len(self.members.names) else []


def quick_assessment(table: Any, found: gk.Clustering, **execution: Any) -> gk.Assessment | None:
    """The one that comes unasked with clusters, if their number allows one."""
    if np.count_nonzero(found.sizes) < 2 or found.k > _MOST_ASSESSED:
        return None
    return gk.assess(table, found, **execution)


def other_choices(
    table: Table, found: gk.Clustering, seed: int, **execution: Any
) -> list[gk.Clustering]:
    """The clusters for the numbers that scored next best."""
    scores, method = found.scores, cast(MethodName, found.method)
    least = _NEARLY_AS_GOOD * max(scores.values(), default=0)
    ranked = [k for k in sorted(scores, key=lambda k: -scores[k]) if k != found.k]
    counts = [k for k in ranked[:_MOST_OTHER_CHOICES] if scores[k] >= least]
    job = {"metric": found.metric, "row_weights": found.row_weights, **execution}
    return [gk.cluster(table, k, method=method, seed=seed, **job) for k in sorted(counts)]


def examine(
    table: Table,
    clusters: gk.Clustering,
    others: list[gk.Clustering],
    metric: gk.Gower,
    **execution: Any,
) -> Findings:
    """`metric` is the one before the clusters chose weights, which would hide some unusual rows."""
    weights = None if clusters.row_weights is None else in_lightest(clusters.row_weights)
    positions = np.flatnonzero((clusters.labels >= 0) * (1 if weights is None else weights))
    if len(positions) < 2:
        raise gk.GowerError(
            "A report needs at least two rows that have a value and are in a cluster."
        )
    members = table if len(positions) == table.rows else table.take(positions)
    labels = clusters.labels[positions]
    weights = None if weights is None else weights[positions]
    job: dict[str, Any] = {"metric": clusters.metric, "row_weights": weights, **execution}
    return Findings(
        clusters,
        others,
        clusters.summary(table),
        members,
        labels,
        weights,
        gk.silhouette(members, labels, **job) if np.ptp(labels) else None,
        quick_assessment(table, clusters, **execution),
        gk.pcoa(members, **job) if members.rows > 2 else None,
        [
            row
            for row in gk.outliers(table, metric=metric, **execution).top(_MOST_UNUSUAL)
            if row["reasons"]
        ],
    )
