"""The clustering methods by name. A new one is a `Method` in a folder here, and an entry below."""

from functools import partial
from typing import Literal

from . import nearest_row
from .agglomerative.flat import fit_hierarchy
from .hdbscan.hdbscan import HDBSCAN
from .kmedoids.kmedoids import fit_kmedoids
from .kmedoids.model import NearestMedoid
from .latent.fit import fit_latent
from .latent.model import LatentModel
from .method import Method

MethodName = Literal["latent", "kmedoids", "ward", "average", "complete", "hdbscan"]

METHODS = {
    "latent": Method(fit_latent, LatentModel.from_json),
    "kmedoids": Method(fit_kmedoids, NearestMedoid.from_json),
    "ward": Method(partial(fit_hierarchy, "ward"), nearest_row.from_json),
    "average": Method(partial(fit_hierarchy, "average"), nearest_row.from_json),
    "complete": Method(partial(fit_hierarchy, "complete"), nearest_row.from_json),
    "hdbscan": HDBSCAN,
}
