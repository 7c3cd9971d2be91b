"""A job on two files: it reads both for `gowerkit.match`, and writes the pairs as rows."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

import gowerkit as gk

from .._internal import Table
from .._util.result_table import counted
from ..errors import GowerError, listing
from ..io.cells.gaps import SPELLINGS, without
from ..io.cells.spelling import as_written
from ..io.source import UNNAMED, UNNAMED_INDEXES, Source
from ..io.writing import writer_for
from .declarations import read_size
from .job import Job, sources_of
from .results import require_free, rows_as_given


class MatchingJob(Job):
    """FILE holds the recipients."""

    def set_apart(self, names: list[str]) -> None:
        """Row weights may be the donors' alone."""
        super().set_apart([name for name in names if name in self.source.cells])

    @cached_property
    def _calipers(self) -> dict[str | None, Any]:
        calipers: dict[str | None, Any] = {}
        for name, text in self.options.caliper:
            if name in calipers:
                raise GowerError(f"--caliper limits {name or 'the distance'} twice. Keep one.")
            calipers[name] = read_size(f"--caliper {name or ''}".strip(), text)
        return calipers

    @cached_property
    def _always_typed(self) -> list[str]:
        """The columns that restrict the pairs, whether or not they are compared."""
        names = [*self.by, *filter(None, self._calipers)]
        self.source.require(names)
        return names

    @cached_property
    def table(self) -> pl.DataFrame:
        return self.inputs.typed(self._kinds, [*self._always_typed, *self._apart], self.saved)

    @cached_property
    def _donor_source(self) -> Source:
        self.messages.locators["recipients"] = self.source.locate
        source = self.inputs.open(self.options.donors, "donors")
        options = self.options
        source.require(filter(None, (options.donor_id, options.target, options.row_weights)))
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
            self.note(f"The donors also have {both:,} of the recipients' names.")
        return names

    @cached_property
    def _kinds(self) -> Mapping[Any, gk.Kind | None]:
        """Columns that the donors lack need no types, and those that name donors are no data."""
        donors = self._donor_source
        donors.require(self._always_typed)
        shared = set(donors.cells.columns) - {*donors.index, self.options.donor_id}
        unread = (name for name in self.source.cells.columns if name not in shared)
        return dict.fromkeys(unread) | dict(super()._kinds)

    @cached_property
    def _donor_table(self) -> pl.DataFrame:
        used = {name for name in self.table.columns if self._kinds.get(name, True)}
        used.update(self._always_typed)
        unread = set(self._donor_source.cells.columns)
        unread -= {self.options.target, self.options.row_weights}
        table = self.inputs.typed_like(self._donor_source, self.table, used, unread)
        self._others.append(table)
        return table

    @cached_property
    def donors(self) -> Table:
        return self.as_worded(self._donor_source, self._donor_table, "donors")

    def _fit(self, options: Any) -> gk.Gower:
        """Matching fits its own metric. It is for it to judge the columns that the donors lack."""
        declared, theirs = super()._kinds, self._donor_source.cells.columns
        columns = options["columns"].items()
        columns = {name: kind for name, kind in columns if name in theirs or name in declared}
        self.found = self._match(**options | {"columns": columns})
        if "target" in options:
            shares = (f"{row['column']} {row['share']:.0%}" for row in self.found.metric.describe())
            self.note(f"Shares of the distance, as learnt: {', '.join(shares)}.")
        return self.found.metric

    @cached_property
    def found(self) -> gk.Matching:
        """Under a saved metric. Otherwise the first use of `metric` has set this."""
        return self._match(metric=self.metric)

    def _match(self, **fitting: Any) -> gk.Matching:
        options = self.options
        return gk.match(
            self.columns,
            self.donors,
            options.k,
            reuse=options.reuse,
            caliper=self._calipers,
            by=self.by or None,
            row_weights=options.row_weights,
            seed=options.seed,
            **fitting,
            **self.execution,
        )

    def added_columns(self) -> dict[str, str]:
        """The name in the output of each of the donors' columns that was not compared."""
        source, prefix = self._donor_source, self.options.column or "donor"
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
        source, prefix = self._donor_source, self.options.column or "donor"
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

    def matched_rows(self, found: gk.Matching) -> Any:
        """Both files' matched rows, one below the other."""
        is_text, prefix = writer_for(self.options.matched).is_text, self.options.column or "match"
        files = (self.source, self.table), (self._donor_source, self._donor_table)
        for source, _ in files:
            require_free(source, (f"{prefix}_{n}" for n in ("pair", "recipient", "row", "weight")))
        ours, theirs = (as_written(source, table, table, is_text) for source, table in files)
        return found.table(ours, theirs, once=self.options.once, prefix=prefix)
