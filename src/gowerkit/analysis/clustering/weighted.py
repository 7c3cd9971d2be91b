"""Any method on a table with row weights: it is fitted to the rows that count, or their copies."""

from typing import NamedTuple

import numpy as np

from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...errors import GowerError
from ...sums import Patterns
from ..weighting import MOST_COPIES, counted_rows
from .method import Data, Fit, Method, Settings


class Counted(NamedTuple):
    """The rows that a table's clusters are found in and described by."""

    data: Data
    positions: Integers  # in the table, once for each copy

    @classmethod
    def of(cls, data: Data, weights: Floats | None, places: int = 1) -> "Counted":
        """`places` is as for `counted_rows`."""
        if weights is None:
            return cls(data, np.arange(data.table.rows))
        if not (weights * data.has_value()).any():
            raise GowerError("No row has both a weight above 0 and a value that is compared.")
        rows, own = counted_rows(weights, places)
        return cls(data.take(rows)._replace(weights=own), rows)


def fit_counted(
    method: Method, data: Data, weights: Floats | None, settings: Settings, scheduler: Scheduler
) -> tuple[Fit, Counted]:
    """The fit to the rows that count, and those rows."""
    # A method's own options count rows, as a number of neighbours does. With k given, no
    # conclusion rests on how many rows there are.
    places = min(settings.options.values(), default=1 if settings.is_choice else MOST_COPIES)
    counted = Counted.of(data, weights, places)
    try:
        fit = method.fit(counted.data, settings, scheduler)
    except GowerError as error:
        if counted.data is not data and error.option == "undefined":  # by the table's positions
            rows = counted.data.encoded().without_blanks(even_if_skipped=True)
            Patterns(rows.terms).refuse_undefined(
                "Clustering", positions=counted.positions[rows.positions]
            )
        raise
    return fit, counted._replace(data=counted.data._replace(definition=fit.definition))


def for_all_rows(
    fit: Fit, counted: Counted, data: Data, scheduler: Scheduler
) -> tuple[Integers, Floats]:
    """Labels and probabilities. A row that was not counted gets those of a new row."""
    own = (fit.labels >= 0).astype(float) if fit.probabilities is None else fit.probabilities
    if counted.data.table is data.table:
        return fit.labels, own
    labels, probabilities = np.empty(data.table.rows, np.int64), np.empty(data.table.rows)
    labels[counted.positions], probabilities[counted.positions] = fit.labels, own
    if len(others := np.delete(np.arange(data.table.rows), counted.positions)):
        new = data._replace(definition=fit.definition).take(others)
        labels[others], probabilities[others] = fit.model().likeliest(new, scheduler.quiet())
    return labels, probabilities


def sizes_of(labels: Integers, k: int, weights: Floats | None) -> Integers | Floats:
    return np.bincount(labels + 1, weights, minlength=k + 1)[1:]
