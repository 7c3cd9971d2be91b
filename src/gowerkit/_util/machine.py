"""The processors and memory that this process may use."""

import contextlib
import os

from ..errors import TooLargeError
from .quotas import cpu_quota, memory_allowed

_ALWAYS_FITS = 1 << 24  # bytes; asking the system would take longer than the work


def usable_cpus() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(allowed or 1, cpu_quota()))


def free_memory() -> int:
    import psutil

    free = psutil.virtual_memory().available
    with contextlib.suppress(RuntimeError, OSError):  # as on Windows without performance counters
        free += psutil.swap_memory().free
    return int(min(free, memory_allowed(psutil.Process())))


def require_memory(size: int, what: str, remedy: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise TooLargeError(
            f"{what} needs {size_text(size)} of memory and {size_text(free)} is free. {remedy}"
        )


def size_text(size: float) -> str:
    for unit in "bytes", "kB", "MB", "GB":
        if size < 1000:
            return f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"
