"""From a path to a table, whatever its format."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import polars as pl

from .._util.atomic_files import PathLike
from ..errors import GowerError, Option, Place, warn
from ..table.values import TEXT
from .cells.inference import Wanted, typed
from .cells.meanings import as_meant
from .file import File
from .formats import FORMATS
from .formats.format import Reader
from .heading import told_apart
from .options import EVERY_COLUMN, DateOrder, DecimalMark, ReadOptions
from .source import UNNAMED_INDEXES, Source

# What the formats' libraries raise on bytes that make no sense. Anything else is our own fault.
_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    UnicodeError,
    json.JSONDecodeError,
)

Values = str | float | Iterable[str | float]


def read(
    path: PathLike,
    sheet: str | int | None = None,
    na: Values | Mapping[str, Values] | None = None,
    *,
    separator: str | None = None,
    header: int | None = None,
    header_rows: int | None = None,
    footer: int | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    keep_na: bool | str | Iterable[str] | None = None,
    keep_case: bool | str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    row_names: str | Literal[False] | None = None,
    row_weights: str | None = None,
    literal: bool = False,
) -> pl.DataFrame:
    """Read a table from a file, as the command does.

    The format, separator, header and each column's type are found from the content. The options
    are for what a file leaves ambiguous, and an error names the one that settles it.

    Parameters
    ----------
    path : str or path
        Delimited text, Parquet, an Excel or OpenDocument workbook, JSON, ARFF, or an SPSS, Stata
        or SAS file, any of them gzipped; or a folder of Parquet files. "-" is standard input.
    sheet : str or int, optional
        A sheet's name, or its number from 1. By default, the first visible one that is not empty.
    na : str, number, list of them, or dict, optional
        Further values that mean a gap, beyond empty, NA, null, ? and the like. Numbers match by
        value, in any format. A dict gives them column by column.
    separator : str, optional
        The character between cells, or "tab" or "space".
    header : int, optional
        The line of column names, from 1. With 0 there is none, and the columns are named
        "column 1", "column 2" and so on.
    header_rows : int, optional
        The number of rows that the header takes, as in a survey's export. The first has the names.
    footer : int, optional
        The number of rows to leave out at the end.
    encoding : str, optional
        The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    decimal : {"point", "comma"}, optional
        The decimal mark.
    dates : {"dmy", "mdy"}, optional
        Whether the day or the month comes first.
    keep_na : bool, str or list of str, optional
        Columns in which NA and the like are labels, and 999 and the like numbers. True is all.
    keep_case : bool, str or list of str, optional
        Columns in which labels are compared exactly as they are spelt. True is all.
    text : str or list of str, optional
        Columns to return as text, even if they look like numbers, dates or booleans.
    row_names : str or False, optional
        A name under which to keep the row names or index that R and pandas write. By default
        they are left out, so that they are not compared; False does so without a warning.
    row_weights : str, optional
        A name under which to keep the weights of an ARFF file's rows, for a job's `row_weights`.
    literal : bool
        Leave tick boxes, ordered answers, postcodes and dates such as 20181231 as text and numbers.
        By default, those of a text file or a sheet get the types that say what they mean.

    Returns
    -------
    polars.DataFrame
        The typed columns, with null for a gap.

    Raises
    ------
    GowerError
        If the file is damaged or ambiguous. The message gives the line and the column.

    Warns
    -----
    GowerWarning
        If it passed over titles, other sheets or row names. Giving `header`, `sheet` or
        `row_names` confirms the choice.

    Examples
    --------
    >>> import gowerkit as gk
    >>> table = gk.read("examples/penguins.csv", text="year")
    >>> table.shape
    (344, 8)
    >>> table.select("species", "bill_length_mm", "year").row(0)
    ('Adelie', 39.1, '2007')
    """
    options = ReadOptions(
        sheet=sheet,
        na=_gaps(na),
        separator=separator,
        header=header,
        header_rows=header_rows,
        footer=footer,
        encoding=encoding,
        decimal=decimal,
        dates=dates,
        keep_na=_columns(keep_na),
        keep_case=_columns(keep_case),
        row_weights=row_weights,
    )
    as_text = _texts(text)
    source = read_source(os.fspath(path), options, keeps_spelling=bool(as_text))
    _settle_row_names(source, row_names)
    source.require([row_weights] if row_weights else [])
    source.require([*options.columns_named(source.cells.columns), *as_text])
    table = typed(source, dict.fromkeys(as_text, Wanted(TEXT)), options)
    for remark in source.remarks:
        warn(*remark.parts)
    if source.is_text and not literal:
        names = [name for name in table.columns if name not in as_text]
        table = as_meant(table, names, Option("literal", True))
    return table.with_columns(_as_text(table[name]) for name in set(as_text)) if as_text else table


def _texts(given: Any) -> list[str]:
    if given is None:
        return []
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [str(given)] if is_one else [str(each) for each in given]


def _gaps(given: Any) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{name}={text}" for name, values in given.items() for text in _texts(values)]
    return _texts(given)


def _columns(given: Any) -> list[str]:
    return [EVERY_COLUMN] * given if isinstance(given, bool) else _texts(given)


def _settle_row_names(source: Source, name: str | Literal[False] | None) -> None:
    if name is not None and name is not False and not isinstance(name, str):
        raise GowerError(Option("row_names"), f" must be a name or False, not {name!r}.")
    if not source.index:
        return
    first = source.index[0]
    if name:
        if name != first and name in source.cells:
            raise GowerError(
                f"{source.name} already has a column {name!r}. Choose another with ",
                Option("row_names", python="row_names="),
                ".",
            )
        source.cells = source.cells.rename({first: name})
        return
    source.cells = source.cells.drop(source.index)
    if name is None and first not in UNNAMED_INDEXES:
        source.remark(source.left_out_index, "; ", Option("row_names", "row"), " keeps it")


def _as_text(column: pl.Series) -> pl.Series:
    """For a column to which its format gave another type."""
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise GowerError(
            Place(column.name), f" holds {column.dtype} values, which cannot be text."
        ) from None


def read_source(path: str, options: ReadOptions, keeps_spelling: bool = True) -> Source:
    """The cells of a file, before their types are found."""
    file = File(path, options.encoding, keeps_spelling)
    try:
        source = _reader_for(file).read(file, options)
    except GowerError:
        raise
    except _DAMAGE as error:
        problem = str(error).strip().partition("\n")[0] or "its parts disagree."
        raise GowerError(f"{file.name} is damaged: {problem}") from error
    if source.cells.is_empty():
        raise GowerError(f"{file.name} has no rows of data.")
    if "" in (names := source.cells.columns):  # as JSON can have, and Polars would lose
        source.cells.columns = told_apart([n or f"column {at}" for at, n in enumerate(names, 1)])
    for column in source.cells.columns:
        if re.fullmatch(r"\*|\^.*\$", column):  # Polars would take it for a pattern
            raise GowerError(f"{file.name}: a column cannot be named {column!r}. Rename it.")
    # Polars and Spark take a saved index for a column, and carry it into any format.
    source.index += tuple(n for n in UNNAMED_INDEXES if n in names and n not in source.index)
    return source


def _reader_for(file: File) -> Reader:
    for each in FORMATS:
        if each.reader and each.reader.recognises(file):
            return each.reader
    *names, last = sorted(each.name for each in FORMATS if each.reader and each.name)
    zero = file.content.find(b"\0")
    cause = f" It has a zero byte on line {file.line_at(zero)}, which text has not." * (zero >= 0)
    raise GowerError(
        f"{file.name} is not {', '.join(names)} or {last}.{cause} Save it as one of these, or "
        "give its ",
        Option("encoding", python="encoding="),
        ".",
    )
