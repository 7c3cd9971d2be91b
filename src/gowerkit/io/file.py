"""An input before its format is known: a file, a folder or standard input."""

import codecs
import gzip
import io
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from .._util.machine import require_memory
from ..errors import GowerError, Option

_COPIES = 6  # of a text file in memory at once: bytes, text, cells and typed columns
_CHUNK = 1 << 26


class File:
    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.path, self._encoding = path, encoding
        self.name = "standard input" if path == "-" else path
        self.is_folder = Path(path).is_dir()

    @cached_property
    def content(self) -> bytes:
        """The bytes, unpacked if they are gzipped. A folder has none."""
        if self.is_folder:
            return b""
        if self.path == "-":
            content = self._read_all(sys.stdin.buffer)
        else:
            self.require_room(Path(self.path).stat().st_size)
            content = Path(self.path).read_bytes()
        if content.startswith(b"\x1f\x8b"):
            return self._read_all(gzip.GzipFile(fileobj=io.BytesIO(content)))
        return content

    @cached_property
    def text(self) -> str:
        """The content decoded, or a zero character if it cannot be."""
        from bs4.dammit import UnicodeDammit

        try:
            known = [codecs.lookup(self._encoding).name] if self._encoding else []
        except LookupError:
            raise GowerError(
                Option("encoding", self._encoding), " is not the name of an encoding."
            ) from None
        usual = ["utf-8", "windows-1252"]
        text = UnicodeDammit(self.content, known, user_encodings=usual).unicode_markup
        return "\0" if text is None else text

    @property
    def is_text(self) -> bool:
        return "\0" not in self.text

    def has_ending(self, *endings: str) -> bool:
        return self.name.lower().removesuffix(".gz").endswith(endings)

    def require_room(self, size: int) -> None:
        remedy = "Keep fewer columns or rows, or use a machine with more memory."
        require_memory(_COPIES * size, f"Reading {self.name}", remedy)

    def _read_all(self, stream: Any) -> bytes:
        """The content of a stream whose size is not known beforehand."""
        chunks = []
        while chunk := stream.read(_CHUNK):
            chunks.append(chunk)
            self.require_room(sum(map(len, chunks)))
        return b"".join(chunks)
