"""A job on two files, whose metric is fitted on the columns that they share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

import gowerkit as gk

from .._internal import Table, pair_metric, read_table, refuse_near_names, why_idle
from .._util.result_table import counted
from ..errors import GowerError, listing
from ..io.cells.gaps import SPELLINGS, without
from ..io.source import UNNAMED, UNNAMED_INDEXES, Source
from .job import Job, sources_of
from .results import require_free, rows_as_given


class MatchingJob(Job):
    """FILE holds the recipients."""

    @cached_property
    def _donor_source(self) -> Source:
        self.messages.locators["recipients"] = self.source.locate
        source = self.inputs.open(self.options.donors, "donors")
        source.require(name for name in (self.options.donor_id, self.options.target) if name)
        return source

    @cached_property
    def _donor_names(self) -> pl.Series:
        source, given = self._donor_source, self.options.donor_id or self.options.id
        if given and given not in source.cells:
            self.note(f"{source.name} has no {given!r}, so donors go by position; see --donor-id.")
        names = source.row_names(given or next(iter(source.index), None))
        if repeats := len(names) - names.n_unique():
            self.note(
                f"{source.name} repeats a name in {counted(repeats, 'row')}; each row serves."
            )
        is_shared = bool(given) and given == self.options.id and given in source.cells
        if is_shared and (both := self.row_names.cast(str).is_in(names.cast(str).implode()).sum()):
            self.note(f"{both:,} of the recipients' names are also among the donors.")
        return names

    @cached_property
    def serving(self) -> Any:
        """The positions of the donors that have the target, if there is one."""
        if not self.options.target:
            return np.arange(self.donors.rows)
        gaps = self.donors[self.options.target].gaps()
        if gaps.any():
            self.note(
                f"Left out {counted(int(gaps.sum()), 'donor')} without {self.options.target!r}."
            )
        return np.flatnonzero(~gaps)

    @cached_property
    def _kinds(self) -> Mapping[Any, gk.Kind | None]:
        kinds, donors = dict(super()._kinds), self._donor_source
        shared = set(donors.cells.columns) - {*donors.index, self.options.donor_id}
        if not self.saved_metric:
            refuse_near_names(read_table(self.source.cells), read_table(donors.cells), kinds)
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
        ignored = {}
        for name in self.table.columns:
            if name not in declared and (reason := why_idle(self.columns, self.donors, name)):
                ignored[name] = "ignore"
                self.note(f"Left out {name!r}, which {reason}.")
        return super()._undeclared({**declared, **ignored}) | ignored

    def _fit(self, options: Any) -> gk.Gower:
        if "target" not in options:
            return pair_metric(self.columns, self.donors, options, self.options.threads)
        # The donors have the column that the recipients are to be given.
        names = [
            name for name in self.donors.names if name in self.columns or name == options["target"]
        ]
        columns = {name: kind for name, kind in options["columns"].items() if name in names}
        known = read_table(self._donor_table.select(names), "donors")
        metric = gk.fit(known, **options | {"columns": columns}, threads=self.options.threads)
        shares = (f"{row['column']} {row['share']:.0%}" for row in metric.describe())
        self.note(f"Shares of the distance, as learnt: {', '.join(shares)}.")
        return metric

    def added_columns(self) -> dict[str, str]:
        """The name in the output of each of the donors' columns that was not compared."""
        source, prefix = self._donor_source, self.options.column
        compared = sources_of(self.metric, weighed=True)
        left_out = {*compared, *self.by, self.options.donor_id or self.options.id}
        left_out |= {UNNAMED, *UNNAMED_INDEXES} & set(source.index)
        added = {
            name: f"{prefix}_{name}" if name in self.source.cells else name
            for name in source.cells.columns
            if name not in left_out
        }
        own = [prefix, f"{prefix}_distance", *(new for old, new in added.items() if new != old)]
        if lacking := compared - set(self.source.cells.columns):
            raise GowerError(
                f"The metric compares {listing(lacking)}, which {self.source.name} lacks. Save "
                "one that ignores that."
            )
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
        reading = self.inputs.reading
        for name in added:
            given = self._donor_table[name].gather(positions.drop_nulls())
            marks = [] if reading.keeps_na(name) else SPELLINGS
            if empty := without(given, [*marks, *reading.na_in(name)]).null_count():
                self.note(f"{name!r} is empty in the donors of {counted(empty, 'pair')}.")
        return rows_as_given(self, self.source, self.table, self.table)[
            np.nonzero(shown)[0]
        ].with_columns(
            self._donor_names.gather(positions).alias(prefix),
            pl.Series(f"{prefix}_distance", found.distances[shown], nan_to_null=True),
            *(donors[old].gather(positions).alias(new) for old, new in added.items()),
        )
