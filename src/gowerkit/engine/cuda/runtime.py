"""Compiling for the GPU, launching kernels on it, and moving arrays to it."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from ..jit import name_cache_entry

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)

_MOST_BYTES = 4_000_000_000  # more would be no faster
# Numba warns of fewer blocks. The simulator runs each thread as one of Python's.
_THREADS, _FEWEST_BLOCKS, _MOST_BLOCKS = (2, 1, 2) if SIMULATED else (128, 128, 2**17)


def device_function(function: Callable[..., Any]) -> Any:
    return function if SIMULATED else cuda.jit(function, device=True)


def gpu_kernel(function: Callable[..., None]) -> Callable[..., None]:
    """A call `(items, *arguments)` on enough threads for that many items, or for a share each."""
    name_cache_entry(function)
    compiled = cuda.jit(function)
    if not SIMULATED:
        with contextlib.suppress(RuntimeError):  # raised when no folder is writable
            compiled.enable_caching()

    def launch(items: int, *arguments: Any) -> None:
        blocks = min(max(-(-items // _THREADS), _FEWEST_BLOCKS), _MOST_BLOCKS)
        compiled[blocks, _THREADS](*arguments)

    return launch


def upload(value: Any) -> Any:
    """An array, or a named tuple that holds some, with its arrays on the GPU."""
    if isinstance(value, tuple):
        return type(value)(*map(upload, value))
    if not isinstance(value, np.ndarray):
        return value
    return cuda.to_device(value.view(np.recarray) if SIMULATED and value.dtype.names else value)


def room() -> int:
    """The bytes that each of a job's few large arrays may take."""
    return int(min(_MOST_BYTES, cuda.current_context().get_memory_info().free / 8))
