"""Opening what gowerkit has saved."""

from typing import Any

from . import storage
from .files import PathLike
from .metric import Gower


def load(path: PathLike) -> Any:
    """Read a metric written by `Gower.save`."""
    with storage.reading(path) as (what, content):
        if what != "metric":
            raise ValueError(f"it holds a {what!r}")
        return Gower._of(storage.metric_from_json(content))
