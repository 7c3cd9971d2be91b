"""Weights under which near rows have like values of a target, and votes among those rows."""
