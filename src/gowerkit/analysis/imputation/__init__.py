"""Fills gaps from the nearest rows that have a value."""
