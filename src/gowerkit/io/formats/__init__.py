"""One module a file format. Each has a `FORMAT`, which is listed here."""

from . import arff, delimited, json_lines, npy, parquet, statistical, unreadable, workbook

# A file is read by the first that recognises it. Any text passes for CSV, so that comes last.
FORMATS = (
    npy.FORMAT,
    *statistical.FORMATS,
    unreadable.FORMAT,
    parquet.FORMAT,
    workbook.FORMAT,
    arff.FORMAT,
    json_lines.FORMAT,
    delimited.FORMAT,
)
