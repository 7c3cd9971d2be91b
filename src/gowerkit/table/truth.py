"""Text that spells true or false."""

from dataclasses import replace

import numpy as np

from .column import Labels

WORDS = {"true": True, "false": False, "yes": True, "no": False}
INITIALS = {"t": True, "f": False, "y": True, "n": False}


def as_booleans(column: Labels) -> Labels:
    """The column as true and false if all its labels spell those, and else as it is."""
    meanings = WORDS | INITIALS
    words = [label.strip().lower() if isinstance(label, str) else None for label in column.values]
    if not all(word in meanings for word in words):
        return column
    codes = np.array([*(meanings[str(word)] for word in words), -1], np.int8)
    return replace(column, codes=codes[column.codes], values=[False, True])
