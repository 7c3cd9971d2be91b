"""Exact neighbours on an NVIDIA GPU, for tables that no tree can prune."""
