"""The shortest edges that join the separate parts of a graph of neighbours."""

import numpy as np

from ..engine.scheduler import Scheduler
from ..errors import GowerError, Option
from .boruvka import spanning_edges
from .graphs import (
    Edges,
    component_labels,
    joined,
)
from .searcher import Searcher


def with_bridges(edges: Edges, searcher: Searcher, scheduler: Scheduler) -> Edges:
    parts = component_labels(searcher.rows.count, edges)
    bridges = spanning_edges(searcher, scheduler.quiet(), parts)
    edges = joined([edges, bridges])
    if len(bridges[0]) < parts.max():
        parts = component_labels(searcher.rows.count, edges)
        row = (parts != np.bincount(parts).argmax()).argmax()
        raise GowerError(
            f"The graph cannot be connected: the part with row {row} can be matched with no "
            "other. Do without ",
            Option("by", python="by="),
            ", or drop the rows that have nothing to compare.",
        )
    return edges
