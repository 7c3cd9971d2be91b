"""Estimators on the nearest training rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self, get_args

import numpy as np
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from .. import Index
from .._internal import Floats, read_labels
from ..errors import GowerError, check_count, listing, warn
from .base import GowerEstimator

Mode = Literal["distance", "connectivity"]
_MODES = get_args(Mode)


@dataclass(eq=False, repr=False)
class _Searching(GowerEstimator):
    n_neighbors: int = 5

    def _fit_index(self, X: Any, y: Any = None) -> None:
        check_count("n_neighbors", self.n_neighbors)
        table = self._training_table(X)
        if y is not None and len(y) != table.rows:
            raise GowerError(f"X has {table.rows} rows, but y has {len(y)}. Give one target a row.")
        self.index_ = Index(table, **self._options)
        self.metric_, self.n_samples_fit_ = self.index_.metric, table.rows

    def _queries(self, X: Any) -> Any:
        check_is_fitted(self, "metric_")
        return None if X is None else self._new_table(X)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The nearest training rows to each row of X, or to each other training row."""
        queries, k = self._queries(X), self.n_neighbors if n_neighbors is None else n_neighbors
        found = self.index_.nearest(queries, k, threads=self._threads)
        return found if return_distance else found.indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: Mode = "connectivity"
    ) -> Any:
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        return self._graph(self._queries(X), k, mode)

    def _graph(self, queries: Any, k: int, mode: str, include_self: bool = False) -> Any:
        if mode not in _MODES:
            raise GowerError(f"mode must be one of {listing(_MODES)}, not {mode!r}.")
        graph = self.index_.graph(
            k, None, queries, include_self=include_self, threads=self._threads
        )
        if mode == "connectivity":
            graph.data[:] = 1
        return graph


@dataclass(eq=False, repr=False)
class _Voting(_Searching):
    _: KW_ONLY
    weights: Any = "uniform"

    def _check_targets(self, y: Any) -> None:
        if y is None:
            raise GowerError(f"{self} requires y to be passed, but the target y is None.")
        if not callable(self.weights) and self.weights not in ("uniform", "distance", None):
            raise GowerError(
                f"weights must be 'uniform', 'distance' or a function, not {self.weights!r}. "
                "Columns are weighed by column_weights."
            )

    def _votes(self, X: Any) -> tuple[Any, Floats, Any]:
        """Each row's neighbours and their shares of its vote, and the rows that have none."""
        distances, indices = self.kneighbors(X)
        if callable(self.weights):
            votes = np.asarray(self.weights(distances), float)
        elif self.weights == "distance":
            # As in scikit-learn, rows at distance 0 take the whole vote.
            votes = np.divide(
                distances[:, :1], distances, out=np.ones(indices.shape), where=distances > 0
            )
        else:
            votes = np.ones(indices.shape)
        votes = np.where(indices < 0, 0, votes)
        totals = votes.sum(axis=1, keepdims=True)
        if len(lost := np.flatnonzero(totals == 0)):
            warn(
                "These rows have no neighbour to vote, so they get the prediction for all training "
                f"rows: {listing(lost.tolist())}."
            )
            totals[lost] = 1
        return indices, votes / totals, lost


class GowerKNeighborsClassifier(ClassifierMixin, _Voting):
    """Votes among the nearest training rows.

    Parameters
    ----------
    n_neighbors : int
    weights : "uniform", "distance" or callable
        Of the votes.
    columns, missing, undefined, groups
        As for `gowerkit.fit`.
    column_weights : optional
        The `weights` of `gowerkit.fit`.
    metric : Gower, optional
        A fitted metric, in place of those five.
    n_jobs : int, optional
        Threads; by default all that are free to use.

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKNeighborsClassifier
    >>> GowerKNeighborsClassifier(1).fit({"x": [0, 9]}, [3, 5]).predict({"x": [8]})
    array([5])
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._check_targets(y)
        given, y = y, column_or_1d(y, warn=True)
        self._fit_index(X, y)
        labels: Any = y
        if y.dtype == object:  # hashing text is many times faster than sorting it
            codes, names = read_labels(given if np.ndim(given) == 1 else y, len(y))
            labels = np.array(names, object)
        check_classification_targets(labels if labels is y else labels.repeat(3))
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self._targets = numbers[codes] if y.dtype == object else numbers
        return self

    def predict_proba(self, X: Any) -> Floats:
        (indices, votes, lost), count = self._votes(X), len(self.classes_)
        cells = self._targets[indices] + count * np.arange(len(indices))[:, None]
        shares = np.bincount(cells.ravel(), votes.ravel(), count * len(indices)).reshape(-1, count)
        shares[lost] = np.bincount(self._targets) / len(self._targets)
        return shares.astype(float, copy=False)

    def predict(self, X: Any) -> Any:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class GowerKNeighborsRegressor(MultiOutputMixin, RegressorMixin, _Voting):
    """The mean target of the nearest training rows.

    Parameters
    ----------
    n_neighbors : int
    weights : "uniform", "distance" or callable
        Of the votes.
    columns, missing, undefined, groups
        As for `gowerkit.fit`.
    column_weights : optional
        The `weights` of `gowerkit.fit`.
    metric : Gower, optional
        A fitted metric, in place of those five.
    n_jobs : int, optional
        Threads; by default all that are free to use.

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKNeighborsRegressor
    >>> GowerKNeighborsRegressor(1).fit({"x": [0, 9]}, [3, 5]).predict({"x": [8]})
    array([5.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._check_targets(y)
        y = check_array(
            y, ensure_2d=False, dtype=float, copy=True, ensure_min_samples=0, input_name="y"
        )
        self._fit_index(X, y)
        self._targets = y
        return self

    def predict(self, X: Any) -> Floats:
        indices, votes, lost = self._votes(X)
        means: Floats = np.einsum("ij,ij...->i...", votes, self._targets[indices])
        means[lost] = self._targets.mean(axis=0)
        return means


@dataclass(eq=False, repr=False)
class GowerKNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Searching):
    """The sparse graph of neighbours, for estimators that take ``metric="precomputed"``.

    As in scikit-learn, a training row counts as its own neighbour, and mode "distance" holds one
    neighbour more to make up for that.

    Parameters
    ----------
    n_neighbors : int
    mode : {"distance", "connectivity"}
        Store the distances, or ones.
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
    index_ : Index
    metric_ : Gower

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKNeighborsTransformer
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> GowerKNeighborsTransformer(1).fit_transform(table).nnz
    10
    """

    _: KW_ONLY
    mode: Mode = "distance"

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit_index(X)
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: Any) -> Any:
        return self._graph(self._new_table(X), self._entries, self.mode)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        self.fit(X)
        if self._entries == 1:
            return self.transform(X)
        return self._graph(None, self._entries - 1, self.mode, include_self=True)

    @property
    def _entries(self) -> int:
        return self.n_neighbors + (self.mode == "distance")
