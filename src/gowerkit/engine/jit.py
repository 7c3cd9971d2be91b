"""How kernels are compiled and cached."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, event
from numba.extending import intrinsic

from .cache import KernelCache
from .compiler import HelperCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts (_nrt), which cost more than a tile.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_HELPER = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": HelperCompiler}
_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def inline(function: Function) -> Function:
    """Compile a helper that is merged into the kernels that call it."""
    merged = numba.njit(function, forceinline=True, **_HELPER)
    return cast(Function, merged)


def helper(function: Function) -> Function:
    """Compile a larger helper, which stays a function of its own."""
    return cast(Function, numba.njit(function, **_HELPER))


def kernel(function: Function, **options: Any) -> Function:
    """Compile an entry point on first use, releasing the GIL, and cache it on disk if possible."""
    name_cache_entry(function)
    dispatcher = numba.njit(
        function, nogil=True, pipeline_class=KernelCompiler, **_OPTIONS, **options
    )
    with contextlib.suppress(RuntimeError):  # raised when no folder is writable
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def reordering_kernel(function: Function) -> Function:
    """A kernel of finite numbers whose sums the compiler may reorder. It gives no distances."""
    return kernel(function, fastmath=True)


def name_cache_entry(function: Callable[..., Any]) -> None:
    """Numba only notices edits to a kernel's own file. Naming its cache entry after every file
    that it can call into keeps an upgrade from loading stale code."""
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename))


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


@cache
def _digest(path: Path) -> str:
    """Of the file and all of ours that it imports, directly or not."""
    digest, reached = hashlib.sha256(b"checked" * bool(numba.config.BOUNDSCHECK)), [path]
    for each in reached:
        source, imported = _source_and_imports(each)
        digest.update(source)
        reached += [file for file in imported if file not in reached]
    return digest.hexdigest()[:16]


@cache
def _source_and_imports(path: Path) -> tuple[bytes, list[Path]]:
    source, files = path.read_bytes(), []
    for dots, module, names in _IMPORT.findall(source):
        target = path.parents[len(dots) - 1].joinpath(*module.decode().split("."))
        if not target.is_dir():
            files.append(target.with_suffix(".py"))
            continue
        modules = (
            target / f"{name}.py" for name in ["__init__", *re.findall(r"\w+", names.decode())]
        )
        files += filter(Path.exists, modules)
    return source, list(dict.fromkeys(files))
