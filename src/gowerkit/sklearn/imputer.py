"""Fills gaps from the training rows."""

import copy
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from .. import Gower, Index
from .._internal import Imputer, Scheduler, Settings, Table, read_table, record_fields
from ..errors import check_count
from .base import GowerEstimator, as_row_weights, as_seed, as_table


@dataclass(eq=False, repr=False)
class GowerImputer(OneToOneFeatureMixin, TransformerMixin, GowerEstimator):
    """`gowerkit.impute` with the training rows as donors. A frame comes back as a frame.

    A column's weights are learnt when it first has a gap to fill, from the training rows alone.
    Later steps of a pipeline need a full table, so it also fills where no value seems to apply.

    Parameters
    ----------
    n_neighbors : int, optional
        The `k` of `gowerkit.impute`.
    learn, draw : bool
        As for `gowerkit.impute`.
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
    metric_ : Gower
    index_ : Index
        Of the training rows under `metric_`, built when it is first used.

    Examples
    --------
    >>> from gowerkit.sklearn import GowerImputer
    >>> imputer = GowerImputer().fit({"height": range(150, 200), "size": ["S"] * 25 + ["L"] * 25})
    >>> imputer.transform({"height": [155, 190], "size": [None, None]})["size"]
    ['S', 'L']
    """

    n_neighbors: int | None = None
    _: KW_ONLY
    learn: bool = True
    draw: bool = False
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`sample_weight` is the `row_weights` of `gowerkit.impute`."""
        if self.n_neighbors is not None:
            check_count("n_neighbors", self.n_neighbors)
        given, self._seed = copy.deepcopy(as_table(X)), as_seed(self.random_state)
        self.__dict__.pop("index_", None)
        table = self._training_table(given)
        weights = as_row_weights(table, sample_weight)
        self._imputer = self._imputer_from(table, weights, self.metric, self._fitting)
        self._row_weights = self._imputer.row_weights
        self.metric_, self._pool = self._imputer.metric, self._imputer.used_columns()
        return self

    def _imputer_from(
        self, pool: Table, weights: Any, metric: Gower | None, options: Any
    ) -> Imputer:
        settings = Settings(self.n_neighbors, None, self.learn, self.draw, self._seed, "fill")
        return Imputer(pool, weights, metric, options, settings, Scheduler(self._threads))

    @cached_property
    def index_(self) -> Index:
        return Index(self._pool, metric=self.metric_, threads=self._threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_imputer"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "metric_" in state:
            self._imputer = self._imputer_from(
                read_table(self._pool), self._row_weights, self.metric_, {}
            )

    def transform(self, X: Any) -> Any:
        """A copy of X, with its gaps filled from the training rows."""
        table = self._new_table(X)
        filled = self._filled(X, table)
        # set_output names the columns by position.
        names = list(getattr(self, "feature_names_in_", table.names))
        if table.positional or names == table.names:
            return filled
        for name in names:
            table.require(name)
        if isinstance(filled, list | tuple):
            return [
                {name: record.get(name) for name in names} for record in map(record_fields, filled)
            ]
        if isinstance(filled, Mapping):
            return {name: filled[name] for name in names}
        return filled.select(names) if hasattr(filled, "select") else filled[names]

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X, y, sample_weight)._filled(X, self._imputer.given)

    def _filled(self, X: Any, table: Table) -> Any:
        filled = self._imputer.fill(as_table(X), table, Scheduler(self._threads))
        if isinstance(filled, list | tuple) and not isinstance(record_fields(filled[0]), Mapping):
            numbers = np.array(filled)
            return numbers if numbers.dtype.kind in "fiu" else np.array(filled, object)
        return filled
