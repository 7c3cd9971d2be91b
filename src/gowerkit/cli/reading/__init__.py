"""From a file to a typed table: `source` opens it, `delimited` finds its cells, `cells` types them."""

from .opening import read_source
from .source import Source

__all__ = ["Source", "read_source"]
