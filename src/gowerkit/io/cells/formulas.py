"""The apostrophe that keeps a spreadsheet from running text as a formula."""

import polars as pl
import polars.selectors as cs

_START = r"(?:\s*[=+\-@]|[\t\r])"
# A signed amount without letters, or a lone sign, can call nothing.
_HARMLESS = (
    r"^ *(?:[-+][ $€£¥₹]*(?:\d[\d.,'\u2019\p{Zs}]*|[.,]\d+)(?:[eE][-+]?\d+)? ?[%$€£¥₹]?|[-+]|-+) *$"
)


def escaped(frame: pl.DataFrame) -> pl.DataFrame:
    suspects = frame.select(cs.string().str.contains(f"^{_START}"))
    for name in suspects.columns:
        rows = suspects[name].arg_true()
        rows = rows.filter(~frame[name][rows].str.contains(_HARMLESS))
        if len(rows):
            frame = frame.with_columns(frame[name].clone().scatter(rows, "'" + frame[name][rows]))
    return frame


def unescaped(frame: pl.DataFrame) -> pl.DataFrame:
    marked = [c.name for c in frame if c.dtype == pl.String and c.str.starts_with("'").any()]
    return frame.with_columns(pl.col(marked).str.replace(f"^'({_START})", "$1"))
