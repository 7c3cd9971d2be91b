"""How kernels are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts (_nrt), which cost more than a tile.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """Compile a helper that is merged into the kernels that call it."""
    merged = numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, merged)


def helper(function: Function) -> Function:
    """Compile a larger helper, which stays a function of its own."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def kernel(function: Function) -> Function:
    """Compile an entry point on first use, releasing the GIL, and cache it on disk if possible."""
    # Numba only notices edits to the kernel's own file. Naming the cache entry after every
    # file it can call into keeps an upgrade from loading stale code.
    folders = {Path(__file__).parent, Path(function.__code__.co_filename).parent}
    function.__qualname__ += "_" + "".join(_digest(folder) for folder in sorted(folders))
    dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
    with contextlib.suppress(RuntimeError):  # raised when no folder is writable
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def bound_to(entry: Callable[..., Any], *example: Any) -> Callable[..., Any]:
    """The kernel for arguments of exactly these types, without the time of checking them."""
    return entry.compile(tuple(map(numba.typeof, example)))  # type: ignore[attr-defined, no-any-return]


def on_first_compile(call: Callable[[], object]) -> None:
    """Make the call when a kernel is first found missing from the cache."""
    pending = [call]

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:10]
