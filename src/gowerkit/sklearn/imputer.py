"""Fills gaps from the training rows."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from .. import Index
from .._internal import Donors, Scheduler, Table, read_table
from ..errors import check_count
from .base import GowerEstimator, as_table


@dataclass(eq=False, repr=False)
class GowerImputer(OneToOneFeatureMixin, TransformerMixin, GowerEstimator):
    """`gowerkit.impute` with the training rows as donors.

    Parameters
    ----------
    n_neighbors : int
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
    >>> from gowerkit.sklearn import GowerImputer
    >>> GowerImputer(1).fit_transform({'x': [0, 1, 9], 'y': [None, 4, 7]})['y']
    [4, 4, 7]
    """

    n_neighbors: int = 5

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def _fit(self, X: Any) -> Table:
        check_count("n_neighbors", self.n_neighbors)
        self._pool = copy.deepcopy(as_table(X))
        table = self._training_table(self._pool)
        self.index_ = Index(table, **self._options)
        self.metric_ = self.index_.metric
        return table

    def transform(self, X: Any) -> Any:
        table = self._new_table(X)
        filled = self._filled(X, table, read_table(self._pool))
        # set_output names the columns by position.
        names = list(getattr(self, "feature_names_in_", table.names))
        if hasattr(filled, "columns") and names != table.names:
            for name in names:
                table.require(name)
            return filled.select(names) if hasattr(filled, "select") else filled[names]
        return filled

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        table = self._fit(X)
        return self._filled(X, table, table)

    def _filled(self, X: Any, table: Table, pool: Table) -> Any:
        donors, scheduler = Donors(pool, self.index_), Scheduler(self._threads)
        filled = donors.fill(as_table(X), table, self.n_neighbors, scheduler)
        if isinstance(filled, list | tuple) and table.positional:
            numbers = np.array(filled)
            return numbers if numbers.dtype.kind in "fiu" else np.array(filled, object)
        return filled
