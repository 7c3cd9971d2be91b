"""A set of labels in each row."""

from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._util.machine import require_memory
from ..engine import forms
from ..engine.terms import Floats, Integers, Term
from ..errors import GowerError, Option, Place
from ..table import Labels, Lists, Name, Table
from ..table.arrays import from_cells
from ..table.column import count_within, refuse
from .kind import Kind
from .nominal import check_same_sort
from .phrases import commonest, telling_label


@dataclass(frozen=True, repr=False)
class Tags(Kind):
    """A set of labels in each row, compared by Jaccard's distance. Two empty sets are not.

    Parameters
    ----------
    separator : str, optional
        Where to split text. Lists need none.

    Examples
    --------
    >>> gk.condensed({"trees": ["oak; ash", "oak"]}, columns={"trees": gk.Tags(";")})
    array([0.5])
    """

    separator: str | None = None

    def checked(self, place: Place) -> Self:
        if self.separator is not None and not (isinstance(self.separator, str) and self.separator):
            raise GowerError(
                place, f": separator must be text such as ';', not {self.separator!r}."
            )
        return self

    def read(self, table: Table, name: Name) -> Lists:
        column = table[name]
        return column if isinstance(column, Lists) else self._split(column.labels())

    def _split(self, text: Labels) -> Lists:
        if self.separator is None and (found := text.first_of(text.values)):
            refuse(
                text.place,
                found[0],
                f"{found[1]!r} is not a list. Name the separator, as in ",
                Option("tags", ";", text.place.column, "Tags(separator=';')"),
                ".",
            )
        pieces = [
            [tag for piece in str(label).split(self.separator) if (tag := piece.strip())]
            for label in text.values
        ]
        members = from_cells(text.place, [tag for tags in pieces for tag in tags]).labels()
        # The last list stands for a gap, whose code is -1.
        return Lists(text.place, np.array([*map(len, pieces), -1]), members).take(text.codes)

    def encode(self, values: Lists, reference: Lists | None = None) -> list[Term]:
        rows, codes = _distinct_members(values)
        sizes = np.where(values.sizes < 0, np.nan, np.bincount(rows, minlength=len(values)))
        if reference is None:
            reference = values
        else:
            # Tags that the reference lacks are never shared, so they count in the size alone.
            check_same_sort(values.members, reference.members)
            codes = values.members.find(reference.members.positions, -1)[codes]
            rows, codes = rows[codes >= 0], codes[codes >= 0]
        words = -(-len(reference.members.values) // 64)
        if words <= int(reference.sizes.max()) ** 2:
            bits = _planes(values, words, 0.0)
            ones = np.uint64(1) << (codes % 64).astype(np.uint64)
            np.bitwise_or.at(bits.view(np.uint64), (codes // 64, rows), ones)
            return [Term(forms.BitSet, (sizes, *bits), asymmetric=True)]
        slots = count_within(np.bincount(rows))
        members = _planes(values, int(slots.max(initial=0)) + 1, np.nan)
        members[slots, rows] = codes
        return [Term(forms.ListSet, (sizes, *members), asymmetric=True)]

    def fingerprints(self, values: Lists, term: Term) -> NDArray[Any]:
        texts = (repr(tag).encode() for tag in values.members.values)
        hashes = [int.from_bytes(blake2b(text, digest_size=5).digest()) for text in texts]
        rows, codes = _distinct_members(values)
        return term.planes[0] + 1j * np.bincount(rows, np.array(hashes, float)[codes], len(values))

    def contrast(self, group: Table, everyone: Table, name: Name) -> str | None:
        own, overall = self._held(group, name), self._held(everyone, name)
        if not len(own):
            return "no tags" if len(overall) else None
        return telling_label(own, overall, group.rows, everyone.rows)

    def typical(self, group: Table, table: Table, sample: Table, name: Name) -> str | None:
        own = self._held(group, name)
        return commonest(own, self._held(sample, name)) if len(own) else "no tags"

    def _held(self, table: Table, name: Name) -> Labels:
        """Each tag, once for each row that has it."""
        lists = self.read(table, name)
        return replace(lists.members, codes=_distinct_members(lists)[1])

    def scale(self) -> str:
        return "" if self.separator is None else f"split at {self.separator!r}"


def _distinct_members(values: Lists) -> tuple[Integers, Integers]:
    """The row and code of each tag, by row, without repeats and missing tags."""
    count, codes = max(1, len(values.members.values)), values.members.codes
    rows = np.repeat(np.arange(len(values)), values.sizes.clip(0))
    keys = np.sort((rows * count + codes)[codes >= 0])
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], count)


def _planes(values: Lists, count: int, filler: float) -> Floats:
    remedy = "Drop the rarest tags, or shorten the longest lists."
    require_memory(16 * count * len(values), str(values.place), remedy)
    return np.full((count, len(values)), filler)
