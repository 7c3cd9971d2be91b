"""Work on long arrays, a chunk of rows at a time."""

from collections.abc import Callable
from typing import TypeVar

from ..engine.scheduler import Scheduler, spans

Result = TypeVar("Result")

# Fixed, so that sums of chunks do not depend on the threads. The sizes are rules of thumb.
_ROWS_A_CHUNK = 8192
_LEAST_THREADED = 4 * _ROWS_A_CHUNK


def in_chunks(work: Callable[[slice], Result], rows: int, scheduler: Scheduler) -> list[Result]:
    """Each chunk's result, in order. A chunk stays in the cache from one step to the next."""
    chunks = [slice(*span) for span in spans(rows, _ROWS_A_CHUNK)]
    if rows < _LEAST_THREADED:
        return list(map(work, chunks))
    return scheduler.quiet().map(work, chunks)
