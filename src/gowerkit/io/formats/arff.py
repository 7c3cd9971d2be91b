"""ARFF, the format of Weka and OpenML, which declares each column's type."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from ..._util.result_table import counted
from ...errors import GowerError
from ...table.values import TEXT
from ..cells.inference import MEASURED, Wanted, typed
from ..cells.numbers import as_codes
from ..dialects import LINE_BREAK, QUOTED, split_loosely, unquoted
from ..file import File
from ..heading import told_apart
from ..limits import BYTES_A_CELL, check_columns
from ..options import EVERY_COLUMN, ReadOptions
from ..source import Categories, Source
from .format import Format, Reader

_START = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+))", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=\S)%)*+")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({QUOTED}|[^,}}]+)")
_TYPES = dict.fromkeys(("numeric", "real", "integer", "date"), MEASURED) | {"string": TEXT}


class _Attribute(NamedTuple):
    name: str
    wanted: Wanted  # with labels if it is nominal


def _read(file: File, options: ReadOptions) -> Source:
    lines, attributes = _lines(file.text), []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            attributes.append(_attribute(f"{file.name}, line {number}", line))
    numbered = list(lines)
    check_columns(file.name, len(attributes))
    file.require_room(len(numbered) * len(attributes) * BYTES_A_CELL)  # sparse rows are filled in
    rows = {
        number: _row(f"{file.name}, line {number}", line, attributes) for number, line in numbered
    }
    names = told_apart([each.name for each in attributes])
    cells = pl.DataFrame(list(rows.values()), dict.fromkeys(names, pl.String), orient="row")
    source = Source(file.name, cells.select(pl.all().replace("?", None)), True, ",")
    source.line_of = list(rows).__getitem__
    # Only ? is a gap here, and labels are as they were declared.
    strictly = ReadOptions(
        na=options.na, dates=options.dates, keep_na=[EVERY_COLUMN], keep_case=[EVERY_COLUMN]
    )
    wanted = {name: each.wanted for name, each in zip(names, attributes, strict=True)}
    source.cells, source.is_text = typed(source, wanted, strictly), False
    for name in (name for name in names if wanted[name].labels):
        column = source.cells[name]
        if (codes := as_codes(column)).dtype.is_integer():
            source.categories[name] = Categories({})
        source.cells = source.cells.with_columns(
            codes if name in source.categories else column.cast(pl.Categorical)
        )
    return source


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(LINE_BREAK.split(text), 1):
        if "%" in line and (found := _BEFORE_COMMENT.match(line)):
            line = found[0]
        if line := line.strip():
            yield number, line


def _attribute(place: str, line: str) -> _Attribute:
    found = _ATTRIBUTE.match(line)
    if found and found[2] is not None:
        return _Attribute(unquoted(found[1]), Wanted(TEXT, split_loosely(found[2], ",")))
    if found and found[3].lower() in _TYPES:
        return _Attribute(unquoted(found[1]), Wanted(_TYPES[found[3].lower()]))
    raise GowerError(
        f"{place} declares no numeric, nominal, string or date attribute. Mend it, or save the "
        "table as CSV."
    )


def _row(place: str, line: str, attributes: list[_Attribute]) -> list[str]:
    if line.startswith("{"):  # sparse: cells that it leaves out are 0, or the first label
        given = {int(at): unquoted(cell.strip()) for at, cell in _SPARSE_CELL.findall(line)}
        cells = [given.pop(at, next(iter(a.wanted.labels), "0")) for at, a in enumerate(attributes)]
        cells += given.values()
    else:
        cells = split_loosely(line.removesuffix(","), "," if "," in line else " ")
    if len(cells) != len(attributes):
        raise GowerError(
            f"{place} has {counted(len(cells), 'cell')}, but the file declares "
            f"{counted(len(attributes), 'attribute')}. Mend the line."
        )
    return cells


FORMAT = Format("ARFF", Reader(lambda file: bool(_START.match(file.start)), _read))
