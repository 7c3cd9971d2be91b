"""The processors and memory that this process may use."""

import contextlib
import math
import os
from functools import cache
from pathlib import Path

from ..errors import TooLargeError

_CONTAINER_LIMITS = Path("/sys/fs/cgroup")
_ALWAYS_FITS = 1 << 24  # bytes; asking the system would take longer than the work


def usable_cpus() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(allowed or 1, _cpu_quota()))


@cache
def _cpu_quota() -> float:
    with contextlib.suppress(OSError, ValueError):
        quota, period = (_CONTAINER_LIMITS / "cpu.max").read_text().split()
        return math.ceil(int(quota) / int(period))
    return math.inf


def free_memory() -> int:
    import psutil

    free: int = psutil.virtual_memory().available + psutil.swap_memory().free
    with contextlib.suppress(OSError, ValueError):
        limit = int((_CONTAINER_LIMITS / "memory.max").read_text())
        return min(free, limit - psutil.Process().memory_info().rss)
    return free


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
