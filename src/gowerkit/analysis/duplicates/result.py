"""What `duplicates` returns."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import distinct_values, one_row_each
from ..._util.result_table import ResultTable, Row, counted
from ...engine.terms import Integers
from ...errors import listing
from .groups import LEAST_FOR_A_PAIR
from .linking import Links
from .records import Records

_LEAST_LISTED = 0.1  # the probability of a pair that was not joined
_SHOWN = 10
_LEAST_MENTIONED = 0.01  # look-alike pairs, as a share of the records


class DuplicatePairs(ResultTable):
    """The pairs behind `Duplicates`, in the order of their rows.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are row and other (positions, as in `groups`),
    probability, joined (whether they are in one group), and for each column its name followed by
    "_evidence". Evidence is in bits: each one doubles the odds of a duplicate, and a gap gives 0.

    Examples
    --------
    >>> table = {"name": ["Ada King", "Alan Kay", "Ada King"], "born": [1815, 1940, 1815]}
    >>> pairs = gk.duplicates(table).pairs
    >>> pairs["row"], pairs["other"], pairs["joined"]
    ([0], [2], [True])
    """

    def __init__(self, columns: dict[str, NDArray[Any]]) -> None:
        self._columns = columns
        self.formats = dict.fromkeys(columns, ".1f") | {
            "row": "",
            "other": "",
            "probability": ".3f",
        }
        del self.formats["joined"]
        super().__init__(list(self._between(0, _SHOWN)), columns)

    def _between(self, start: int, stop: int) -> Iterator[Row]:
        values = (column[start:stop].tolist() for column in self._columns.values())
        return (dict(zip(self._columns, row, strict=True)) for row in zip(*values, strict=True))

    def __len__(self) -> int:
        return len(self._columns["row"])

    def __iter__(self) -> Iterator[Row]:
        return self._between(0, len(self))

    def __getitem__(self, field: str) -> list[Any]:
        return (
            self._columns[field].tolist() if field in self._columns else super().__getitem__(field)
        )

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self._columns)

    def to_polars(self) -> Any:
        import polars as pl

        return pl.DataFrame(self._columns)

    def _footer(self) -> list[str]:
        return [f"... and {counted(len(self) - _SHOWN, 'more pair')}."] * (len(self) > _SHOWN)


class Duplicates:
    """The result of `duplicates`. It prints as its verdict.

    Attributes
    ----------
    groups : ndarray of int
        A label for each row, followed by those of the other table. Rows with the same label
        describe the same thing. Labels count from 0 in order of appearance.
    pairs : DuplicatePairs
        The likely pairs, with their probabilities and evidence. Identical rows are listed beside
        the first of them, and in a large group only each row's nearest are listed.
    kept : ndarray of int
        The position of one row for each group: the first of those with the fewest gaps.
    columns : list
        The names of the columns that were compared.
    verdict : str

    Examples
    --------
    >>> table = {"name": ["Ada King", "Alan Kay", "Ada King"], "born": [1815, 1940, 1815]}
    >>> found = gk.duplicates(table)
    >>> found.groups.tolist(), found.kept.tolist()
    ([0, 1, 0], [0, 1])
    """

    def __init__(self, records: Records, links: Links, first_rows: int) -> None:
        self._records, self._links, self._first_rows = records, links, first_rows
        self.columns = [own.name for own in records.comparisons]
        pairs, leaders, rows = links.pairs, links.leaders, np.arange(len(records.of_rows))
        # Identical rows stay apart if chance explains them, as in a survey of a few questions.
        are_one = np.bincount(leaders)[leaders] > 1
        is_sure = (pairs.first == pairs.second) & (links.probabilities >= LEAST_FOR_A_PAIR)
        are_one[pairs.first[is_sure]] = True
        labels = np.where(are_one[records.of_rows], leaders[records.of_rows], len(records) + rows)
        labels = distinct_values(labels.astype(float))[1]
        self.groups: Integers = distinct_values(one_row_each(labels)[labels].astype(float))[1]

    @cached_property
    def kept(self) -> Integers:
        gaps = np.sum([own.codes < 0 for own in self._records.comparisons], axis=0)
        order = np.argsort(gaps[self._records.of_rows], kind="stable")
        return np.sort(order[one_row_each(self.groups[order])])

    @cached_property
    def pairs(self) -> DuplicatePairs:
        records, links = self._records, self._links
        firsts, first, second = one_row_each(records.of_rows), *links.pairs[:2]
        apart, own_pair = np.flatnonzero(first != second), np.full(len(records), -1)
        own_pair[first[first == second]] = np.flatnonzero(first == second)
        of_rows, rows = own_pair[records.of_rows], np.arange(len(self.groups))
        copies = np.flatnonzero((of_rows >= 0) & (firsts[records.of_rows] != rows))
        chosen = np.append(apart, of_rows[copies])
        ends = np.sort([firsts[first[chosen]], np.append(firsts[second[apart]], copies)], axis=0)
        joined = self.groups[ends[0]] == self.groups[ends[1]]
        listed = np.flatnonzero(joined | (links.probabilities[chosen] >= _LEAST_LISTED))
        listed = listed[np.argsort(ends[0, listed] << 32 | ends[1, listed])]
        bits = links.model.evidence(links.pairs.take(chosen[listed])).astype(float) / math.log(2)
        columns = {
            "row": ends[0, listed],
            "other": ends[1, listed],
            "probability": links.probabilities[chosen[listed]],
            "joined": joined[listed],
        }
        titles = (f"{name}_evidence" for name in self.columns)
        return DuplicatePairs(columns | dict(zip(titles, bits, strict=True)))

    @cached_property
    def verdict(self) -> str:
        sizes, rows = np.bincount(self.groups), len(self.groups)
        said = [f"No duplicates among {counted(rows, 'row')}."]
        if len(shared := sizes[sizes > 1]):
            said = [
                f"{rows:,} rows describe {counted(len(sizes), 'thing')}: "
                f"{shared.sum():,} rows are in {counted(len(shared), 'group')} of duplicates."
            ]
        if self._first_rows < rows:
            ours, theirs = np.split(self.groups, [self._first_rows])
            both = int(np.isin(ours, theirs).sum())
            said.append(
                f"{both:,} of the first table's {counted(len(ours), 'row')} "
                f"{'is' if both == 1 else 'are'} in the other too."
            )
        return " ".join([*said, *self._on_equal_rows(), *self._on_look_alikes()])

    def _on_equal_rows(self) -> list[str]:
        records = self._records
        firsts = one_row_each(records.of_rows)[records.of_rows]
        has_value = np.any([own.codes >= 0 for own in records.comparisons], axis=0)
        count = int((has_value[records.of_rows] & (self.groups != self.groups[firsts])).sum())
        repeats = counted(count, "exact repeat")
        return [f"Kept apart {repeats} of a row, which chance could explain."] * bool(count)

    def _on_look_alikes(self) -> list[str]:
        """The class that agrees on the most variables, as a user may count it as duplicates."""
        shared, sizes = self._links.model.shared, self._links.look_alikes
        large = np.flatnonzero(sizes >= max(2, _LEAST_MENTIONED * len(self._records)))
        agreeing = shared[large].mean(axis=1)
        # Without names, such pairs are only the near neighbours that any table has.
        if agreeing.max(initial=0) <= 0.5 or self._links.model.variables.are_names.all():
            return []
        closest = large[agreeing.argmax()]
        differing = list(itertools.compress(self.columns, ~shared[closest]))
        return [
            f"About {sizes[closest]:,.0f} pairs are alike except in {listing(differing)}, and were "
            "kept apart. If duplicates can differ there, ignore those columns."
        ]

    def __repr__(self) -> str:
        return self.verdict
