"""The kinds of variable. Each checks its arguments, fits its scales and encodes its values."""

from .binary import Binary
from .circular import Circular
from .kind import Kind
from .location import Location
from .nominal import Nominal
from .numeric import Numeric
from .ordinal import Ordinal
from .shares import Shares
from .tags import Tags
from .text import Text

__all__ = [
    "Binary",
    "Circular",
    "Kind",
    "Location",
    "Nominal",
    "Numeric",
    "Ordinal",
    "Shares",
    "Tags",
    "Text",
]
