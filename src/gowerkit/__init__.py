"""Gower's distance for tables that mix numbers, labels, ordered levels and gaps.

The examples in these docstrings start from ``import gowerkit as gk``.
"""

import lazy_loader

__version__ = "0.2.0"

# __init__.pyi lists the exports. They load on first use, so that --help need not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
