"""Labels, as codes from 1 up. In an asymmetric term, 0 stands for absence."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..jit import inline
from ..lanes import Lanes, magnitude, one_bit, read, where
from ..terms import Floats, Term
from .form import Form, or_fill, outside

if TYPE_CHECKING:
    from ..layout import Slot


class Label(Form):
    is_label = True

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any, lists: Any) -> Lanes:
        a, b = read(x, i), read(y, j)
        return where((a < b) | (b < a), 1.0, 0.0)

    @staticmethod
    @inline
    def least_gap(value: Any, box: Any, step: Any) -> Lanes:
        return where((value[2] & box.lacking) != 0, 1.0, outside(value, box))

    @staticmethod
    @inline
    def words(first: Lanes, floats: Floats, start: int, planes: int) -> Lanes:
        return one_bit(first)

    @classmethod
    def cheapest(cls, a: "Slot", b: "Slot") -> type[Form]:
        return AveragedLabel if a.term.fill and (a.gaps or b.gaps) else Label

    @classmethod
    def coarse(cls, term: Term) -> Term:
        return term

    @classmethod
    def sum_of_gaps(cls, term: Term, counts: Floats | None) -> float:
        sizes = np.bincount(term.planes[0].astype(np.intp), counts).astype(float)
        return float(sizes @ (sizes.sum() - sizes) / 2)


class AveragedLabel(Label):
    """Missing values add the fill."""

    @staticmethod
    @inline
    def gap(x: Any, i: int, y: Any, j: int, run: Any, factor: Any, lists: Any) -> Lanes:
        return or_fill(min(magnitude(read(x, i) - read(y, j)), 1.0), factor)
