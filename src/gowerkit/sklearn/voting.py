"""The classifier and the regressor."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from .. import Index, Votes
from .._internal import (
    Predictor,
    Scheduler,
    Table,
    Target,
    VoteRule,
    check_k,
    read_labels,
    read_record,
)
from ..errors import GowerError
from ..typing import Floats
from .base import as_row_weights, as_seed
from .neighbors import Searching


def _inverse(distances: Floats) -> Floats:
    """As in scikit-learn, rows at distance 0 take the whole vote."""
    return np.divide(distances[:, :1], distances, out=np.ones(distances.shape), where=distances > 0)


_STRENGTHS: dict[Any, Any] = {None: np.ones_like, "uniform": np.ones_like, "distance": _inverse}


@dataclass(eq=False, repr=False)
class _Voting(Searching):
    n_neighbors: int | None = None
    _: KW_ONLY
    weights: Any = None
    random_state: Any = 0

    def _check_targets(self, y: Any) -> None:
        if y is None:
            raise GowerError(f"{self} requires y to be passed, but the target y is None.")
        if not callable(self.weights) and self.weights not in tuple(_STRENGTHS):
            raise GowerError(
                f"weights must be 'uniform', 'distance' or a function, not {self.weights!r}. "
                "Columns are weighed by column_weights."
            )

    def _fit(self, table: Table, target: Target, sample_weight: Any) -> None:
        supervise, options = self._is_supervised, self._fitting
        rule: VoteRule | None = VoteRule(
            self._k(), True, self.weights if callable(self.weights) else _STRENGTHS[self.weights]
        )
        if supervise:
            del options["weights"]
            rule = None if self.n_neighbors is None and self.weights is None else rule
        seed, scheduler = as_seed(self.random_state), Scheduler(self._threads)
        self._predictor = Predictor(
            table,
            target,
            as_row_weights(table, sample_weight),
            self.metric,
            options,
            rule,
            supervise,
            seed,
            scheduler,
        )
        self._fewest_rows, self.metric_ = rule.k if rule else 1, self._predictor.metric
        self.__dict__.pop("index_", None)

    @cached_property
    def index_(self) -> Index:
        return Index(self._predictor.table, metric=self.metric_, threads=self._threads)

    def _asked(self, X: Any) -> Table:
        table = self._new_table(X)
        check_k(self._fewest_rows, self.n_samples_fit_, False)
        return table

    def _tallies(self, X: Any) -> Floats:
        table = self._asked(X)
        return self._predictor.predict(table, Scheduler(self._threads))

    def explain(self, record: Any, rows: int = 10) -> Votes:
        """The training rows behind one record's prediction.

        Parameters
        ----------
        record : mapping, Series or table of one row
        rows : int
            How many training rows to list at most.

        Returns
        -------
        Votes
            Their positions, shares of the vote and targets, the largest share first.

        Examples
        --------
        >>> from gowerkit.sklearn import GowerKNeighborsRegressor
        >>> model = GowerKNeighborsRegressor(1).fit({"x": [0, 5, 9]}, [10, 20, 30])
        >>> model.explain({"x": 6})["row"]
        [1]
        """
        check_is_fitted(self, "metric_")
        return self._predictor.votes(
            read_record(record, "record"), self._y, rows, Scheduler(self._threads)
        )


class GowerKNeighborsClassifier(ClassifierMixin, _Voting):
    """Votes among the nearest training rows.

    With ``column_weights="supervised"`` it learns which columns matter, and how strongly each
    neighbour votes. Rows that tie share their vote. `explain` shows the rows behind a prediction.

    Parameters
    ----------
    n_neighbors : int, optional
    weights : "uniform", "distance" or callable, optional
        Of the votes. If either of these two is set, or the column weights are not supervised, the
        votes are plain: by default, five neighbours count alike.
    random_state : int, RandomState or None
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
    metric_ : Gower
        Its `describe` shows each column's importance as its share.
    index_ : Index
        Of the training rows under `metric_`, built when it is first used.
    classes_ : ndarray

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKNeighborsClassifier
    >>> X, y = {"x": range(60), "noise": list("abc") * 20}, ["low"] * 30 + ["high"] * 30
    >>> model = GowerKNeighborsClassifier(column_weights="supervised").fit(X, y)
    >>> model.predict({"x": [3, 50], "noise": ["a", "a"]}).tolist()
    ['low', 'high']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` multiplies each row's vote. A row of weight 0 has none."""
        self._check_targets(y)
        given, y = y, column_or_1d(y, warn=True)
        table, labels = self._table_for(X, y), y
        if y.dtype == object:  # hashing text is many times faster than sorting it
            codes, names = read_labels(given if np.ndim(given) == 1 else y, len(y))
            labels = np.array(names, object)
        check_classification_targets(labels if labels is y else labels.repeat(3))
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self._y = y.copy()
        self._fit(table, Target(numbers[codes] if y.dtype == object else numbers), sample_weight)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """For each row of X, each class's share of the vote, in the order of `classes_`."""
        return self._tallies(X)

    def predict(self, X: Any) -> Any:
        """For each row of X, the class with the largest share of the vote."""
        table = self._asked(X)
        return self.classes_[self._predictor.likeliest(table, Scheduler(self._threads))]


class GowerKNeighborsRegressor(MultiOutputMixin, RegressorMixin, _Voting):
    """The weighted mean target of the nearest training rows.

    With ``column_weights="supervised"`` it learns which columns matter, and how strongly each
    neighbour votes. Rows that tie share their vote. `explain` shows the rows behind a prediction.

    Parameters
    ----------
    n_neighbors : int, optional
    weights : "uniform", "distance" or callable, optional
        Of the votes. If either of these two is set, or the column weights are not supervised, the
        votes are plain: by default, five neighbours count alike.
    random_state : int, RandomState or None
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
    metric_ : Gower
        Its `describe` shows each column's importance as its share.
    index_ : Index
        Of the training rows under `metric_`, built when it is first used.

    Examples
    --------
    >>> from gowerkit.sklearn import GowerKNeighborsRegressor
    >>> X, y = {"x": range(60), "noise": list("abc") * 20}, range(0, 120, 2)
    >>> model = GowerKNeighborsRegressor(column_weights="supervised").fit(X, y)
    >>> model.predict({"x": [20], "noise": ["a"]}).round()
    array([40.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` multiplies each row's vote. A row of weight 0 has none."""
        self._check_targets(y)
        self._y = check_array(
            y, ensure_2d=False, dtype=float, copy=True, ensure_min_samples=0, input_name="y"
        )
        table = self._table_for(X, self._y)
        self._fit(table, Target(self._y.reshape(table.rows, -1)), sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        """For each row of X, the weighted mean of its neighbours' targets."""
        means = self._tallies(X)
        return means if self._y.ndim == 2 else means[:, 0]
