"""One run of a subcommand: its tables, its metric, and where its result goes."""

import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from .._util.atomic_files import require_writable
from .._util.result_table import counted
from ..columns import Binary, Kind, Ordinal
from ..columns.choice import declared_kinds
from ..errors import GowerError, suggestion
from ..io.saved import load
from ..metric.fitting import fit
from ..metric.gower import Gower
from ..table import Table, read_table
from ..table.values import BOOLEAN, TEXT, unit_of
from .declarations import fitting_options
from .messages import say
from .reading import Source, read_source
from .reading.cells import MEASURED, typed

if TYPE_CHECKING:
    from ..analysis.medoids.clustering import Clustering

_PLACE = re.compile(r"(Column .*?)(?: of (\w+))?, row (\d+):")


class Job:
    def __init__(self, options: Namespace) -> None:
        self.options = options
        self._sources: dict[str | None, Source] = {}
        self._extra: list[str] = []
        for name in "file", "query", "metric", "model":
            path = getattr(options, name, None)
            for output in options.output, getattr(options, "save", None):
                if _same_file(path, output) or _inside(path, output):
                    raise GowerError(
                        f"{output} is an input, or part of one. Choose another name for the result."
                    )
        saving = getattr(options, "save", None)
        if (
            saving
            and options.output
            and os.path.realpath(saving) == os.path.realpath(options.output)
        ):
            raise GowerError(f"--save and -o both name {saving}. Give each its own file.")
        for output in options.output, saving:
            if output not in (None, "-"):
                require_writable(output)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Point the library's errors at the file's line instead of the table's row."""
        if isinstance(error, GowerError) and (place := _PLACE.match(str(error))):
            source = self._sources.get(place[2]) or self.source
            located = f"{source.locate(int(place[3]))}, c{place[1][1:]}:"
            raise GowerError(located + str(error)[place.end() :]) from None

    @property
    def execution(self) -> dict[str, Any]:
        """The `threads` and `progress` of a library call."""
        shown = sys.stderr.isatty() and not self.options.quiet
        return {"threads": self.options.threads, "progress": shown}

    def note(self, message: str) -> None:
        if not self.options.quiet:
            say(message)

    @cached_property
    def source(self) -> Source:
        source = self._read(self.options.file)
        named = [self.options.id] * bool(self.options.id) + self.options.keep_na
        for name in named:
            if name not in source.cells:
                hint = suggestion(name, source.cells.columns)
                raise GowerError(f"{source.name} has no column {name!r}. {hint}")
        return source

    def _read(self, path: str) -> Source:
        source = read_source(path, self.options)
        for remark in source.remarks:
            self.note(f"{source.name}: {remark}.")
        return source

    @cached_property
    def _fitting(self) -> Any:
        return fitting_options(self.options, self.source.cells.columns)

    @cached_property
    def saved(self) -> Any:
        """The metric or clustering that --metric or --model names, if either does."""
        model = getattr(self.options, "model", None)
        if not (self.options.metric or model):
            return None
        if self._fitting or (model and self.options.metric):
            raise GowerError(
                f"{model or self.options.metric} fixes the kinds, scales and weights. Leave out "
                "either that or the other options that set them."
            )
        return load(model or self.options.metric)

    @property
    def saved_metric(self) -> Gower | None:
        metric: Gower | None = getattr(self.saved, "metric", self.saved)
        return metric

    @cached_property
    def _kinds(self) -> Mapping[Any, Kind | None]:
        """What is known of the columns before they are read; None for those not to read."""
        names = self.source.cells.columns
        if self.saved_metric:
            known = dict(self.saved_metric.columns)
            used = {source for name, kind in known.items() for source in kind.sources(name)}
            unused = [name for name in names if name not in used]
            # A metric fitted on an array has no names, and takes the columns in order.
            return {} if len(unused) == len(names) else dict.fromkeys(unused) | known
        skipped = [name for name in (self.options.id, self.source.index) if name]
        return dict.fromkeys(skipped) | declared_kinds(self._fitting.get("columns"))

    @cached_property
    def table(self) -> pl.DataFrame:
        """The file's columns with their types. Those not compared are left as they are."""
        wanted: dict[Any, str | None] = {
            source: _wanted(kind)
            for name, kind in self._kinds.items()
            for source in (kind.sources(name) if kind else (name,))
        }
        wanted |= {name: wanted.get(name) or "" for name in self._extra}
        return typed(self.source, wanted, self.options)

    @cached_property
    def columns(self) -> Table:
        """The table as the library reads it, so that fitting and the job share that work."""
        return read_table(self.table)

    def also_read(self, names: list[str]) -> None:
        """Give these columns their types even if the metric ignores them. Call it first."""
        self._extra += names

    @cached_property
    def metric(self) -> Gower:
        """The saved or fitted metric. The first use says how the columns were read."""
        metric = self.saved_metric
        if metric is None:
            columns = {name: self._declared(name, kind) for name, kind in self._kinds.items()}
            options = self._fitting | {"columns": columns}
            metric = self._fit(options)
        self.announce(metric)
        return metric

    def _fit(self, options: Any) -> Gower:
        return fit(self.columns, **options, threads=self.options.threads)

    def kmedoids(self, k: Any, seed: int) -> "Clustering":
        from ..analysis.medoids.kmedoids import kmedoids

        return kmedoids(self.columns, k, seed, metric=self.metric, **self.execution)

    @property
    def rows(self) -> int:
        return len(self.source.cells)

    def announce(self, metric: Gower) -> None:
        kinds = Counter(kind.title for kind in metric.columns.values())
        read_as = ", ".join(f"{count} {title}" for title, count in kinds.items())
        self.note(f"{self.source.name}: {counted(self.rows, 'row')}; columns: {read_as}.")
        if not self.saved_metric and self.options.command != "describe":
            for row in metric.describe():
                if row["note"] and row["weight"]:
                    hint = " If it is one, pass it as --id." * ("identifier" in row["note"])
                    self.note(f"{row['column']!r} {row['note']}.{hint}")

    def _declared(self, name: str, kind: Kind | None) -> Kind | str:
        """Labels on the command line are text, so a file's own types must be put on them."""
        dtype = self.table.schema.get(name, pl.String)
        if dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean:
            if isinstance(kind, Ordinal) and kind.levels:
                return replace(kind, levels=_cast(name, kind.levels, dtype))
            if isinstance(kind, Binary) and kind.present is not None:
                return replace(kind, present=_cast(name, [kind.present], dtype)[0])
        return kind or "ignore"

    def other_table(self, path: str, title: str) -> tuple[Source, pl.DataFrame]:
        """A second file, with each column read as the first file's is."""
        source = self._sources[title] = self._read(path)
        used = {each for name, kind in self.metric.columns.items() for each in kind.sources(name)}
        used.update(self._extra)
        wanted = {
            name: _wanted_like(self.table[name]) if name in used and name in self.table else None
            for name in source.cells.columns
        }
        return source, typed(source, wanted, self.options)

    def row_names(self, source: Source) -> pl.Series:
        """The identifier of each row, or its position from 0."""
        name = self.options.id
        if not name or name not in source.cells:
            return pl.Series(np.arange(len(source.cells)))
        names = source.cells.get_column(name)
        return names.str.strip_chars() if source.is_text and names.dtype == pl.String else names


