"""What every kind of variable provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..engine.terms import Mask, Term
from ..errors import Place
from ..table import Column, Labels, Lists, Name, Table
from ..table.values import TEXT
from .phrases import commonest, telling_label


class Coder(NamedTuple):
    """A term, and a function from two cells to their values in its one plane.

    The function raises KeyError for any cell that is not plain, which then takes the long way.
    """

    term: Term
    code: Callable[[Any, Any], tuple[float, float]]


def lookup_coder(kind: "Kind", labels: Sequence[Any]) -> Coder | None:
    """For a kind whose labels are all known: what `encode` gives for each."""
    (term,) = kind.encode(Labels(Place(None), np.arange(-1, len(labels)), list(labels)))
    known = dict(zip([None, *labels], term.planes[0].tolist(), strict=True))
    return Coder(term, lambda a, b: (known[a], known[b])) if len(term.planes) == 1 else None


@dataclass(frozen=True, repr=False)
class Kind(ABC):
    """How one variable is compared. Fitting returns a copy with the scales filled in.

    The kinds are `Numeric`, `Nominal`, `Binary`, `Ordinal`, `Circular`, `Tags`, `Text`, `Shares`
    and `Location`.

    Examples
    --------
    >>> isinstance(gk.fit({"x": [1, 2]}).columns["x"], gk.Kind)
    True
    """

    is_categorical: ClassVar[bool] = False  # its values are labels, which are only equal or not
    is_quantity: ClassVar[bool] = False  # its values can be subtracted and averaged
    sampled_rows: ClassVar[int] = 2**16  # for a mean distance that needs pairs; a rule of thumb
    # What a file's cells must be read as: measurements, plain text, or like its `named_labels`.
    cells: ClassVar[Literal["measures", "text", "labels"]] = "measures"

    def sources(self, name: Name) -> tuple[Name, ...]:
        """The table's columns that the variable is made from."""
        return (name,)

    def named_labels(self) -> tuple[Any, ...]:
        """The labels that its arguments mention."""
        return ()

    def relabelled(self, convert: Callable[[Sequence[Any]], Sequence[Any]]) -> Self:
        """With the labels that a user gave in another type."""
        return self

    def checked(self, place: Place) -> Self:
        """The kind with its arguments in plain form. Checking waits until a column is known,
        so that errors can name it."""
        return self

    @abstractmethod
    def read(self, table: Table, name: Name) -> Any:
        """The variable's values, in the shape that `fit` and `encode` take."""

    def gaps(self, values: Any) -> Mask:
        """Which of the values that `read` gave are missing."""
        return np.asarray(values.gaps())

    def fit(self, parts: Sequence[Any]) -> Self:
        """Learn the scales from the variable's values in one or more tables."""
        return self

    def refit(self, values: Any) -> Self:
        """With a range that was only observed taken from these values instead."""
        return self

    def digest(self, column: Column) -> Column:
        """A short column that `fit` learns the same from, for a table that comes in pieces."""
        return column.take(np.array([column.gaps().argmin()])).compact()

    def digests(self, table: Table, name: Name) -> dict[Name, Column]:
        """The digest of each of `sources`."""
        return {source: self.digest(table[source]) for source in self.sources(name)}

    def lacks(self) -> str | None:
        """What must be given or fitted before the kind can be used, if anything."""
        return None

    @abstractmethod
    def encode(self, values: Any, reference: Any = None) -> list[Term]:
        """Terms whose weights stand for a variable of weight 1.

        `reference` is the variable's values in the table that these will be compared with.
        The terms need only be comparable with that table's, or among themselves without one.
        """

    def lines(self, values: Any) -> list[Term]:
        """Terms whose first planes can each be cut into intervals."""
        return self.encode(values)

    def fingerprints(self, values: Any, term: Term) -> NDArray[Any]:
        """A number for each row that tells the term's values apart. If they lie on no line, it
        must not depend on the other rows."""
        return term.form.points(term)

    def covariates(self, table: Table, source: Name) -> dict[str | None, Column]:
        """One of `sources` as columns whose means or shares describe a group of rows. Each has a
        name if there are several."""
        if self.is_categorical:
            return {None: self.read(table, source)}
        column = table[source]
        is_measured = isinstance(column, Labels) and TEXT not in column.units
        return {None: column.numbers() if is_measured else column}

    def tags(self, values: Any) -> Lists | None:
        """The labels that each row holds, if it can hold several."""
        return None

    def coder(self) -> Coder | None:
        """A short cut past `read` and `encode` for two single cells, if the kind has one."""
        return None

    @property
    def title(self) -> str:
        return type(self).__name__.lower()

    def scale(self) -> str:
        """The fitted scale in a few words."""
        return ""

    def remarks(self, values: Any) -> list[str]:
        """What about these values usually spoils an analysis."""
        return []

    def squeezed(self, values: Any) -> float | None:
        """The share of its scale that the other rows span, if a few rows set that scale."""
        return None

    def contrast(self, group: Table, everyone: Table, name: Name) -> str | None:
        """In a few words, how a group of rows differs from all rows, if it really does."""
        labels = group[name].labels(), everyone[name].labels()
        return telling_label(*labels, group.rows, everyone.rows)

    def typical(self, group: Table, table: Table, sample: Table, name: Name) -> str | None:
        """In a few words, what some rows of a table have. `sample` stands for all its rows."""
        return commonest(group[name].labels(), table[name].labels())

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={getattr(self, field.name)!r:.200}"
            for field in fields(self)
            if not field.kw_only
            and (field.default is MISSING or getattr(self, field.name) is not field.default)
        )
        return f"{type(self).__name__}({', '.join(shown)})"
