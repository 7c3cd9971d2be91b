"""A job on one or two lists: it reads them for `gowerkit.duplicates`, and writes what it finds."""

from argparse import Namespace
from functools import cached_property

import polars as pl

import gowerkit as gk

from ..errors import GowerError
from .job import Job
from .messages import Messages
from .results import require_free, rows_as_given


class DuplicatesJob(Job):
    def __init__(self, options: Namespace, messages: Messages) -> None:
        super().__init__(options, messages)
        if options.target:
            raise GowerError("--target cannot apply: duplicates are found without examples.")
        self.inputs.takes_strays = self.inputs.trusts_codes = True  # slips are what it looks for
        self.sources = [self.source]
        if options.other:
            self.sources.append(self.inputs.open(options.other, "other"))
        self._group, self._file = f"{options.column}_group", f"{options.column}_file"
        for source in self.sources:
            require_free(source, [self._group, self._file])

    @cached_property
    def _tables(self) -> list[pl.DataFrame]:
        """A column that is text in either file is text in both."""
        if not self.options.other:
            return [self.table]
        ours, kinds = self.table, self._kinds
        settled = [name for name in ours.columns if kinds.get(name, ours[name].dtype == pl.String)]
        unread = [name for name, kind in kinds.items() if not kind]
        theirs = self.inputs.typed_like(self.sources[1], ours, settled, unread)
        texts = [name for name in theirs.select(pl.col(pl.String)).columns if name in ours]
        if unlike := [name for name in texts if name not in {*settled, *unread}]:
            ours = self.inputs.typed(dict(kinds) | dict.fromkeys(unlike, gk.Text()), ())
        return [ours, theirs]

    def find(self) -> gk.Duplicates:
        tables = zip(self.sources, self._tables, ("", "other"), strict=False)
        table, other, *_ = *(self.as_worded(*each) for each in tables), None
        if self.saved_metric:
            return gk.duplicates(table, other, metric=self.saved_metric, **self.execution)
        row_names = {name: "ignore" for source in self.sources for name in source.index}
        options = self.declarations | {"columns": row_names | self.declarations["columns"]}
        return gk.duplicates(table, other, **options, **self.execution)

    def stacked_rows(self) -> pl.DataFrame:
        parts = []
        for source, table in zip(self.sources, self._tables, strict=True):
            rows = rows_as_given(self, source, table, table)
            if self.options.other:
                rows = rows.with_columns(pl.lit(source.name).alias(self._file))
            parts.append(rows)
        return _stacked(parts)

    def with_groups(self, rows: pl.DataFrame, found: gk.Duplicates) -> pl.DataFrame:
        return rows.with_columns(pl.Series(self._group, found.groups))

    def named_pairs(self, found: gk.Duplicates) -> pl.DataFrame:
        """With each row's name and, for two lists, its file."""
        rows = _stacked(
            [
                pl.DataFrame({"name": source.row_names(self.options.id), "file": source.name})
                for source in self.sources
            ]
        )
        pairs, ends = found.pairs.to_polars(), []
        for end in "row", "other":
            ends.append(rows["name"].gather(pairs[end]).alias(end))
            if self.options.other:
                ends.append(rows["file"].gather(pairs[end]).alias(f"{end}_file"))
        named: pl.DataFrame = pairs.select(
            *ends,
            pl.col("probability").round(4),
            "joined",
            pl.exclude("row", "other", "probability", "joined").round(1),
        )
        return named


def _stacked(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """A column whose types differ, unless both are numbers, becomes text."""
    ours, theirs = parts[0].schema, parts[-1].schema
    unlike = [
        name
        for name in ours.keys() & theirs.keys()
        if ours[name] != theirs[name]
        and not (ours[name].is_numeric() and theirs[name].is_numeric())
    ]
    texts = [part.cast(dict.fromkeys(unlike, pl.String)) for part in parts]
    return pl.concat(texts, how="diagonal_relaxed")
