"""Exact nearest neighbours: a tree of boxes over leaves that the engine's kernel scores."""
