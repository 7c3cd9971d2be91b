"""What a subcommand works on: FILE's table and its metric, each made when first needed."""

import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import polars as pl

import gowerkit as gk

from .._internal import Table, declared_kinds, named_in, read_table, with_missing
from .._util.result_table import counted
from ..errors import ColumnDoubt, GowerError
from ..io.cells.declared import with_typed_labels
from ..io.cells.meanings import as_meant
from ..io.cells.spelling import words_for_truths
from ..io.source import Source
from .declarations import fitting_options, names_in
from .inputs import Inputs
from .messages import Messages
from .tag_hints import notes_on_tags


class Job:
    def __init__(self, options: Namespace, messages: Messages) -> None:
        self.options, self.messages, self.note = options, messages, messages.note
        self.notes_doubtful_columns = True
        self.is_formula = False  # it is literal on the frame that `gowerkit.read` gives
        self._others: list[pl.DataFrame] = []
        self._apart: list[str] = []
        if options.row_weights:
            self.set_apart([options.row_weights])

    def set_apart(self, names: list[str]) -> None:
        """Before the table is read: these columns get their types, and are not compared."""
        self.source.require(names)
        self._apart += names

    @property
    def execution(self) -> dict[str, Any]:
        """The `threads` and `progress` of a library call."""
        return {"threads": self.options.threads, "progress": self.messages.shows_progress}

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.options, self.messages)

    @property
    def source(self) -> Source:
        return self.inputs.source

    @property
    def rows(self) -> int:
        return len(self.source.cells)

    @cached_property
    def row_names(self) -> pl.Series:
        return self.source.row_names(self.options.id)

    @cached_property
    def by(self) -> list[str]:
        """The columns of --by, which get their types even if the metric ignores them."""
        given = getattr(self.options, "by", ())
        return [name for text in given for name in names_in(text, self.source.cells.columns)]

    @cached_property
    def table(self) -> pl.DataFrame:
        """The file's columns with their types. Those not compared are left as they are."""
        table = self.inputs.typed(self._kinds, [*self.by, *self._apart], self.saved)
        if not (self.is_formula and self.source.is_text) or self.saved or self.options.literal:
            return table
        declared = named_in({"columns": {n: kind or "ignore" for n, kind in self._kinds.items()}})
        return as_meant(table, [name for name in table.columns if name not in declared], None)

    @cached_property
    def columns(self) -> Table:
        """The table as the library reads it, so that fitting and the job share that work."""
        return self.as_worded(self.source, self.table)

    def as_worded(self, source: Source, typed: pl.DataFrame, title: str = "") -> Table:
        """A typed table whose truth values are quoted in the words of its file."""
        table = read_table(typed, title)
        for name, words in words_for_truths(source, typed).items():
            table[name].labels().words = words
        return table

    def other_table(self, path: str, title: str) -> tuple[Source, pl.DataFrame]:
        """A second file, with each column read as the first file's is."""
        table, source = self.table, self.inputs.open(path, title)
        used = {*sources_of(self.metric), *self.by}
        self._others.append(self.inputs.typed_like(source, table, used, source.cells.columns))
        return source, self._others[-1]

    @cached_property
    def _fitting(self) -> Any:
        return fitting_options(self.options, self.source.cells.columns)

    @cached_property
    def saved(self) -> Any:
        """The metric or clustering that --metric or --model names, if either does."""
        model = getattr(self.options, "model", None)
        if not (self.options.metric or model):
            return None
        beside = self._fitting.keys() - ({"missing"} if self.options.metric else set())
        if beside or (model and self.options.metric):
            raise GowerError(
                f"{model or self.options.metric} fixes the kinds, scales and weights. Leave out "
                "either that or the other options that set them."
            )
        saved = gk.load(model or self.options.metric)
        if self.options.missing:
            return with_missing(getattr(saved, "metric", saved), self.options.missing)
        return saved

    @property
    def saved_metric(self) -> gk.Gower | None:
        metric: gk.Gower | None = getattr(self.saved, "metric", self.saved)
        return metric

    @cached_property
    def _kinds(self) -> Mapping[Any, gk.Kind | None]:
        """What is known of the columns before they are read; None for those not to read."""
        names = self.source.cells.columns
        if self.saved_metric:
            used = sources_of(self.saved_metric)
            unused = [name for name in names if name not in used]
            # A metric fitted on an array has no names, and takes the columns in order.
            if len(unused) == len(names):
                return {}
            return dict.fromkeys(unused) | dict(self.saved_metric.columns)
        skipped = [name for name in (self.options.id, *self.source.index, *self._apart) if name]
        return dict.fromkeys(skipped) | declared_kinds(self._fitting.get("columns"))

    @cached_property
    def declarations(self) -> dict[str, Any]:
        """The options to fit with, where no metric is saved."""
        types = self.table.schema
        columns = {
            name: with_typed_labels(name, kind, types.get(name)) if kind else "ignore"
            for name, kind in self._kinds.items()
        }
        return {"literal": self.is_formula, **self._fitting, "columns": columns}

    @cached_property
    def metric(self) -> gk.Gower:
        """The saved or fitted metric. The first use says how the columns were read."""
        metric = self.saved_metric
        if metric is None:
            free = [name for name in self.table.columns if name not in self._kinds]
            for note in notes_on_tags(self.table, free):
                self.note(note)
            # `announce` or the description gives these doubts.
            with warnings.catch_warnings(action="ignore", category=ColumnDoubt):
                metric = self._fit(self.declarations)
        self.announce(metric)
        return metric

    @cached_property
    def metric_for_rows(self) -> gk.Gower:
        """`metric` for a job that picks, groups or places rows. It says if gaps are averaged."""
        metric = self.metric
        if metric.missing in ("auto", "average") and self._has_gaps(
            sources_of(metric, weighed=True)
        ):
            remedy = "; --missing skip leaves them out, as R does" * (metric.missing == "auto")
            self.note(f"Gaps count at their column's mean distance{remedy}.")
        return metric

    def _has_gaps(self, names: set[Any]) -> bool:
        compared = [
            column
            for table in (self.table, *self._others)
            for column in table
            if column.name in names
        ]
        return any(c.has_nulls() or (c.dtype.is_float() and c.is_nan().any()) for c in compared)

    def _fit(self, options: Any) -> gk.Gower:
        return gk.fit(self.columns, **options, threads=self.options.threads)

    def announce(self, metric: gk.Gower) -> None:
        kinds = Counter(kind.title for kind in metric.columns.values())
        read_as = ", ".join(f"{count} {title}" for title, count in kinds.items())
        self.note(f"{self.source.name}: {counted(self.rows, 'row')}; columns: {read_as}.")
        if not self.saved_metric and self.notes_doubtful_columns:
            for row in metric.describe():
                if row["note"] and row["weight"] and row["column"] not in self.messages.noted:
                    self.note(f"{row['column']!r} {row['note']}.")


def sources_of(metric: gk.Gower, weighed: bool = False) -> set[Any]:
    """The columns that a metric reads, or only those that have weight."""
    names = (name for name, weight in metric.weights.items() if weight or not weighed)
    return {source for name in names for source in metric.columns[name].sources(name)}
