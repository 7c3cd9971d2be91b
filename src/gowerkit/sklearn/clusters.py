"""Clusters and principal coordinates."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from .. import cluster, kmedoids, matrix, pcoa
from .._internal import read_row_weights
from ..errors import check_count
from ..typing import Floats, MethodName
from .base import GowerEstimator, as_row_weights, as_seed


@dataclass(eq=False, repr=False)
class GowerClustering(ClusterMixin, GowerEstimator):
    """`gowerkit.cluster` as an estimator, for any of its methods.

    Parameters
    ----------
    n_clusters : int or iterable of int, optional
        The `k` of `gowerkit.cluster`; by default the best of 2 to 8.
    method, min_cluster_size, min_samples
        As for `gowerkit.cluster`.
    random_state : int, RandomState or None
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
    labels_, probabilities_, medoid_indices_, metric_
        The `labels`, `probabilities`, `medoids` and `metric` of `clustering_`.
    clustering_ : Clustering

    Examples
    --------
    >>> from gowerkit.sklearn import GowerClustering
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> GowerClustering(2).fit_predict(table)
    array([0, 0, 0, 1, 1])
    """

    n_clusters: Any = None
    _: KW_ONLY
    method: MethodName = "latent"
    min_cluster_size: int | None = None
    min_samples: int | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`sample_weight` is the `row_weights` of `gowerkit.cluster`."""
        table = self._training_table(X, _least_rows(self.n_clusters))
        found = self.clustering_ = cluster(
            table,
            self.n_clusters,
            method=self.method,
            row_weights=as_row_weights(table, sample_weight),
            seed=as_seed(self.random_state),
            min_cluster_size=self.min_cluster_size,
            min_samples=self.min_samples,
            **self._options,
        )
        self.labels_, self.probabilities_ = found.labels, found.probabilities
        self.medoid_indices_, self.metric_ = found.medoids, found.metric
        return self

    def predict(self, X: Any) -> Any:
        """The cluster of each row of X, or -1 for none."""
        table = self._new_table(X)
        return self.clustering_.predict(table, threads=self._threads)

    def predict_proba(self, X: Any) -> Floats:
        """For each row of X, its chance of being in each cluster."""
        table = self._new_table(X)
        return self.clustering_.predict_proba(table, threads=self._threads)


def _least_rows(n_clusters: Any) -> int:
    is_choice = n_clusters is None or np.iterable(n_clusters)
    return 2 if is_choice else check_count("n_clusters", n_clusters)


@dataclass(eq=False, repr=False)
class GowerKMedoids(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, GowerEstimator
):
    """`gowerkit.kmedoids` as an estimator.

    Parameters
    ----------
    n_clusters : int or iterable of int
        Of several, the one with the best mean silhouette is kept.
    random_state : int, RandomState or None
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
    labels_, medoid_indices_, cluster_centers_, inertia_, metric_
        The `labels`, `medoids`, `centers`, `loss` and `metric` of `clustering_`.
    clustering_ : Clustering

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKMedoids
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> GowerKMedoids(2).fit_predict(table)
    array([0, 0, 0, 1, 1])
    """

    n_clusters: Any = 8
    _: KW_ONLY
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`sample_weight` is the `row_weights` of `gowerkit.kmedoids`."""
        table = self._training_table(X, _least_rows(self.n_clusters))
        seed, weights = as_seed(self.random_state), as_row_weights(table, sample_weight)
        found = self.clustering_ = kmedoids(
            table, self.n_clusters, seed, row_weights=weights, **self._options
        )
        self.labels_, self.medoid_indices_, self.inertia_ = found.labels, found.medoids, found.loss
        self.cluster_centers_, self.metric_ = found.centers, found.metric
        self._n_features_out = found.k
        return self

    def predict(self, X: Any) -> Any:
        """The cluster of the medoid that is nearest to each row of X, or -1 for none."""
        table = self._new_table(X)
        return self.clustering_.predict(table, threads=self._threads)

    def transform(self, X: Any) -> Any:
        """The distance from each row to each medoid."""
        table = self._new_table(X)
        return matrix(
            table, self.clustering_.center_cells, metric=self.metric_, threads=self._threads
        )

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of the distances to the nearest medoids."""
        nearest = np.fmin.reduce(np.asarray(self.transform(X)), axis=1)
        weights = read_row_weights(self._new_table(X), sample_weight, "sample_weight")
        return -float(np.nansum(nearest if weights is None else nearest * weights))


@dataclass(eq=False, repr=False)
class GowerPCoA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GowerEstimator):
    """`gowerkit.pcoa` as a transformer.

    Parameters
    ----------
    n_components : int
        The number of axes.
    sqrt, correction
        As for `gowerkit.pcoa`.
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
    embedding_, eigenvalues_, explained_variance_ratio_, metric_
        The `coordinates`, `eigenvalues`, `explained` and `metric` of `space_`.
    space_ : Embedding

    Examples
    --------
    >>> from gowerkit.sklearn import GowerPCoA
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> GowerPCoA().fit_transform(table).shape
    (5, 2)
    """

    n_components: int = 2
    _: KW_ONLY
    sqrt: bool | None = None
    correction: Literal["cailliez", "lingoes"] | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`sample_weight` is the `row_weights` of `gowerkit.pcoa`."""
        table = self._training_table(X, check_count("n_components", self.n_components) + 1)
        space = self.space_ = pcoa(
            table,
            self.n_components,
            self.sqrt,
            correction=self.correction,
            row_weights=as_row_weights(table, sample_weight),
            **self._options,
        )
        self.embedding_, self.eigenvalues_ = space.coordinates, space.eigenvalues
        self.explained_variance_ratio_, self.metric_ = space.explained, space.metric
        self._n_features_out = self.n_components
        return self

    def transform(self, X: Any) -> Floats:
        """The coordinates of the rows of X on the fitted map."""
        table = self._new_table(X)
        return self.space_.transform(table, threads=self._threads)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        return self.fit(X, y, sample_weight).embedding_.copy()
