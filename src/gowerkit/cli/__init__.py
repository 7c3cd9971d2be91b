"""The gowerkit command: options, messages and exit codes, over the library's public calls."""

from .program import main, start

__all__ = ["main", "start"]
