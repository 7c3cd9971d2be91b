"""The files that a run reads, under the command's reading options."""

from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any

import polars as pl

from .. import Kind
from ..io.cells.declared import wanted_by, wanted_like
from ..io.cells.inference import typed
from ..io.options import ReadOptions
from ..io.reading import read_source
from ..io.source import Source
from .messages import Messages


class Inputs:
    def __init__(self, options: Namespace, messages: Messages) -> None:
        self._options, self._messages = options, messages
        given = {field.name: getattr(options, field.name) for field in fields(ReadOptions)}
        self._reading = ReadOptions(**given)

    @cached_property
    def source(self) -> Source:
        """The cells of FILE."""
        source = self.open(self._options.file, title="")
        if self._options.id:
            source.require([self._options.id])
        source.require(self._reading.keep_na)
        return source

    def open(self, path: str, title: str) -> Source:
        """`title` is what the library will call the table in its errors."""
        source = read_source(path, self._reading)
        self._messages.locators[title] = source.locate
        for remark in source.remarks:
            self._messages.note(remark)
        if source.index and source.is_text:
            self._messages.note(f"{source.name}: left out the unnamed first column as row names.")
        return source

    def typed(self, kinds: Mapping[Any, Kind | None], also: Collection[str]) -> pl.DataFrame:
        """FILE's table. A column of kind None stays as it is, unless it is in `also`."""
        wanted: dict[Any, str | None] = {
            source: wanted_by(kind)
            for name, kind in kinds.items()
            for source in (kind.sources(name) if kind else (name,))
        }
        wanted |= {name: wanted.get(name) or "" for name in also}
        return typed(self.source, wanted, self._reading)

    def typed_like(
        self, source: Source, table: pl.DataFrame, used: Collection[Any]
    ) -> pl.DataFrame:
        """Another file's table, with the `used` columns read as those of `table` were."""
        wanted = {
            name: wanted_like(table[name]) if name in used and name in table else None
            for name in source.cells.columns
        }
        return typed(source, wanted, self._reading)
