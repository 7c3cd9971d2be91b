"""What searches return, and how many neighbours they can."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._util.result_table import counted
from ..engine.terms import Floats
from ..errors import GowerError, Option, check_count

if TYPE_CHECKING:
    import polars as pl


class _Pair(NamedTuple):
    distances: Floats
    indices: NDArray[np.int64]


class Neighbors(_Pair):
    """For each query, its nearest rows' distances and positions, nearest first.

    It is a pair that unpacks, and it converts to a frame.

    Attributes
    ----------
    distances : ndarray of shape (queries, k)
        NaN where fewer than k rows can be compared with the query.
    indices : ndarray of shape (queries, k)
        Positions in the table, from 0, or -1 beside a NaN.

    Examples
    --------
    >>> distances, indices = gk.nearest({"x": [0, 1, 10]}, k=1)
    >>> indices.tolist()
    [[1], [0], [1]]
    """

    # The pandas indexes of the queries and of the table, where they have one.
    _indexes: tuple[Any, Any] = None, None

    def _labelled(self, queries: Any, table: Any) -> Self:
        self._indexes = queries, table
        return self

    def to_pandas(self) -> Any:
        """A line for each neighbour found, as a pandas frame.

        Returns
        -------
        pandas.DataFrame
            The columns are row, rank (from 1), neighbor and distance. Rows of a pandas frame are
            named by their index labels, and others by position.

        Examples
        --------
        >>> import pandas as pd
        >>> table = pd.DataFrame({"x": [0, 1, 10]}, index=["ash", "elm", "oak"])
        >>> gk.nearest(table, k=1).to_pandas()
           row  rank neighbor  distance
        0  ash     1      elm       0.1
        1  elm     1      ash       0.1
        2  oak     1      elm       0.9
        """
        import pandas as pd

        return pd.DataFrame(self._columns())

    def to_polars(self) -> "pl.DataFrame":
        """A line for each neighbour found, as a Polars frame.

        Returns
        -------
        polars.DataFrame
            The columns of `to_pandas`.

        Examples
        --------
        >>> gk.nearest({"x": [0, 1, 10]}, k=1).to_polars().row(2)
        (2, 1, 1, 0.9)
        """
        import polars as pl

        columns = self._columns().items()
        return pl.DataFrame(
            {name: v if isinstance(v, np.ndarray) else v.tolist() for name, v in columns},
            strict=False,
        )

    def _columns(self) -> dict[str, Any]:
        distances, indices = np.asarray(self.distances), np.asarray(self.indices)
        found = indices >= 0
        queries, ranks = found.nonzero()
        rows, neighbours = (
            positions if index is None else index.to_flat_index().take(positions)
            for index, positions in zip(self._indexes, (queries, indices[found]), strict=True)
        )
        return {
            "row": rows,
            "rank": ranks + 1,
            "neighbor": neighbours,
            "distance": distances[found],
        }


class Within(NamedTuple):
    """For each query, the rows within a radius, nearest first.

    Attributes
    ----------
    distances, indices : list of ndarray
        An array for each query. Indices are positions from 0.

    Examples
    --------
    >>> distances, indices = gk.Index({"x": [0, 1, 10]}).within(0.1, {"x": 0})
    >>> distances, indices
    ([array([0. , 0.1])], [array([0, 1])])
    """

    distances: list[Floats]
    indices: list[NDArray[np.int64]]


def check_k(k: Any, rows: int, same_rows: bool) -> None:
    if check_count("k", k) > rows - same_rows:
        offered = counted(rows - same_rows, "other row" if same_rows else "row")
        raise GowerError(
            Option("k"),
            f" is {k}, but the table has only {offered} to offer. Lower it.",
        )
