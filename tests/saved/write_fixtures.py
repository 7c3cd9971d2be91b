"""Run this once for a new format, with its number. Earlier folders were written by earlier code."""

import json
import sys
from pathlib import Path

import numpy as np
from saved_tables import COLUMNS, FITTED, LATER, LATER_SHOPS, NEW, SHOP_COLUMNS, SHOPS, SURVEY

import gowerkit as gk

VERSION = int(sys.argv[1])
FOLDER = Path(__file__).parent / f"version{VERSION}"
FOLDER.mkdir()

results = {}
for missing in "auto", "average":
    metric = gk.fit(FITTED, COLUMNS, "balanced", missing, 0.9, groups={"g": ["size", "day"]})
    found = gk.kmedoids(FITTED, range(2, 5), metric=metric)
    metric.save(FOLDER / f"metric_{missing}.json")
    found.save(FOLDER / f"clustering_{missing}.json")
    indices = gk.nearest(FITTED, NEW, 3, metric=metric).indices
    results[missing] = {
        "matrix": gk.matrix(NEW, FITTED, metric=metric).tolist(),
        "nearest": indices.tolist(),
        "silhouette": gk.silhouette(FITTED, np.arange(30) % 3, metric=metric).tolist(),
        "description": str(metric.describe()),
        "labels": found.labels.tolist(),
        "predicted": found.predict(NEW).tolist(),
        "profile": str(found.profile()),
    }
(FOLDER / "results.json").write_text(json.dumps(results) + "\n")

methods = {}
for method in "latent", "kmedoids", "ward", "hdbscan":
    weighted = gk.cluster(SHOPS, method=method, columns=SHOP_COLUMNS, row_weights="weight")
    cases = {method: (gk.cluster(SURVEY, method=method), LATER)}
    for name, (found, later) in (cases | {f"{method}_of_shops": (weighted, LATER_SHOPS)}).items():
        found.save(FOLDER / f"method_{name}.json")
        methods[name] = {
            "labels": found.labels.tolist(),
            "predicted": found.predict(later).tolist(),
            "chances": found.predict_proba(later).tolist(),
            "matrix": gk.matrix(later, metric=found.metric).tolist(),
            "description": str(found.metric.describe()),
            "profile": str(found.profile()),
        }
(FOLDER / "methods.json").write_text(json.dumps(methods) + "\n")
