"""What the estimators share: the metric's parameters, threads, and checks of X."""

import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted

from .. import Gower
from .._internal import Table, collect, read_row_weights, read_table, weight_column
from .._util.machine import usable_cpus
from ..errors import GowerError
from ..typing import Missing


@dataclass(eq=False, repr=False)
class GowerEstimator(BaseEstimator):
    """The parameters that every estimator has."""

    _: KW_ONLY
    columns: Any = None
    column_weights: Any = None
    missing: Missing = "auto"
    undefined: float = math.nan
    groups: Any = None
    metric: Gower | None = None
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _threads(self) -> int:
        if self.n_jobs is not None:
            return max(1, usable_cpus() + 1 + self.n_jobs) if self.n_jobs < 0 else self.n_jobs
        # joblib sets this in its workers, to share the processors out.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return min(usable_cpus(), int(limit)) if limit.isdigit() and int(limit) else usable_cpus()

    @property
    def _options(self) -> Any:
        """The arguments of a job that fits on the training rows."""
        return self._fitting | {"metric": self.metric, "threads": self._threads}

    @property
    def _fitting(self) -> Any:
        """Those of `gowerkit.fit`'s options that are set."""
        options = {
            "columns": self.columns,
            "weights": self.column_weights,
            "missing": None if self.missing == "auto" else self.missing,
            "undefined": self.undefined if self.undefined == self.undefined else None,
            "groups": self.groups,
        }
        return {name: value for name, value in options.items() if value is not None}

    def _training_table(self, X: Any, least_rows: int = 1) -> Table:
        table = read_table(as_table(X))
        if table.rows < least_rows:
            raise GowerError(
                f"{self} needs at least {least_rows} rows, but n_samples={table.rows}."
            )
        self.n_features_in_ = len(table.names)
        self._goes_by_position = table.positional and self.metric is None
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in table.names):
            self.feature_names_in_ = np.array(table.names, object)
        return table

    def _new_table(self, X: Any) -> Table:
        """Frames match by name. If either table is an array they match by position, and so must
        be equally wide."""
        check_is_fitted(self, "metric_")
        table = read_table(as_table(X))
        if self._goes_by_position and not table.positional:
            table = table.as_array()
        if table.positional and len(table.names) != self.n_features_in_:
            raise GowerError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table


def as_row_weights(table: Table, sample_weight: Any) -> Any:
    """Checked under the name that the caller used."""
    if weight_column(table, sample_weight) is not None:
        return sample_weight
    return read_row_weights(table, sample_weight, "sample_weight")


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def as_table(X: Any) -> Any:
    """Frames and records as they are; anything else as scikit-learn checks an array."""
    if (isinstance(X, Mapping) and not issparse(X)) or nw.dependencies.is_into_dataframe(X):
        return X
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype.names):
        return X
    if (frame := collect(X)) is not None:
        return frame
    return check_array(X, dtype=None, ensure_all_finite=False)
