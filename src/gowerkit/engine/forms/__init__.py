"""The forms of terms. A new one is a subclass of `Form` in a file here, and an entry in FORMS."""

from .arc import Arc
from .form import Form, Line
from .interval import Averaged, Complete, Interval, Uncapped
from .label import AveragedLabel, Label
from .precise import Precise
from .sets import BitSet, ListSet
from .span import Span
from .sphere import Sphere

__all__ = [
    "FORMS",
    "SCORED_FORMS",
    "Arc",
    "BitSet",
    "Complete",
    "Form",
    "Interval",
    "Label",
    "Line",
    "ListSet",
    "Precise",
    "Span",
    "Sphere",
]

# Terms are summed in this order, so a new form goes last. Kernels know a form by its position.
FORMS: tuple[type[Form], ...] = (Interval, Precise, Label, Span, Arc, BitSet, ListSet, Sphere)

# With the variants that `Form.cheapest` can choose, which only the scoring kernel meets.
SCORED_FORMS = (*FORMS, Complete, Uncapped, Averaged, AveragedLabel)
