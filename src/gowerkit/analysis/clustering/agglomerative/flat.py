"""A hierarchy, cut at the number of clusters with the best mean silhouette."""

from ....engine.scheduler import Scheduler
from ....engine.terms import Integers
from ....errors import GowerError
from ....sums import Sums
from ...silhouettes import mean_silhouette
from ..method import Data, Fit, Settings
from ..nearest_row import NearestRow
from ..numbering import largest_first
from ..select_k import select_k
from .cutting import cut
from .linkage import Method, link


def fit_hierarchy(method: Method, data: Data, settings: Settings, scheduler: Scheduler) -> Fit:
    definition, rows = data.definition, data.encoded().without_blanks(even_if_skipped=True)
    if len(rows) < 2:
        raise GowerError("A hierarchy needs at least two rows with a value.")
    sums = Sums(rows.terms, definition.undefined, "A hierarchy", positions=rows.positions)
    merges = link(rows.terms, method, definition.fill_value, rows.weights, scheduler)

    def score(labels: Integers, stage: Scheduler) -> float:
        return mean_silhouette(sums, labels, stage, rows.weights)

    best, scores = select_k(
        settings, len(rows), lambda k, _: (cut(merges, k), k), score, scheduler.quiet()
    )
    labels = rows.scatter(largest_first(best, rows.weights), data.table.rows, -1)
    return Fit(definition, labels, scores, lambda: NearestRow.of(data, labels))
