"""The result of every clustering method."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray

from ..._util.atomic_files import PathLike
from ..._util.result_table import counted
from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Floats
from ...errors import Option, listing, warn
from ...metric import json_format
from ...metric.gower import Gower, definition_of
from ...table import Name, Table, read_rows, read_table
from ..row_weights import read_row_weights, weight_column
from .medoids import distances_to, exact_cells
from .method import Data, Model
from .methods import METHODS
from .profile import Profile, Trait, find_traits
from .summary import Summary, summarise
from .unseen import Seen
from .weighted import Counted, sizes_of


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering:
    """The result of `cluster` or `kmedoids`: clusters numbered from the largest down.

    Attributes
    ----------
    method : str
        The method that found them.
    labels : ndarray
        Each row's cluster, or -1 for noise and for a row with no value at all.
    probabilities : ndarray
        How firmly each row belongs to its cluster, from 0 to 1. Only "latent" and "hdbscan" have
        degrees of that; the other methods give 1. A row in no cluster has 0.
    medoids, sizes : ndarray
        For each cluster, the position of the row at its centre, and its number of rows. With
        row weights, a size is the sum of those.
    centers : list of dict
        The medoids as records.
    k : int
        The number of clusters.
    scores : dict
        The score of each k, if several were tried. The highest is chosen.
    loss : float or None
        For k-medoids, the sum of the rows' distances to their medoids.
    metric : Gower
        The metric that was used.
    fitted_sizes : ndarray or None
        After `apply`, the sizes in the table in which the clusters were found.
    row_weights : ndarray or None
        Each row's weight, if any were given. A saved clustering does not keep them.
    weight_column : name or None
        The column that held them, if they were given by name.

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> found = gk.kmedoids(table, range(2, 4))
    >>> found.k, found.centers[0]
    (2, {'x': 1, 'kind': 'a'})
    """

    method: str
    labels: NDArray[np.int64]
    probabilities: Floats
    medoids: NDArray[np.int64]
    sizes: NDArray[Any]  # floats, if they are sums of row weights
    scores: dict[int, float]
    loss: float | None
    metric: Gower
    fitted_sizes: NDArray[Any] | None = None
    center_cells: dict[Name, list[Any]]  # the medoids' exact values, by column
    traits: list[list[Trait]]
    seen: Seen
    options: dict[str, int] = field(default_factory=dict)  # the method's own
    model: Model
    row_weights: Floats | None = None
    weight_column: Name = None

    @property
    def is_weighted(self) -> bool:
        """Whether the sizes are sums of row weights."""
        return self.sizes.dtype.kind == "f"

    @property
    def k(self) -> int:
        return len(self.medoids)

    @property
    def centers(self) -> list[dict[Name, Any]]:
        """The medoids as records of the columns that count."""
        if not self.k:
            return []
        table = read_table(self.center_cells)
        return [{name: table[name].cell(at) for name in table.names} for at in range(self.k)]

    def profile(self) -> Profile:
        """Each cluster's size, its medoid, and the columns that set it apart.

        Returns
        -------
        Profile

        Examples
        --------
        >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
        >>> gk.cluster(table, 2).profile()["traits"][1][0]
        'kind: b in 100% (all rows: 40%)'
        """
        return Profile(self.sizes.tolist(), self.medoids.tolist(), self.centers, self.traits)

    def summary(self, table: Any, *, row_weights: Any = None) -> Summary:
        """Each cluster's medians and shares in every column, also those that were not compared.

        Parameters
        ----------
        table : table
            Any rows, which are assigned as by `predict`. A table that lacks some of the compared
            columns must hold the rows that were clustered, in the same order.
        row_weights : name or sequence, optional
            By default those that the clusters were found with: their column, if the table has
            it, or else their numbers, if the table holds the same rows.

        Returns
        -------
        Summary

        Examples
        --------
        >>> table = {"x": [0, 1, 2, 9, 10], "left": [False, False, True, True, True]}
        >>> gk.cluster(table, 2, columns={"left": "ignore"}).summary(table)
        column  measure  all  cluster 0  cluster 1  effect
        (rows)  count      5          3          2       -
        x       median     2          1        9.5    1.00
        left    True     60%        33%       100%    0.67
        """
        table, definition = read_table(table), definition_of(self.metric)
        own = definition.align(table)
        labels = labels_of(self, own, Scheduler())
        weights, column = weights_of(self, table, row_weights, labels)
        names = [
            n
            for n, given in zip(own.names, table.names, strict=True)
            if column is None or given != column
        ]
        counts = np.ones(table.rows, bool) if weights is None else weights > 0
        if METHODS[self.method].takes_k:
            counts &= labels >= 0  # the others have no value
        if not counts.all():
            rows = np.flatnonzero(counts)
            own, labels = own.take(rows), labels[rows]
            weights = None if weights is None else weights[rows]
        return summarise(own, names, definition, labels, self.k, weights)

    @overload
    def predict(
        self,
        rows: Any,
        *,
        return_distance: Literal[False] = False,
        threads: int | None = None,
        progress: Progress = False,
    ) -> NDArray[np.int64]: ...

    @overload
    def predict(
        self,
        rows: Any,
        *,
        return_distance: Literal[True],
        threads: int | None = None,
        progress: Progress = False,
    ) -> tuple[NDArray[np.int64], Floats]: ...

    def predict(
        self,
        rows: Any,
        *,
        return_distance: bool = False,
        threads: int | None = None,
        progress: Progress = False,
    ) -> NDArray[np.int64] | tuple[NDArray[np.int64], Floats]:
        """The clusters of new rows, under the fitted scales.

        "latent" gives the likeliest cluster, and "kmedoids" that of the nearest medoid. The others
        give that of the nearest fitted row, and "hdbscan" gives -1 where rows are too sparse.

        Parameters
        ----------
        rows : table or record
            Their columns match by name. One whose values are largely new gets a warning.
        return_distance : bool
            Also give each row's distance to its cluster's medoid.
        threads, progress
            As for `cluster`.

        Returns
        -------
        ndarray, or a pair with the distances
            -1 and NaN for a row in no cluster, with a warning if it has nothing to compare.

        Examples
        --------
        >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
        >>> gk.cluster(table, 2).predict({"x": 7, "kind": "b"})
        array([1])
        """
        data = self._checked(rows)
        labels = self._placed(data, Scheduler(threads, progress))[0]
        return (labels, self._distances(data, labels)) if return_distance else labels

    def predict_proba(self, rows: Any, *, threads: int | None = None) -> Floats:
        """Each row's probability of being in each cluster.

        Parameters
        ----------
        rows, threads
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, k)
            All 0 for a row in no cluster. Methods other than "latent" give only 0 and 1.

        Examples
        --------
        >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
        >>> gk.cluster(table, 2).predict_proba(table).shape
        (5, 2)
        """
        data = self._checked(rows)
        memberships = self.model.memberships(data, Scheduler(threads))
        self._warn_of_lost(data, memberships.sum(axis=1) == 0)
        return memberships

    def apply(self, table: Any, *, row_weights: Any = None, threads: int | None = None) -> Self:
        """The same clusters as another table fills them, with its labels, sizes and profile.

        Parameters
        ----------
        table : table
            Its row nearest to each cluster's medoid stands in for it, or -1 if it has none there.
        row_weights : name or sequence, optional
            As for `summary`.
        threads
            As for `predict`.

        Returns
        -------
        Clustering
            Its `fitted_sizes` are the sizes before.

        Examples
        --------
        >>> later = gk.cluster({"x": [0, 1, 2, 9, 10]}, 2).apply({"x": [1, 9, 9, 10]})
        >>> later.fitted_sizes, later.sizes
        (array([3, 2]), array([1, 3]))
        """
        data = self._checked(table := read_table(table))
        labels, probabilities = self._placed(data, Scheduler(threads))
        weights, column = weights_of(self, table, row_weights, labels)
        distances, counted = self._distances(data, labels), Counted.of(data, weights)
        losses = distances if weights is None else distances * weights
        counts = labels >= 0 if weights is None else (labels >= 0) & (weights > 0)
        placed, stand_ins = np.flatnonzero(counts), np.full(self.k, -1)
        farthest_first = placed[np.argsort(distances[placed], kind="stable")[::-1]]
        stand_ins[labels[farthest_first]] = farthest_first
        return replace(
            self,
            labels=labels,
            probabilities=probabilities,
            medoids=stand_ins,
            sizes=sizes_of(labels, self.k, weights),
            loss=None if self.loss is None else float(losses[placed].sum()),
            fitted_sizes=self.sizes if self.fitted_sizes is None else self.fitted_sizes,
            traits=find_traits(counted.data, labels[counted.positions], self.k),
            row_weights=weights,
            weight_column=column,
        )

    def _placed(self, data: Data, scheduler: Scheduler) -> tuple[NDArray[np.int64], Floats]:
        labels, probabilities = self.model.likeliest(data, scheduler)
        self._warn_of_lost(data, labels < 0)
        return labels.astype(np.int64, copy=False), probabilities

    def _warn_of_lost(self, data: Data, is_in_none: NDArray[np.bool_]) -> None:
        is_lost = is_in_none if METHODS[self.method].takes_k else ~data.has_value()
        if len(lost := np.flatnonzero(is_lost)):
            warn(
                f"These rows have nothing to compare, and get cluster -1: {listing(lost.tolist())}."
            )

    def _checked(self, rows: Any) -> Data:
        data = Data.of(definition_of(self.metric), read_rows(rows))
        self.seen.warn_of_unseen(data.values)
        return data

    def _distances(self, data: Data, labels: NDArray[np.int64]) -> Floats:
        if not self.k:
            return np.full(len(labels), np.nan)
        return distances_to(read_table(self.center_cells, "the medoids"), data, labels)

    def save(self, path: PathLike) -> None:
        """Write the clustering as JSON, for `gowerkit.load`.

        The file holds the medoids' values. For a hierarchy or HDBSCAN it holds those of all rows.

        Parameters
        ----------
        path : str or path
            It appears whole or not at all.

        Examples
        --------
        >>> gk.cluster({"x": [0, 1, 9]}, 2).save("clusters.json")
        """
        from .saving import clustering_to_json

        json_format.write(path, "clustering", clustering_to_json(self))

    def __repr__(self) -> str:
        clusters = counted(self.k, "cluster")
        sizes = f"{clusters} of {listing(self.sizes.tolist())} rows" if self.k else "none"
        if self.k == 1:
            sizes = f"{clusters} of {counted(self.sizes[0], 'row')}"
        if self.k and self.is_weighted:
            shares = ", ".join(f"{size / (self.sizes.sum() or 1):.1%}" for size in self.sizes[:8])
            sizes = f"{clusters} with {shares}{', ...' * (self.k > 8)} of the weight"
        loss = "" if self.loss is None else f"; loss {self.loss:,.6g}"
        return f"<gowerkit.Clustering by {self.method}: {sizes}{loss}>"


def labels_of(found: Clustering, table: Table, scheduler: Scheduler) -> NDArray[np.int64]:
    """Found again, as the fitted rows may come in another order. A table of other columns, such
    as outcomes, can only be taken to hold the fitted rows. It is under the metric's names."""
    is_partial = not all(name in table for name in found.center_cells)
    if is_partial and isinstance(found.labels, np.ndarray) and table.rows == len(found.labels):
        return found.labels
    return found.model.likeliest(found._checked(table), scheduler)[0].astype(np.int64, copy=False)


def weights_of(
    found: Clustering, table: Table, given: Any, labels: NDArray[np.int64]
) -> tuple[Floats | None, Name]:
    """The row weights of a table whose rows have these labels, and the column that holds them."""
    if given is None and found.is_weighted:
        if found.weight_column is not None and found.weight_column in table:
            given = found.weight_column
        elif found.row_weights is not None and _has_own_rows(found, table, labels):
            return found.row_weights, None
        else:
            warn(
                "The clusters were found with row weights, but each of these rows counts once. "
                "Give theirs as ",
                Option("row_weights"),
                ".",
            )
    return read_row_weights(table, given), weight_column(table, given)


def _has_own_rows(found: Clustering, table: Table, labels: NDArray[np.int64]) -> bool:
    """Whether it holds the clustered rows in their order. The rule for new rows need not give each
    its own label back, but the medoids must stand where they stood."""
    if np.array_equal(labels, found.labels):
        return True
    if len(labels) != len(found.labels) or not found.k or found.fitted_sizes is not None:
        return False
    centers = definition_of(found.metric).align(table).take(found.medoids)
    return exact_cells(centers, list(found.center_cells)) == found.center_cells
