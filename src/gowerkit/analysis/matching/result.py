"""What `match` returns, and the matched rows as one table for analysis."""

from typing import Any

import numpy as np

from ..._util.result_table import counted
from ...engine.terms import Floats
from ...errors import GowerError, Option, warn
from ...metric.gower import Gower
from ...neighbors.result import Neighbors
from ...table import Table, read_rows
from ...table.row_labels import is_reordered
from ...table.stacking import stacked_rows


class Matching(Neighbors):
    """The result of `match`. Like `Neighbors`, it is a pair that unpacks and converts to a frame.

    It prints as a sentence on the pairs that were made.

    Attributes
    ----------
    distances, indices : ndarray of shape (recipients, k)
        To each recipient's donors, and their positions; NaN and -1 where a donor is lacking.
    metric : Gower
        The metric that was used, which shows the columns that were compared.

    Examples
    --------
    >>> list(gk.match({"age": [30]}, {"age": [31, 70], "income": [5, 2]}).metric.columns)
    ['age']
    """

    metric: Gower
    _donors: int  # how many there were
    _is_crowded: bool  # if `reuse` may have kept the recipients from much nearer donors
    _recipient_weights: Floats | None

    def __str__(self) -> str:
        if not (made := self.indices >= 0).any():
            return "Made no pair."
        distances, used = self.distances[made], len(np.unique(self.indices[made]))
        return (
            f"Made {counted(len(distances), 'pair')} with {counted(used, 'donor')}; mean distance "
            f"{distances.mean():.4f}, greatest {distances.max():.4f}."
        )

    def table(
        self, recipients: Any, donors: Any, *, once: bool = False, prefix: str = "match"
    ) -> Any:
        """The matched rows of both tables, one below the other, with pair numbers and weights.

        Each recipient is followed by its donors, as by MatchIt's `get_matches`. A donor that
        serves several recipients has a line beside each. Rows without a match are left out.

        Parameters
        ----------
        recipients, donors : table
            The rows that were matched, in the same order. They may have further columns.
        once : bool
            Give each row one line, as MatchIt's `match.data` does. If a donor serves several
            recipients, there are then no pair numbers.
        prefix : str
            Starts the names of the added columns.

        Returns
        -------
        table
            A pandas or Polars frame if both tables are, and else a dict of columns. A pandas index
            is kept if it is named or is not whole numbers. Before the tables' own columns come:

            - match_pair: the same number, from 1, for a recipient and its donors.
            - match_recipient: 1 for a recipient, and 0 for a donor.
            - match_row: the row's position in its table.
            - match_weight: 1 for a recipient, or its row weight. Its donors share that weight
              between them. With `once`, the donors' weights are scaled to the recipients' mean.

        Examples
        --------
        >>> import pandas as pd
        >>> cases, controls = pd.DataFrame({"age": [30]}), pd.DataFrame({"age": [70, 29, 33]})
        >>> gk.match(cases, controls, k=2).table(cases, controls)
           match_pair  match_recipient  match_row  match_weight  age
        0           1                1          0           1.0   30
        1           1                0          1           0.5   29
        2           1                0          2           0.5   33
        """
        tables = read_rows(recipients, "recipients"), read_rows(donors, "donors")
        for table, rows in zip(tables, (len(self.indices), self._donors), strict=True):
            if table.rows != rows:
                raise GowerError(
                    f"There are {table.rows:,} {table.title}, but {rows:,} went into the matching. "
                    "Give the same rows, in the same order."
                )
        warn_if_reordered(self, tables)
        lines = self._lines(once)
        added = {f"{prefix}_{name}": values for name, values in lines.items()}
        for name in added:
            if any(name in table for table in tables):
                raise GowerError(
                    f"There is already a column {name!r}. Choose another ", Option("prefix"), "."
                )
        positions = lines["row"] + tables[0].rows * (1 - lines["recipient"])
        return stacked_rows((recipients, donors), tables, positions, added)

    def _lines(self, once: bool) -> dict[str, Any]:
        served = np.flatnonzero(self.indices[:, 0] >= 0)
        grid = np.column_stack((served, self.indices[served]))
        pairs, places = np.nonzero(grid >= 0)
        rows, is_donor = grid[pairs, places], places > 0
        weights = np.where(is_donor, 1 / np.bincount(pairs, is_donor)[pairs], 1.0)
        if self._recipient_weights is not None:
            weights *= self._recipient_weights[served[pairs]]
        lines = {"pair": pairs + 1, "recipient": 1 - is_donor, "row": rows, "weight": weights}
        if once and len(served):
            used, numbers = np.unique(rows[is_donor], return_inverse=True)
            if len(used) < len(numbers):
                lines = {
                    "recipient": np.repeat([1, 0], [len(served), len(used)]),
                    "row": np.append(served, used),
                    "weight": np.append(
                        weights[~is_donor], np.bincount(numbers, weights[is_donor])
                    ),
                }
            lines["weight"][lines["recipient"] == 0] *= len(used) / len(served)
        return lines


def warn_if_reordered(found: Neighbors, tables: tuple[Table, Table]) -> None:
    """The pairs are positions, which sorting a frame would give to other rows."""
    for table, index in zip(tables, found._indexes, strict=True):
        if is_reordered(index, table.index):
            warn(
                f"The {table.title} have their index in another order than when they were "
                "matched, and are taken by position. Give them in the earlier order."
            )
