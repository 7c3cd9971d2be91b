"""Searches among the training rows, and their graph."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self, get_args

from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from .. import Index, fit
from .._internal import Table
from .._util.result_table import counted
from ..errors import GowerError, check_count, listing, refusing_row_weights
from .base import GowerEstimator

Mode = Literal["distance", "connectivity"]
DEFAULT_K = 5
_MODES = get_args(Mode)


@dataclass(eq=False, repr=False)
class Searching(GowerEstimator):
    n_neighbors: Any = DEFAULT_K

    @property
    def _is_supervised(self) -> bool:
        if not (isinstance(self.column_weights, str) and self.column_weights == "supervised"):
            return False
        if self.metric is not None:
            raise GowerError(
                "A metric is already fitted, so column_weights cannot apply. Leave out one."
            )
        return True

    def _table_for(self, X: Any, y: Any) -> Table:
        table = self._training_table(X)
        if y is not None and len(y) != table.rows:
            raise GowerError(
                f"X has {counted(table.rows, 'row')}, but y has {len(y)}. Give one target a row."
            )
        self.n_samples_fit_ = table.rows
        return table

    def _k(self, given: int | None = None) -> int:
        k = self.n_neighbors if given is None else given
        return DEFAULT_K if k is None else check_count("n_neighbors", k)

    def _queries(self, X: Any) -> Any:
        check_is_fitted(self, "metric_")
        return None if X is None else self._new_table(X)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The nearest training rows to each row of X, or to each other training row."""
        queries, k = self._queries(X), self._k(n_neighbors)
        found = self.index_.nearest(queries, k, threads=self._threads)
        return found if return_distance else found.indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: Mode = "connectivity"
    ) -> Any:
        """The result of `kneighbors` as a sparse matrix of ones, or of distances."""
        return self._graph(self._queries(X), self._k(n_neighbors), mode)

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
class GowerKNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Searching):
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
        The `weights` of `gowerkit.fit`, or "supervised" to learn them for the target.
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

    @refusing_row_weights
    def fit(self, X: Any, y: Any = None) -> Self:
        self._k()
        table, options = self._table_for(X, y if self._is_supervised else None), self._options
        if self._is_supervised:
            if y is None:
                raise GowerError("column_weights='supervised' needs a target. Pass y to fit.")
            fitting = self._fitting | {"weights": None, "threads": self._threads}
            options = {"metric": fit(table, **fitting, target=y), "threads": self._threads}
        self.index_ = Index(table, **options)
        self.metric_ = self.index_.metric
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: Any) -> Any:
        """A sparse matrix, with a row for each row of X and a column for each training row."""
        return self._graph(self._new_table(X), self._entries, self.mode)

    @refusing_row_weights
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        self.fit(X, y)
        if self._entries == 1:
            return self.transform(X)
        return self._graph(None, self._entries - 1, self.mode, include_self=True)

    @property
    def _entries(self) -> int:
        return self._k() + (self.mode == "distance")
