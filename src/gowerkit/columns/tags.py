"""A set of labels in each row."""

from abc import abstractmethod
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..engine.terms import Term
from ..errors import GowerError, Option, Place
from ..table import Column, Labels, Lists, Name, Table
from ..table.arrays import from_cells
from ..table.column import refuse
from .kind import Kind
from .nominal import check_same_sort
from .phrases import commonest, telling_label
from .sets import Sets


@dataclass(frozen=True, repr=False)
class Tagged(Kind):
    """A kind whose groups of rows are described by the tags that they hold."""

    cells = "text"

    @abstractmethod
    def tags(self, values: Any) -> Lists: ...

    def covariates(self, table: Table, source: Name) -> dict[str | None, Column]:
        return {None: self.tags(self.read(table, source))}

    def contrast(self, group: Table, everyone: Table, name: Name) -> str | None:
        own, overall = self._held(group, name), self._held(everyone, name)
        if not len(own):
            return f"no {self.title}" if len(overall) else None
        return telling_label(own, overall, group.rows, everyone.rows)

    def typical(self, group: Table, table: Table, sample: Table, name: Name) -> str | None:
        own = self._held(group, name)
        return commonest(own, self._held(sample, name)) if len(own) else f"no {self.title}"

    def _held(self, table: Table, name: Name) -> Labels:
        """Each tag, once for each row that has it."""
        return self.tags(self.read(table, name)).distinct_members()[1]


@dataclass(frozen=True, repr=False)
class Tags(Tagged):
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
        return split_labels(text, pieces)

    def tags(self, values: Lists) -> Lists:
        return values

    def encode(self, values: Lists, reference: Lists | None = None) -> list[Term]:
        rows, members = values.distinct_members()
        codes, known = (
            members.codes,
            len((values if reference is None else reference).members.values),
        )
        if reference is not None:
            check_same_sort(values.members, reference.members)
            codes = values.members.find(reference.members.positions, -1)[codes]
            codes = np.sort(rows * (known + 1) + codes + 1) % (known + 1) - 1
        sets = Sets.of(codes, rows.searchsorted(np.arange(len(values) + 1)), known)
        return [sets.term(np.where(values.gaps(), -1, np.arange(len(values))), asymmetric=True)]

    def fingerprints(self, values: Lists, term: Term) -> NDArray[Any]:
        texts = (repr(tag).encode() for tag in values.members.values)
        hashes = [int.from_bytes(blake2b(text, digest_size=5).digest()) for text in texts]
        rows, members = values.distinct_members()
        sums = np.bincount(rows, np.array(hashes, float)[members.codes], len(values))
        return term.planes[0] + 1j * sums

    def scale(self) -> str:
        return "" if self.separator is None else f"split at {self.separator!r}"


def split_labels(text: Labels, pieces: list[list[str]]) -> Lists:
    """For each row, the pieces of its label."""
    members = from_cells(text.place, [tag for tags in pieces for tag in tags]).labels()
    # The last list stands for a gap, whose code is -1.
    return Lists(text.place, np.array([*map(len, pieces), -1]), members).take(text.codes)
