"""Products of the distance matrix with vectors, in memory linear in the rows."""

from .patterns import Patterns
from .products import Sums

__all__ = ["Patterns", "Sums"]
