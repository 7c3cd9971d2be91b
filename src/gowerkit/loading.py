"""Opening what gowerkit has saved."""

from typing import Any

from . import storage
from .files import PathLike
from .metric import Gower


def load(path: PathLike) -> Any:
    """Read what `Gower.save` or `Clustering.save` wrote."""
    with storage.reading(path) as (what, content):
        if what == "metric":
            return Gower._of(storage.metric_from_json(content))
        if what == "clustering":
            from .analysis.medoids import Clustering

            return Clustering._from_json(content)
        raise ValueError(f"it holds a {what!r}")
