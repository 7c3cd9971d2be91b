"""An input before its format is known: a file, a folder or standard input."""

import gzip
import io
import re
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import GowerError, Option
from .limits import require_room

_COPIES = 6  # of a text file in memory at once: bytes, text, cells and typed columns
_START = 1_000_000  # characters
_CHUNK = 1 << 24
_FEWER = "Keep fewer columns or rows, or read it with another library and pass the frame."
_ENCODING = Option("encoding", python="encoding=")
_UNNAMED = "utf-8", "windows-1252"  # with UTF-16 and UTF-32, which have a mark
# What other encodings look like in Windows-1252, and no Western text does: UTF-8's pairs, a row
# of different accents and signs, or a sign inside a word.
_GARBLED = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|\xe2\x80|(?:([\x80-\x9f\xa1-\xff])(?!\1)){4}|[\x83\x88\x98]"
    rb"|[\xa3\xa5\xb3\xb9\xbe](?<=[a-z].)[a-z]"
)


class File:
    def __init__(self, path: str, encoding: str | None = None, keeps_spelling: bool = True) -> None:
        """Unless it `keeps_spelling`, a reader may parse plain numbers at once, which is faster."""
        self.path, self._encoding, self.keeps_spelling = path, encoding, keeps_spelling
        self.name = "standard input" if path == "-" else path
        self.is_folder = Path(path).is_dir()
        self.stored = 0  # bytes, as far as they are known

    @cached_property
    def content(self) -> bytes:
        """The bytes, unpacked if they are gzipped. A folder has none."""
        if self.is_folder:
            return b""
        if self.path == "-":
            content = self._read_all(sys.stdin.buffer)
        else:
            self.stored = Path(self.path).stat().st_size
            self.require_room(_COPIES * self.stored)
            content = Path(self.path).read_bytes()
        self.stored = len(content)
        if content.startswith(b"\x1f\x8b"):
            return self._read_all(gzip.GzipFile(fileobj=io.BytesIO(content)))
        return content

    @cached_property
    def text(self) -> str:
        """The content decoded, or a zero character if it is not text."""
        return self._as_named(self._encoding) if self._encoding else self._as_usual()

    @cached_property
    def start(self) -> str:
        """The beginning of the text, which is all that most files need as a Python string."""
        return self.content[:_START].decode() if self._is_ascii else self.text[:_START]

    @cached_property
    def utf8(self) -> bytes:
        return self.content if self._is_ascii else self.text.encode()

    @cached_property
    def _is_ascii(self) -> bool:
        return not self._encoding and self.content.isascii()

    def _as_named(self, encoding: str) -> str:
        option = Option("encoding", encoding)
        try:
            return self.content.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise GowerError(option, " is not the name of an encoding.") from None
        except UnicodeError as error:
            raise GowerError(
                f"{self._locate(getattr(error, 'start', 0))} cannot be read with ",
                option,
                ". Mend the line, or name the right encoding.",
            ) from None

    def _as_usual(self) -> str:
        from bs4.dammit import UnicodeDammit

        if not self.content:
            return ""
        decoded = UnicodeDammit(self.content, user_encodings=_UNNAMED)
        text, encoding = decoded.unicode_markup, decoded.original_encoding
        marked = decoded.detector.sniffed_encoding
        if text is None or (not marked and b"\0" in self.content):
            return "\0"
        is_usual = encoding in (*_UNNAMED, marked)
        garbled = _GARBLED.search(self.content) if encoding == _UNNAMED[1] else None
        if garbled or not is_usual or decoded.contains_replacement_characters:
            raise GowerError(
                f"{self._locate(garbled.start()) if garbled else self.name} would be garbled as "
                "UTF-8 and as Windows-1252. Name the file's encoding with ",
                _ENCODING,
                ", such as shift_jis or cp1251; if it is UTF-8, naming that finds the damage.",
            )
        return text

    def line_at(self, position: int) -> int:
        return self.content.count(b"\n", 0, position) + 1

    def _locate(self, position: int) -> str:
        return f"{self.name}, line {self.line_at(position)}"

    @cached_property
    def is_text(self) -> bool:
        return b"\0" not in self.utf8

    def has_ending(self, *endings: str) -> bool:
        return self.name.lower().removesuffix(".gz").endswith(endings)

    def require_room(self, size: int, remedy: str = _FEWER) -> None:
        """For that many bytes of memory."""
        require_room(self.name, size, self.stored or size, remedy)

    def _read_all(self, stream: Any) -> bytes:
        """The content of a stream whose size is not known beforehand."""
        chunks = []
        while chunk := stream.read(_CHUNK):
            chunks.append(chunk)
            self.require_room(_COPIES * sum(map(len, chunks)))
        return b"".join(chunks)
