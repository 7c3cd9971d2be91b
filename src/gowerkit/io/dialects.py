"""How lines of text divide into cells, and which way suits a file."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import polars as pl

from ..errors import GowerError, Option
from .cells import dates, numbers
from .heading import SAMPLE_RECORDS, Record, usual_width

SPACES, ALIGNED = " ", "  "  # any white space; or two spaces or more, as one may lie within a cell
LINE_BREAK = re.compile(r"\r\n|\r|\n")
_SINGLE = r"'(?:\\.|''|'(?=\w)|[^'\\])*+'"
QUOTED = rf'"(?:\\.|""|[^"\\])*+"|{_SINGLE}'

_USUAL = "\t;|,"  # on a tie the first wins, since commas also occur within cells
_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Dialect(NamedTuple):
    separator: str
    is_loose: bool = False  # either kind of quotation mark counts, and no cell spans lines

    def records(self, text: str, first_line: int = 1) -> Iterator[Record]:
        """The records that are not blank."""
        lines = _lines(text)
        if self.is_loose:
            for line, content in enumerate(lines, first_line):
                if any(cells := split_loosely(content.rstrip("\r\n"), self.separator)):
                    yield line, cells
            return
        csv.field_size_limit(2**31 - 1)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        line = first_line
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = first_line + reader.line_num


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def split_loosely(line: str, separator: str) -> list[str]:
    between, cell = _patterns(separator)
    line = line.strip(None if separator in (SPACES, ALIGNED) else " ")
    if '"' not in line and "'" not in line:
        return between.split(line)
    cells = []
    for quoted, bare, after in cell.findall(line):
        cells.append(unquoted(quoted) if quoted else bare)
        if not after:
            break
    return cells


@cache
def _patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What lies between cells, and a cell with what follows it."""
    wide = {SPACES: r"[ \t]+", ALIGNED: r"[ \t]{2,}|\t"}
    between = wide.get(separator) or rf"(?:(?<! ) *+)?{re.escape(separator)} *"
    return re.compile(between), re.compile(rf"(?:({QUOTED})|(.*?))({between}|$)")


def unquoted(cell: str) -> str:
    mark = cell[:1]
    if mark not in ("'", '"'):
        return cell
    if "\\" in (inner := cell[1:-1].replace(mark * 2, mark)):
        return re.sub(r"""\\([\\'"%ntr])""", lambda found: _ESCAPES.get(found[1], found[1]), inner)
    return inner


def find_dialect(text: str, given: str | None) -> tuple[Dialect, list[Record]]:
    """The likeliest dialect, and the first records under it."""
    start = _start(text)
    separator = _checked(given)
    if separator == SPACES:
        dialects = [Dialect(SPACES, True), Dialect(ALIGNED, True)]
    else:
        present = separator or [each for each in _USUAL if each in start] or ","
        dialects = [Dialect(each) for each in present]
        dialects += [Dialect(each, True) for each in present if _has_single_quotes(start, each)]
    samples = {each: _sample(each, start) for each in dialects}
    best = max(samples, key=lambda each: _merit(each, samples[each]))
    if given is not None:
        return best, samples[best]
    if not _starts_evenly(samples[best]):
        for spaced in Dialect(SPACES, True), Dialect(ALIGNED, True):
            sample = _sample(spaced, start)
            if _is_spaced(start, sample) and _merit(spaced, sample) > _merit(best, samples[best]):
                best, samples[spaced] = spaced, sample
    if _is_one_column(start, best):
        best = Dialect(";")
        return best, _sample(best, start)
    return best, samples[best]


def _start(text: str) -> str:
    """Enough lines to judge by, even if some are blank or lie within a cell."""
    end = 0
    for _ in range(10 * SAMPLE_RECORDS):
        if not (end := text.find("\n", end) + 1):
            return text
    return text[:end]


def _checked(given: str | None) -> str | None:
    separator = _NAMES.get(given or "", given)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise GowerError(
            Option("separator"),
            f" must be one plain character, 'tab' or 'space', not {separator!r}.",
        )
    return separator


def _sample(dialect: Dialect, start: str) -> list[Record]:
    return list(islice(dialect.records(start), SAMPLE_RECORDS))


def _has_single_quotes(start: str, separator: str) -> bool:
    edge = re.escape(separator)
    whole_cell = rf"(?<![^{edge}\r\n ]){_SINGLE} *(?![^{edge}\r\n])"
    return "'" in start and bool(re.search(whole_cell, start[:100_000]))


def _merit(dialect: Dialect, sample: list[Record]) -> tuple[bool, int, int]:
    """Even rows count, and more so without the marks that another dialect would have used."""
    width, count = usual_width(sample)
    rows = ("\0".join(["", *row, ""]) for _, row in sample if len(row) == width)
    if dialect.separator in (SPACES, ALIGNED):
        tidy = sum(not re.search(r'"|[,;|]\0', row) for row in rows)
    else:
        tidy = sum('"' not in row and not ("\0'" in row and "'\0" in row) for row in rows)
    tie = width if width > 1 else -_USUAL.find(dialect.separator)
    return width > 1, count + tidy, tie


def _starts_evenly(sample: list[Record]) -> bool:
    """Whether the first line divides as most do, so that an uneven one is a fault of its own."""
    return bool(sample) and len(sample[0][1]) == usual_width(sample)[0] > 1


def _is_spaced(start: str, sample: list[Record]) -> bool:
    """Spaces also lie between words, so they must divide nearly every line alike."""
    width, count = usual_width(sample)
    if width < 2:
        return False
    line, first = sample[0]
    if len(first) == 1 and sample[1][0] == line + 1 and not start.lstrip().startswith(('"', "#")):
        return False  # one column's name, above cells of several words
    titles = next(at for at, (_, cells) in enumerate(sample) if len(cells) == width)
    return count >= max(2, titles, 0.9 * (len(sample) - titles))


def _is_one_column(start: str, dialect: Dialect) -> bool:
    """Whether the commas or spaces lie within numbers or dates, under a single name."""
    name, *lines = [line.strip() for line in islice(_lines(start), 20) if line.strip()] or [""]
    has_comma = dialect.separator == ","
    if not lines or not (dialect.separator == SPACES or has_comma) or "," in name:
        return False
    cells = pl.Series(lines)
    readings = [*dates.readings(cells).values()]
    if has_comma and "," in start:
        readings += numbers.readings(cells).values()
    return dialect.separator in start and any(not each.has_nulls() for each in readings)
