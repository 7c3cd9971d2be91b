"""HDBSCAN."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import ClusterMixin

from .. import hdbscan
from .base import GowerEstimator, as_row_weights


@dataclass(eq=False, repr=False)
class GowerHDBSCAN(ClusterMixin, GowerEstimator):
    """`gowerkit.hdbscan` as an estimator.

    Parameters
    ----------
    min_cluster_size : int
        The fewest rows in a cluster.
    min_samples : int, optional
        The nearest rows that a row's density is judged by; by default `min_cluster_size`.
    columns, missing, undefined, groups
        As for `gowerkit.fit`.
    column_weights : optional
        The `weights` of `gowerkit.fit`.
    metric : Gower, optional
        A fitted metric, in place of those five.
    n_jobs : int, optional
        Threads; by default all that are free to use.

    Attributes
    ----------
    labels_, probabilities_, metric_
        The `labels`, `probabilities` and `metric` of the result. Noise has the label -1.

    Examples
    --------
    >>> from gowerkit.sklearn import GowerHDBSCAN
    >>> GowerHDBSCAN(3).fit_predict({"x": [0, 1, 2, 3, 50, 51, 52, 100]})
    array([ 0,  0,  0,  0,  1,  1,  1, -1])
    """

    min_cluster_size: int = 5
    min_samples: int | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`sample_weight` is the `row_weights` of `gowerkit.hdbscan`."""
        table = self._training_table(X, 2)
        weights = as_row_weights(table, sample_weight)
        found = hdbscan(
            table, self.min_cluster_size, self.min_samples, row_weights=weights, **self._options
        )
        self.labels_, self.probabilities_ = found.labels, found.probabilities
        self.metric_ = found.metric
        return self
