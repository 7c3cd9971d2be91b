"""The gowerkit command: a thin layer over the library's public calls."""

from .running import main, start

__all__ = ["main", "start"]
