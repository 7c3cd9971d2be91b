"""The values of a model's terms in each row, and the model's columns that follow from them."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np

from ..._util.distinct import distinct_rows, one_row_each
from ..._util.machine import require_memory
from ...engine.arrays import Floats, Integers, Mask
from ...meanings.codes import Codes
from ...meanings.dates import Dates
from ...meanings.rules import find_meanings
from ...table import Name, Numbers, Table
from ...table.values import to_python
from .formula import ModelTerm, Variable, columns_in, name_of_term

_COPIES = 6  # of a term's columns, while the model is fitted
_MOST_PIECES = 12  # of a curve; a rule of thumb that bounds the time


@dataclass(frozen=True)
class Design:
    terms: list[ModelTerm]
    values: dict[Variable, Floats]  # numbers, or places in `labels`; NaN is missing
    labels: dict[Variable, list[Any]]  # only for the variables that are not numbers

    @classmethod
    def of(cls, table: Table, terms: list[ModelTerm]) -> Self:
        """Codes get no slope, and dates get theirs however they are written."""
        values, labels, meanings = {}, {}, find_meanings([table], columns_in(terms))
        for variable in dict.fromkeys(each for term in terms for each in term):
            column, meaning = table[variable.column], meanings.get(variable.column)
            if isinstance(meaning, Codes | Dates) and not variable.as_labels:
                column = meaning.applied(column)
            if isinstance(column, Numbers) and not variable.as_labels:
                values[variable] = column.values
            else:
                groups = column.labels()
                values[variable] = groups.spread(np.arange(len(groups.values)))
                labels[variable] = [to_python(label) for label in groups.values]
        return cls(terms, values, labels)

    @property
    def names(self) -> list[Name]:
        return [name_of_term(term) for term in self.terms]

    @property
    def numbers(self) -> list[int]:
        """The terms that are one column of numbers."""
        terms = enumerate(self.terms)
        return [at for at, term in terms if len(term) == 1 and not self.is_grouping(term)]

    def is_part(self, term: int, other: int) -> bool:
        return set(self.terms[term]) < set(self.terms[other])

    def with_curves(self) -> tuple[Self, dict[int, int]]:
        """With a further term for each number's curve, and which term that is.

        More rows show finer bends, so the pieces grow with their cube root, as a histogram's do.
        """
        rows, terms, values = len(self.values[self.terms[0][0]]), [*self.terms], {**self.values}
        pieces = min(_MOST_PIECES, int((rows / max(1, len(self.numbers))) ** (1 / 3)))
        curves = {}
        for at in self.numbers if pieces > 2 else ():
            (number,) = self.terms[at]
            curve, curves[at] = number._replace(pieces=pieces), len(terms)
            terms.append((curve,))
            values[curve] = values[number]
        return replace(self, terms=terms, values=values), curves

    def take(self, rows: Integers) -> Self:
        return replace(self, values={each: own[rows] for each, own in self.values.items()})

    def gaps(self) -> dict[Name, Mask]:
        """For the columns that have any."""
        found = {each.column: np.isnan(own) for each, own in self.values.items()}
        return {name: gaps for name, gaps in found.items() if gaps.any()}

    def is_grouping(self, term: ModelTerm) -> bool:
        return all(each in self.labels for each in term)

    def cells(self, term: ModelTerm) -> Integers:
        """A number from 0 for each combination of the term's labels that occurs."""
        labelled = [each for each in term if each in self.labels]
        codes = [(self.values[each].astype(int), len(self.labels[each])) for each in labelled]
        return distinct_rows(codes, len(self.values[term[0]]))

    def groups(self, term: ModelTerm) -> tuple[Integers, list[Any]]:
        """The cells of a grouping, and the name of each."""
        cells = self.cells(term)
        rows = one_row_each(cells)
        parts = [[self.labels[each][int(at)] for at in self.values[each][rows]] for each in term]
        if len(term) == 1:
            return cells, parts[0]
        return cells, [":".join(map(str, cell)) for cell in zip(*parts, strict=True)]

    def columns(self, term: ModelTerm) -> Floats:
        """A column of length 1 for each cell, with the product of the term's numbers in its rows.

        Columns that repeat other terms are left for the linear model to find.
        """
        if term[0].pieces:
            return _linear_spline(self.values[term[0]], term[0].pieces)
        cells, numbers = self.cells(term), [each for each in term if each not in self.labels]
        rows, count = len(cells), int(cells.max()) + 1
        require_memory(
            8 * _COPIES * rows * count,
            f"The term {name_of_term(term)!r}, with {count:,} groups,",
            "Merge some groups, or give its column as strata.",
        )
        product, is_shifted = np.ones(rows), self._ignores_origin(term, numbers)
        for own in (self.values[each] for each in numbers):
            own = own - own[0] * is_shifted  # or dates would lose their differences to rounding
            product *= own / (abs(own).max() or 1)
        lengths = np.sqrt(np.bincount(cells, product**2))
        columns = np.zeros((rows, count))
        columns[np.arange(rows), cells] = product / np.where(lengths > 0, lengths, 1)[cells]
        return columns

    def _ignores_origin(self, term: ModelTerm, numbers: list[Variable]) -> bool:
        """Whether the model has all the lower terms that a shift of these numbers adds."""
        present = {frozenset(), *map(frozenset, self.terms)}
        return all(
            frozenset(term).difference(dropped) in present
            for size in range(1, len(numbers) + 1)
            for dropped in combinations(numbers, size)
        )


def _linear_spline(numbers: Floats, pieces: int) -> Floats:
    """A column of length 1 for each knot, which falls to 0 at the next. Knots are quantiles."""
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, pieces + 1), method="nearest"))
    columns = np.column_stack([np.interp(numbers, knots, peak) for peak in np.eye(len(knots))])
    return np.asarray(columns / np.linalg.norm(columns, axis=0))
