"""K-medoids: clusters that each have one of the table's rows at their centre."""

from .clustering import Clustering
from .fitting import kmedoids

__all__ = ["Clustering", "kmedoids"]
