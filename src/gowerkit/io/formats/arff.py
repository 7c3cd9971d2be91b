"""ARFF, the format of Weka and OpenML, which declares each column's type."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from ..._util.result_table import counted
from ...errors import GowerError, Option
from ...table.values import TEXT
from ..cells.dates import last_year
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
_ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+)(.*))", re.I)
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=\S)%)*+")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({QUOTED}|[^,}}]+)")
_WEIGHT = re.compile(r"(?<![,\s])[,\s]+\{\s*([\d.eE+-]+)\s*\}$")
_BARE_MARK = re.compile(rf"({QUOTED})|(?<![^\s,])\?(?![^\s,}}])")  # quoted, ? is a label
_GAP = "\0"
# A date's layout is one of Java's SimpleDateFormat. The longest run of a letter comes first.
_JAVA = {
    **{"yyyy": "%Y", "yy": "%y", "y": "%Y", "MMM": "%B", "M": "%m", "d": "%d", "D": "%j"},
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%3f", "a": "%p", "E": "%A"},
    **{"Z": "%#z", "X": "%#z"},
}
_TYPES = dict.fromkeys(("numeric", "real", "integer", "date"), MEASURED) | {"string": TEXT}


class _Attribute(NamedTuple):
    name: str
    wanted: Wanted  # with labels if it is nominal
    layout: str = ""  # of a date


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
    source = Source(file.name, cells.select(pl.all().replace(_GAP, None)), True, ",")
    source.line_of = list(rows).__getitem__
    weights = [_WEIGHT.search(line) if line.endswith("}") else None for _, line in numbered]
    if any(weights) and options.row_weights and options.row_weights not in names:
        column = pl.Series(options.row_weights, [found[1] if found else "1" for found in weights])
        source.cells = source.cells.with_columns(column)
        names, attributes = [*names, column.name], [*attributes, _Attribute("", Wanted(MEASURED))]
    elif any(weights):
        remedy = Option("row_weights", "weight")
        source.remark("left out the rows' weights; ", remedy, " keeps them, as a new column")
    for name, attribute in zip(names, attributes, strict=True):
        if attribute.layout:
            source.cells = source.cells.with_columns(_dates(source, name, attribute.layout))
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
        layout = unquoted(found[4].strip()) if found[3].lower() == "date" else ""
        return _Attribute(unquoted(found[1]), Wanted(_TYPES[found[3].lower()]), layout)
    raise GowerError(
        f"{place} declares no numeric, nominal, string or date attribute. Mend it, or save the "
        "table as CSV."
    )


def _dates(source: Source, name: str, layout: str) -> pl.Series:
    def translated(found: re.Match[str]) -> str:
        return found[1] or next((code for run, code in _JAVA.items() if run in found[0]), found[0])

    text, codes = source.cells[name], re.sub(r"'([^']+)'|([A-Za-z])\2*", translated, layout)
    # Polars needs a whole date, and minutes beside an hour. Java starts from 1970-01-01 00:00.
    lacking = {"%Y": "Yy", "%m": "mBj", "%d": "dj", "%H": "HI", "%M": "M"}
    for (code, letters), first in zip(lacking.items(), ("1970", "1", "1", "0", "0"), strict=True):
        if not re.search(f"%[{letters}]", codes):
            text, codes = f"{first}|" + text, f"{code}|{codes}"
    parsed = text.str.to_datetime(codes, time_unit="us", strict=False).alias(name)
    if len(wrong := (parsed.is_null() & text.is_not_null()).arg_true()):
        cell = source.cells[name][wrong[0]]
        raise GowerError(source.place(name, wrong[0]), f": {cell!r} is not {layout!r}. Mend it.")
    if "%y" not in codes:
        return parsed
    return parsed.zip_with(parsed.dt.year() <= last_year(name), parsed.dt.offset_by("-100y"))


def _row(place: str, line: str, attributes: list[_Attribute]) -> list[str]:
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    line = _BARE_MARK.sub(lambda found: found[1] or _GAP, line) if "?" in line else line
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
