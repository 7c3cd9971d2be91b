"""The rule for new rows under hierarchies and HDBSCAN, whose clusters can have any shape.

A row joins the cluster of the nearest fitted row, so the fitted rows get their own clusters back.
Under HDBSCAN it must also lie where rows are as dense as that cluster needs, or it is noise.
"""

from operator import index
from typing import Any, NamedTuple

import numpy as np

from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...metric import json_format
from ...neighbors.searcher import Searcher
from ...table import Table, read_table
from .medoids import exact_cells
from .method import Data, as_certain, certain_memberships


class NearestRow(NamedTuple):
    table: Table
    labels: Integers
    neighbours: int = 1  # the farthest of so many must be within reach
    reaches: Floats | None = None  # for each cluster

    @classmethod
    def of(
        cls, data: Data, labels: Integers, neighbours: int = 1, reaches: Floats | None = None
    ) -> "NearestRow":
        return cls(data.table.copy(data.definition.weighed_sources), labels, neighbours, reaches)

    def renumbered(self, numbers: Integers) -> "NearestRow":
        """With a new number for each cluster."""
        reaches = None if self.reaches is None else self.reaches[np.argsort(numbers)]
        return self._replace(labels=np.append(numbers, -1)[self.labels], reaches=reaches)

    def likeliest(self, data: Data, scheduler: Scheduler) -> tuple[Integers, Floats]:
        return as_certain(self._assign(data, scheduler))

    def memberships(self, data: Data, scheduler: Scheduler) -> Floats:
        return certain_memberships(self._assign(data, scheduler), int(self.labels.max()) + 1)

    def _assign(self, data: Data, scheduler: Scheduler) -> Integers:
        definition = data.definition
        known = definition.read(self.table)
        searcher = Searcher(definition.encode(known), scheduler.quiet(), asked=data.table.rows)
        queries = searcher.queries(definition.encode(data.values, known), scheduler.quiet())
        distances, rows = searcher.nearest(queries, self.neighbours, scheduler)
        labels = np.where(rows[:, 0] >= 0, self.labels[rows[:, 0]], -1)
        if self.reaches is not None:
            labels[~(distances[:, -1] <= np.append(self.reaches, 0)[labels])] = -1
        return labels

    def to_json(self) -> Any:
        return {
            "rows": json_format.to_json(list(exact_cells(self.table, self.table.names).items())),
            "labels": json_format.packed_integers(self.labels),
            "neighbours": self.neighbours,
            "reaches": None if self.reaches is None else self.reaches.clip(max=2).tolist(),
        }


def from_json(content: Any, centers: Table) -> NearestRow:
    table = read_table(
        {name: list(cells) for name, cells in json_format.from_json(content["rows"])}
    )
    labels, reaches = json_format.unpacked_integers(content["labels"]), content["reaches"]
    neighbours, count = index(content["neighbours"]), centers.rows
    if len(labels) != table.rows or not 1 <= neighbours <= table.rows or labels.max() >= count:
        raise ValueError("its fitted rows and their clusters disagree")
    if reaches is not None and labels.max() >= len(reaches):
        raise ValueError("a cluster has no reach")
    own = table.copy(table.names)
    return NearestRow(
        own, labels, neighbours, None if reaches is None else np.array(reaches, float)
    )
