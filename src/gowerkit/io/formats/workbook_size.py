"""What a workbook's cells would take in memory, from its XML."""

import io
import re
import zipfile

from ..file import File

_BYTES_A_CELL = 100
_REMEDY = "Delete stray or repeated cells, or save the sheet as CSV."
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>\s*<(?!/)')
_OPEN_PART = re.compile(
    rb"<(?:table:(table|table-row|(?:covered-)?table-cell)|text:(s))\b(?!-)([^<>]*)>"
)
_CLOSING = re.compile(rb"\s*(?:<text:p\s*/>\s*)?</")
_REPEATS = re.compile(rb"""(?:-repeated|text:c)\s*=\s*["']\+?(\d+)""")


def check_size(file: File) -> None:
    """One stray cell far from the table makes a small file a vast grid."""
    if not file.content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        file.require_room(4 * sum(part.file_size for part in archive.infolist()), _REMEDY)
        for part in archive.infolist():
            if part.filename == "content.xml":
                file.require_room(_open_document_size(archive.read(part)), _REMEDY)
                continue
            with archive.open(part) as xml:
                claimed = _grid_size(_LAST_CELL.findall(xml.read(2000)))
            # The claim may be missing, and includes cells that are only formatted.
            if part.file_size < 10**7 or not 0 < claimed <= 40 * part.file_size:
                filled = _grid_size(_FILLED_CELL.findall(archive.read(part)))
                file.require_room(filled or claimed, _REMEDY)


def _grid_size(cells: list[tuple[bytes, bytes]]) -> int:
    """The bytes of a grid from A1 that holds cells given by their letters and digits."""
    columns = {letters for letters, _ in cells}
    widths = (sum((c - 64) * 26**at for at, c in enumerate(each[::-1])) for each in columns)
    return max(widths, default=0) * max((int(row) for _, row in cells), default=0) * _BYTES_A_CELL


def _open_document_size(xml: bytes) -> int:
    """Rows, cells and spaces can each say how often they repeat. All sheets are read at once."""
    size = row = column = height = width = rows = copies = 0
    for found in _OPEN_PART.finditer(xml):
        part, repeats = found[1] or found[2], _REPEATS.search(found[3])
        count = int(repeats[1][:18]) if repeats else 1
        if part == b"table":
            size += height * width * _BYTES_A_CELL
            row = height = width = 0
        elif part == b"table-row":
            row, rows, column = row + count, count, 0
        elif part == b"s":
            size += count * copies
        else:
            column, copies = column + count, rows * count
            is_closed = found[3].endswith(b"/") or _CLOSING.match(xml, found.end())
            if b"value" in found[3] or not is_closed:
                height, width = row, max(width, column)
                if copies > 1:
                    size += copies * (xml.find(b"table-cell", found.end()) - found.end())
    return size + height * width * _BYTES_A_CELL
