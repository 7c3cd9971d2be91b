"""A clustering as JSON, which docs/formats.md describes."""

import base64
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...metric import json_format
from ...metric.gower import definition_of, metric_of
from ...table import read_table
from .methods import METHODS
from .profile import Trait
from .result import Clustering
from .unseen import Seen

_PROBABILITY_STEPS = 250  # so that a row's fits in a byte


def clustering_to_json(found: Clustering) -> dict[str, Any]:
    is_held = isinstance(found.labels, np.ndarray)  # and not spread over Dask's workers
    labels = found.labels if is_held else np.empty(0, np.int64)
    steps = np.rint(found.probabilities * _PROBABILITY_STEPS) if is_held else labels
    has_degrees = (steps != (labels >= 0) * _PROBABILITY_STEPS).any()
    return {
        "method": found.method,
        "options": found.options,
        "metric": json_format.metric_to_json(definition_of(found.metric)),
        "centers": json_format.to_json(list(found.center_cells.items())),
        "medoids": found.medoids.tolist(),
        "loss": found.loss,
        "scores": list(found.scores.items()),
        "traits": json_format.to_json(found.traits),
        **found.seen.to_json(),
        "sizes": found.sizes.tolist(),
        **({} if found.fitted_sizes is None else {"fitted_sizes": found.fitted_sizes.tolist()}),
        **(
            {"weight_column": json_format.to_json(found.weight_column)} if found.is_weighted else {}
        ),
        "model": found.model.to_json(),
        "labels": json_format.packed_integers(labels),
        "probabilities": base64.b64encode(steps.astype(np.uint8).tobytes()).decode()
        * bool(has_degrees),
    }


def clustering_from_json(content: dict[str, Any]) -> Clustering:
    """Versions 1 and 2 hold only k-medoids, and lack the fields that have a default here."""
    method, labels = (
        content.get("method", "kmedoids"),
        json_format.unpacked_integers(content["labels"]),
    )
    definition = json_format.metric_from_json(content["metric"])
    cells = {name: list(own) for name, own in json_format.from_json(content["centers"])}
    medoids = np.array(content["medoids"], np.int64)
    sizes = np.array(content["sizes"], float if "weight_column" in content else np.int64)
    traits = [[Trait(*each) for each in own] for own in json_format.from_json(content["traits"])]
    # HDBSCAN may have found no cluster, and a table needs a row.
    centers = read_table(
        cells or {name: [None] for name in definition.weighed_sources}, "the medoids"
    )
    definition.read(centers)
    if not centers.rows * bool(cells) == len(traits) == len(sizes) == len(medoids):
        raise ValueError("its parts disagree on the number of clusters")
    fitted_sizes = content.get("fitted_sizes")
    if fitted_sizes is not None and np.shape(fitted_sizes) != sizes.shape:
        raise ValueError("its parts disagree on the number of clusters")
    steps = np.frombuffer(base64.b64decode(content.get("probabilities", "")), np.uint8)
    if len(steps) not in (0, len(labels)) or labels.max(initial=-1) >= len(medoids):
        raise ValueError("its labels disagree with its other parts")
    return Clustering(
        method=method,
        labels=labels,
        probabilities=steps / _PROBABILITY_STEPS if len(steps) else (labels >= 0).astype(float),
        medoids=medoids,
        sizes=sizes,
        fitted_sizes=None if fitted_sizes is None else _numbers(fitted_sizes),
        scores={int(k): float(score) for k, score in content["scores"]},
        loss=None if content["loss"] is None else float(content["loss"]),
        metric=metric_of(definition),
        center_cells=cells,
        traits=traits,
        seen=Seen.from_json(content),
        options={name: index(content["options"][name]) for name in content.get("options", ())},
        model=METHODS[method].load(content.get("model"), centers.copy(centers.names)),
        weight_column=json_format.from_json(content.get("weight_column")),
    )


def _numbers(sizes: list[Any]) -> NDArray[Any]:
    return np.array(sizes, float if any(isinstance(size, float) for size in sizes) else np.int64)
