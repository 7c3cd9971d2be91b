"""The files that a run reads, under the command's reading options."""

from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import polars as pl

from .. import Kind
from ..io.cells.declared import wanted_by, wanted_like
from ..io.cells.inference import CODES, LENIENT, Wanted, typed
from ..io.options import ReadOptions
from ..io.reading import read_source
from ..io.source import UNNAMED_INDEXES, Source
from .declarations import names_in
from .messages import Messages


class Inputs:
    def __init__(self, options: Namespace, messages: Messages) -> None:
        self._options, self._messages = options, messages
        given = {field.name: getattr(options, field.name) for field in fields(ReadOptions)}
        self.reading, self.trusts_codes = ReadOptions(**given), False
        self.takes_strays = False  # a column of numbers or dates with some typos is text

    @cached_property
    def source(self) -> Source:
        """The cells of FILE."""
        source = self.open(self._options.file, title="")
        if self._options.id:
            source.require([self._options.id])
        names = source.cells.columns
        lists = {
            option: [
                name for text in getattr(self._options, option) for name in names_in(text, names)
            ]
            for option in ("keep_na", "keep_case")
        }
        self.reading = replace(self.reading, **lists)  # type: ignore[arg-type]
        source.require(self.reading.columns_named(names))
        return source

    def open(self, path: str, title: str) -> Source:
        """`title` is what the library will call the table in its errors."""
        source = read_source(path, self.reading)
        self._messages.locators[title] = source.locate
        for remark in source.remarks:
            self._messages.note(remark)
        if source.index and source.index[0] not in UNNAMED_INDEXES:
            self._messages.note(f"{source.name}: {source.left_out_index}.")
        return source

    def typed(
        self, kinds: Mapping[Any, Kind | None], also: Collection[str], saved: Any = None
    ) -> pl.DataFrame:
        """FILE's table. A column of kind None stays as it is, unless it is in `also`.

        `saved` is the metric or clustering that the kinds come from.
        """
        is_saving = getattr(self._options, "save", None)
        centers = getattr(saved, "center_cells", {})
        wanted: dict[Any, Wanted | None] = {}
        for name, kind in kinds.items():
            own = wanted_by(kind, centers.get(name, ()))
            if own and saved:
                own = own._replace(is_trusted=True)
            elif kind and kind.is_categorical and kind.cells == "text" and is_saving:
                own = Wanted(CODES)  # so that the model suits the file as Python reads it
            wanted |= dict.fromkeys(kind.sources(name) if kind else (name,), own)
        wanted |= {name: wanted.get(name) or Wanted() for name in also}
        return self._typed(self.source, wanted)

    def typed_like(
        self, source: Source, table: pl.DataFrame, used: Collection[Any], unread: Collection[Any]
    ) -> pl.DataFrame:
        """Another file's table, with the `used` columns read as those of `table` were. Of the
        others, those that are `unread` stay as they are."""
        wanted: dict[Any, Wanted | None] = dict.fromkeys(unread)
        wanted |= {name: wanted_like(table[name]) for name in used if name in table}
        return self._typed(source, wanted)

    def _typed(self, source: Source, wanted: dict[Any, Wanted | None]) -> pl.DataFrame:
        if self.takes_strays:
            wanted = dict.fromkeys(source.cells.columns, Wanted(LENIENT)) | wanted
        if self.trusts_codes:
            each = {name: wanted.get(name, Wanted()) for name in source.cells.columns}
            wanted = {name: own and own._replace(is_trusted=True) for name, own in each.items()}
        told, table = len(source.remarks), typed(source, wanted, self.reading)
        for remark in source.remarks[told:]:
            self._messages.note(remark)
        return table
