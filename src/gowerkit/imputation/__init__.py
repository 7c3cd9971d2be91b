"""Fills gaps from the nearest rows that have a value."""

from .imputing import Donors, impute

__all__ = ["Donors", "impute"]
