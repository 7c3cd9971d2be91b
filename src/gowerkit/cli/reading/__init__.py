"""From a file to a typed table: `opening` reads it, and `cells` finds the columns' types."""

from .opening import read_source
from .source import Source

__all__ = ["Source", "read_source"]
