"""The result of k-medoids."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._util.atomic_files import PathLike
from ...engine.layout import pack
from ...engine.plan import make_plan
from ...engine.scheduler import Progress, Scheduler
from ...errors import listing, warn
from ...metric import json_format
from ...metric.gower import Gower
from ...table import Name, read_rows, read_table
from .assignment import assign
from .profiles import Profile, Trait


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Clusters numbered from the largest down.

    labels: each row's cluster.
    medoids: the position of the row at the centre of each cluster.
    loss: the sum of the rows' distances to their medoids.
    sizes: the rows in each cluster.
    scores: the mean silhouette for each k, if several were tried.
    """

    labels: NDArray[np.int64]
    medoids: NDArray[np.int64]
    loss: float
    sizes: NDArray[np.int64]
    scores: dict[int, float]
    metric: Gower
    _centers: dict[Name, list[Any]] = field(kw_only=True)  # exact cells, by column
    _traits: list[list[Trait]] = field(kw_only=True)

    @property
    def k(self) -> int:
        return len(self.medoids)

    @property
    def centers(self) -> list[dict[Name, Any]]:
        """The medoids as records of the columns that count."""
        table = read_table(self._centers)
        return [{name: table[name].cell(at) for name in table.names} for at in range(self.k)]

    def profile(self) -> Profile:
        """Each cluster's size, its medoid, and the columns that set it apart."""
        return Profile(self.sizes.tolist(), self.medoids.tolist(), self.centers, self._traits)

    def predict(
        self, rows: Any, *, threads: int | None = None, progress: Progress = False
    ) -> NDArray[np.int64]:
        """The cluster of the nearest medoid for new rows or one record, under the fitted scales.

        A row that can be compared with no medoid gets -1.
        """
        scheduler, definition = Scheduler(threads, progress), self.metric._definition
        centers = definition.read(read_table(self._centers, "the medoids"))
        terms = definition.encode(definition.read(read_rows(rows)), centers)
        x, y = pack(definition.encode(centers)), pack(terms, None, scheduler)
        found = assign(make_plan(x, y), x, np.arange(self.k), y, definition.fill_value, scheduler)
        labels = found.labels[: y.rows].astype(np.int64)
        if len(lost := np.flatnonzero(labels < 0)):
            warn(
                f"These rows have nothing to compare, and get cluster -1: {listing(lost.tolist())}."
            )
        return labels

    def save(self, path: PathLike) -> None:
        """Write the clustering as JSON, for `gowerkit.load`. It includes the medoids' values."""
        held = isinstance(self.labels, np.ndarray)  # and not spread over Dask's workers
        content = {
            "metric": json_format.metric_to_json(self.metric._definition),
            "centers": json_format.to_json(list(self._centers.items())),
            "medoids": self.medoids.tolist(),
            "loss": self.loss,
            "scores": list(self.scores.items()),
            "traits": json_format.to_json(self._traits),
            "sizes": self.sizes.tolist(),
            "labels": " ".join(map(str, self.labels.tolist() if held else ())),
        }
        json_format.write(path, "clustering", content)

    @classmethod
    def _from_json(cls, content: dict[str, Any]) -> Self:
        self = cls(
            np.array(content["labels"].split(), np.int64),
            np.array(content["medoids"], np.int64),
            float(content["loss"]),
            np.array(content["sizes"], np.int64),
            {int(k): float(score) for k, score in content["scores"]},
            Gower._of(json_format.metric_from_json(content["metric"])),
            _centers={
                name: list(cells) for name, cells in json_format.from_json(content["centers"])
            },
            _traits=[
                [Trait(*each) for each in own] for own in json_format.from_json(content["traits"])
            ],
        )
        centers = read_table(self._centers)
        self.metric._definition.read(centers)
        if not centers.rows == len(self._traits) == len(self.sizes) == self.k:
            raise ValueError("its parts disagree on the number of clusters")
        return self

    def __repr__(self) -> str:
        sizes = listing(self.sizes.tolist())
        return f"<gowerkit.Clustering: {self.k} clusters of {sizes} rows; loss {self.loss:,.6g}>"
