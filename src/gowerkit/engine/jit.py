"""How kernels are compiled and cached.

`compiler.py` and `cache.py` rely on private parts of Numba. With a release that lacks those, we
use Numba's own compiler and cache, which give the same results in more time.
"""

import contextlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, event
from numba.extending import intrinsic

from ..errors import GowerError
from .sources import source_digest

try:
    from .compiler import HELPER_OPTIONS, KERNEL_OPTIONS
except (ImportError, AttributeError):
    HELPER_OPTIONS, KERNEL_OPTIONS = {}, {}
try:
    from .cache import failures, use_kernel_cache
except (ImportError, AttributeError):
    failures = []

    def use_kernel_cache(dispatcher: Any) -> None:
        dispatcher.enable_caching()


Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []  # of the modules imported so far


def inline(function: Function) -> Function:
    """Compile a helper that is merged into the kernels that call it."""
    merged = numba.njit(function, error_model="numpy", forceinline=True, **HELPER_OPTIONS)
    return cast(Function, merged)


def helper(function: Function) -> Function:
    """Compile a larger helper, which stays a function of its own."""
    return cast(Function, numba.njit(function, error_model="numpy", **HELPER_OPTIONS))


def kernel(function: Function, **options: Any) -> Function:
    """Compile an entry point on first use, releasing the GIL, and cache it on disk if possible."""
    name_cache_entry(function)
    dispatcher = numba.njit(function, error_model="numpy", nogil=True, **KERNEL_OPTIONS, **options)
    with contextlib.suppress(RuntimeError):  # raised when no folder is writable
        try:
            use_kernel_cache(dispatcher)
        except (AttributeError, TypeError):
            dispatcher.enable_caching()
    KERNELS.append(dispatcher)
    return cast(Function, dispatcher)


def reordering_kernel(function: Function) -> Function:
    """A kernel of finite numbers whose sums the compiler may reorder. It gives no distances."""
    return kernel(function, fastmath=True)


def cache_folder() -> str:
    """The one under which all the kernels are saved."""
    return os.path.commonpath([str(each.stats.cache_path) for each in KERNELS])


def check_cache() -> None:
    """Raise an error if a kernel has been compiled that a later run would not find."""
    if failures or not all(each.stats.cache_path for each in KERNELS):
        reason = failures[0].strerror if failures else "no folder can be written"
        raise GowerError(
            f"The compiled code cannot be saved: {reason}. Set NUMBA_CACHE_DIR to a folder that "
            "can be written, and that has room."
        )


def name_cache_entry(function: Callable[..., Any]) -> None:
    """Name the entry after all its source, which keeps an upgrade from loading stale code."""
    checked = "_checked" * bool(numba.config.BOUNDSCHECK)
    function.__qualname__ += f"_{source_digest(Path(function.__code__.co_filename))}{checked}"


def switch(cases: Sequence[Callable[..., Any]]) -> Any:
    """A compiled `call(number, arguments)` of that case. Any other number raises an error."""

    @intrinsic
    def call(typing: Any, number: Any, arguments: Any) -> Any:
        callees = [typing.resolve_value_type(case) for case in cases]
        calls = [typing.resolve_function_type(each, tuple(arguments), {}) for each in callees]

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[1])
            result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
            unknown, end = builder.append_basic_block(), builder.append_basic_block()
            branches = builder.switch(values[0], unknown)
            for at, (callee, typed) in enumerate(zip(callees, calls, strict=True)):
                branches.add_case(at, block := builder.append_basic_block())
                builder.position_at_end(block)
                builder.store(context.get_function(callee, typed)(builder, unpacked), result)
                builder.branch(end)
            builder.position_at_end(unknown)
            context.call_conv.return_user_exc(builder, LookupError, ("no such case",))
            builder.position_at_end(end)
            return builder.load(result)

        return calls[0].return_type(numba.int64, arguments), lower

    call.cases = cases
    return call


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