def _same_file(path: str | None, other: str | None) -> bool:
    if not path or not other or not os.path.isfile(other):
        return False
    if path == "-":
        return os.path.samestat(os.stat(0), os.stat(other))
    return os.path.exists(path) and os.path.samefile(path, other)


def _inside(folder: str | None, path: str | None) -> bool:
    return bool(folder and path and Path(folder).resolve() in Path(path).resolve().parents)


def _wanted(kind: Kind | None) -> str | None:
    """What a column's text must be read as, to suit its kind: "" for whatever it looks like."""
    if kind is None:
        return None
    if isinstance(kind, Ordinal | Binary):
        labels = (kind.levels or ()) if isinstance(kind, Ordinal) else (*kind.labels, kind.present)
        units = {unit_of(label) for label in labels if label is not None}
        return TEXT if TEXT in units else ""
    return TEXT if kind.title in ("nominal", "tags") else MEASURED


def _wanted_like(column: pl.Series) -> str:
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return MEASURED
    return BOOLEAN if column.dtype == pl.Boolean else "" if column.is_null().all() else TEXT


def _cast(name: str, labels: Any, dtype: Any) -> list[Any]:
    if dtype == pl.Boolean:
        return [{"true": True, "false": False}.get(label.lower(), label) for label in labels]
    try:
        return pl.Series(labels).cast(dtype).to_list()
    except pl.exceptions.PolarsError:
        raise GowerError(f"Column {name!r} holds {dtype} values, unlike {list(labels)}.") from None
