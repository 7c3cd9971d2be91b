"""A job on two files, whose metric is fitted on the columns that they share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

import gowerkit as gk

from .._internal import Table, pair_metric, read_table, tells_apart
from ..errors import GowerError, listing
from ..io.source import UNNAMED, UNNAMED_INDEXES, Source
from .job import Job, sources_of
from .results import require_free, rows_as_given


class MatchingJob(Job):
    """FILE holds the recipients."""

    @cached_property
    def _donor_source(self) -> Source:
        self.messages.locators["recipients"] = self.source.locate
        return self.inputs.open(self.options.donors, "donors")

    @cached_property
    def _kinds(self) -> Mapping[Any, gk.Kind | None]:
        kinds, donors = dict(super()._kinds), self._donor_source
        shared = {name for name in donors.cells.columns if name not in donors.index}
        if not shared & set(self.source.cells.columns):
            raise GowerError(
                f"{self.source.name} and {donors.name} share no column. Give those to match on the "
                "same names."
            )
        donors.require(self.by)
        return (
            dict.fromkeys(name for name in self.source.cells.columns if name not in shared) | kinds
        )

    @cached_property
    def _donor_table(self) -> pl.DataFrame:
        used = {name for name in self.table.columns if self._kinds.get(name, True)} | set(self.by)
        unread = set(self._donor_source.cells.columns) - {self.options.target}
        table = self.inputs.typed_like(self._donor_source, self.table, used, unread)
        self._others.append(table)
        return table

    @cached_property
    def donors(self) -> Table:
        return self.as_worded(self._donor_source, self._donor_table, "donors")

    def _undeclared(self, declared: Mapping[Any, Any]) -> dict[Any, Any]:
        """Also left out is a column that is empty in one file, or only tells the files apart."""
        idle = [
            name
            for name in self.table.columns
            if name not in declared
            and (
                self.columns[name].is_empty() != self.donors[name].is_empty()
                or tells_apart(self.columns, self.donors, name)
            )
        ]
        if idle:
            self.note(f"Left out {listing(idle)}, which cannot tell one donor from another here.")
        ignored = dict.fromkeys(idle, "ignore")
        return super()._undeclared({**declared, **ignored}) | ignored

    def _fit(self, options: Any) -> gk.Gower:
        if "target" not in options:
            return pair_metric(self.columns, self.donors, options, self.options.threads)
        # The donors have the column that the recipients are to be given.
        self._donor_source.require([options["target"]])
        names = [
            name for name in self.donors.names if name in self.columns or name == options["target"]
        ]
        columns = {name: kind for name, kind in options["columns"].items() if name in names}
        known = read_table(self._donor_table.select(names), "donors")
        return gk.fit(known, **options | {"columns": columns}, threads=self.options.threads)

    def added_columns(self) -> dict[str, str]:
        """The name in the output of each of the donors' columns that was not compared."""
        source, prefix = self._donor_source, self.options.column
        left_out = {*sources_of(self.metric, weighed=True), *self.by, self.options.id}
        left_out |= {UNNAMED, *UNNAMED_INDEXES} & set(source.index)
        added = {
            name: f"{prefix}_{name}" if name in self.source.cells else name
            for name in source.cells.columns
            if name not in left_out
        }
        own = [prefix, f"{prefix}_distance", *(new for old, new in added.items() if new != old)]
        require_free(self.source, own)
        require_free(source, own)
        return added

    def paired_rows(self, found: gk.Neighbors, added: dict[str, str]) -> pl.DataFrame:
        """A line for each pair, and one for each recipient without any."""
        shown = found.indices >= 0
        shown[:, 0] = True
        positions = pl.Series(found.indices[shown]).replace(-1, None)
        source, prefix = self._donor_source, self.options.column
        donors = rows_as_given(self, source, self._donor_table, self._donor_table)
        named_by = self.options.id or next(iter(source.index), None)
        return rows_as_given(self, self.source, self.table, self.table)[
            np.nonzero(shown)[0]
        ].with_columns(
            source.row_names(named_by).gather(positions).alias(prefix),
            pl.Series(f"{prefix}_distance", found.distances[shown], nan_to_null=True),
            *(donors[old].gather(positions).alias(new) for old, new in added.items()),
        )
