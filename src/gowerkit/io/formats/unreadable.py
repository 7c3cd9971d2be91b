"""Formats that are not read, known by their first bytes so that an error can name them."""

import re
from typing import NoReturn

from ...errors import GowerError
from ..file import File
from ..options import ReadOptions
from .format import Format, Reader

_EXPORT = "Save the table as CSV or Parquet."
_UNPACK = "Unpack it first; only gzip is read as it is."
_KNOWN = (
    (rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]", "an R data file", "Save it from R with write.csv."),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb".{8}DUCK[^\t-~]", "a DuckDB database", _EXPORT),
    (rb"\0\x01\0\0Standard (?:Jet|ACE)", "an Access database", _EXPORT),
    (rb"\x89HDF|CDF[\x01\x02]", "an HDF5 or NetCDF file", _EXPORT),
    (rb"ARROW1\0|FEA1\0", "an Arrow or Feather file", _EXPORT),
    (rb"Obj\x01", "an Avro file", _EXPORT),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x80[\x02-\x05][\x95c}\]\(]", "a Python pickle", _EXPORT),
    (rb"[\x03\x83\x8b].[\x01-\x0c][\x01-\x1f].{3}\0", "a dBase table", _EXPORT),
    (rb"%PDF-", "a PDF document", _EXPORT),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", _EXPORT),
    (rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)[\s>]", "a web page", _EXPORT),
    (rb"(?:\xef\xbb\xbf)?\s*<\?xml", "an XML document", _EXPORT),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the file with 'git lfs pull'."),
    (rb"BZh\d1AY&SY", "a bzip2 archive", _UNPACK),
    (rb"\xfd7zXZ", "an xz archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", _UNPACK),
)
_IN_A_WORKBOOK = b"xl/", b"opendocument.spreadsheet"


def _problem(file: File) -> str | None:
    content = file.content
    for signature, what, remedy in _KNOWN:
        if re.match(signature, content[:300], re.DOTALL):
            return f"{what}, which gowerkit does not read. {remedy}"
    is_zip = content.startswith(b"PK\x03\x04") and not file.has_ending(".xlsx", ".ods")
    if not is_zip or any(part in content for part in _IN_A_WORKBOOK):
        return None
    if b"word/document.xml" in content:
        return f"a Word document, not a table. {_EXPORT}"
    return f"a ZIP archive, not a workbook. {_UNPACK}"


def _refuse(file: File, options: ReadOptions) -> NoReturn:
    raise GowerError(f"{file.name} is {_problem(file)}")


FORMAT = Format("", Reader(lambda file: _problem(file) is not None, _refuse))
