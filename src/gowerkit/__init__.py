"""Gower's distance for tables that mix numbers, labels, ordered levels and gaps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .analysis.embedding import Embedding, pcoa
    from .analysis.hierarchy import linkage
    from .analysis.linear import operator
    from .analysis.medoids import Clustering, kmedoids
    from .analysis.silhouettes import silhouette
    from .columns import Binary, Circular, Nominal, Numeric, Ordinal, Shares, Tags
    from .errors import GowerError, GowerWarning, TooLargeError
    from .fitting import fit
    from .imputation import impute
    from .loading import load
    from .metric import Gower
    from .neighbors import Index, nearest
    from .pairwise import blocks, condensed, matrix, paired

# Modules load on first use, so that the command's --help need not wait for Numba.
_MODULES = {
    "analysis.embedding": ("Embedding", "pcoa"),
    "analysis.hierarchy": ("linkage",),
    "analysis.linear": ("operator",),
    "analysis.medoids": ("Clustering", "kmedoids"),
    "analysis.silhouettes": ("silhouette",),
    "columns": ("Binary", "Circular", "Nominal", "Numeric", "Ordinal", "Shares", "Tags"),
    "errors": ("GowerError", "GowerWarning", "TooLargeError"),
    "fitting": ("fit",),
    "imputation": ("impute",),
    "loading": ("load",),
    "metric": ("Gower",),
    "neighbors": ("Index", "nearest"),
    "pairwise": ("blocks", "condensed", "matrix", "paired"),
}

__all__ = [
    "Binary",
    "Circular",
    "Clustering",
    "Embedding",
    "Gower",
    "GowerError",
    "GowerWarning",
    "Index",
    "Nominal",
    "Numeric",
    "Ordinal",
    "Shares",
    "Tags",
    "TooLargeError",
    "blocks",
    "condensed",
    "fit",
    "impute",
    "kmedoids",
    "linkage",
    "load",
    "matrix",
    "nearest",
    "operator",
    "paired",
    "pcoa",
    "silhouette",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f".{module}", __name__), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
