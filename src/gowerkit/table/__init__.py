"""Table input: any frame, array or list of records as named columns."""

from .column import Column, Labels, Lists, Numbers
from .table import Name, Table, read_record, read_rows, read_table

__all__ = [
    "Column",
    "Labels",
    "Lists",
    "Name",
    "Numbers",
    "Table",
    "read_record",
    "read_rows",
    "read_table",
]
