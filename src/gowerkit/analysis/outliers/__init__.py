"""Rows that are unlike the others, and why."""
