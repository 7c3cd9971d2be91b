"""Rows that describe the same thing: probabilistic record linkage without training pairs."""
