"""One module a file format. Each has a `FORMAT`, which is listed here."""

from . import delimited, json_lines, npy, parquet, workbook

# A file is read by the first that recognises it. Any text passes for CSV, so that comes last.
FORMATS = (parquet.FORMAT, workbook.FORMAT, npy.FORMAT, json_lines.FORMAT, delimited.FORMAT)
