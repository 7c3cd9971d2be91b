"""Clusters, scores and maps of whole tables, from sums over distances that are never stored."""
