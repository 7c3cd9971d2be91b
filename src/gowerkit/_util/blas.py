"""Keeps BLAS to one thread while our own run, since its idle threads spin."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_users = 0
_limits: dict[bool, Any] = {}


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so it ends with the last of the calls that need it."""
    global _users
    with _lock:
        with_scipy = "scipy.linalg" in sys.modules  # which brings a BLAS of its own
        if with_scipy not in _limits:
            _limits[with_scipy] = _controller(with_scipy).limit(limits=1, user_api="blas")
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            while _limits and not _users:
                _limits.popitem()[1].restore_original_limits()


@cache
def _controller(with_scipy: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
