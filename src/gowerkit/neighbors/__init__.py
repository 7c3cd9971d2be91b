"""Exact nearest neighbours: a tree of boxes over leaves that the engine's kernel scores."""

from .index import Index, Neighbors, Within, nearest

__all__ = ["Index", "Neighbors", "Within", "nearest"]
