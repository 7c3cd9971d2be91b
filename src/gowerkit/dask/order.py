"""Makes sure that a frame's rows come in the same order each time it is computed.

Results go by position, and Dask does not promise that order after it has shuffled rows.
"""

import hashlib
from typing import Any

from ..errors import GowerError

# These hand on rows as they happen to arrive, unlike Dask's shuffle by tasks.
_UNORDERED = "DiskShuffle", "P2PShuffle", "HashJoinP2P"
_SAMPLED_ROWS = 200
_REMEDY = (
    "so results could not be told to their rows. Fix the order first with table = "
    "table.persist(), or write the table to Parquet and read that."
)


def refuse_shuffled(table: Any) -> None:
    if any(type(step).__name__ in _UNORDERED for step in table.expr.optimize(fuse=False).walk()):
        raise GowerError(
            "The table comes from a merge, shuffle, sort or set_index. Dask can order its rows "
            f"differently each time, {_REMEDY}"
        )


def fingerprint(frame: Any) -> tuple[int, bytes]:
    """The partition's length, and a hash of evenly spread rows."""
    sample = frame.iloc[:: len(frame) // _SAMPLED_ROWS + 1].to_numpy(object).ravel()
    cells = [sorted(map(str, c)) if isinstance(c, set | frozenset) else str(c) for c in sample]
    return len(frame), hashlib.sha256(repr(cells).encode()).digest()


def unchanged(frame: Any, expected: tuple[int, bytes], title: str) -> Any:
    if fingerprint(frame) != expected:
        raise GowerError(f"The rows of {title} changed when it was computed again, {_REMEDY}")
    return frame
