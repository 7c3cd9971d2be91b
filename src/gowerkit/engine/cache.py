"""Compiled kernels on disk, safe from damage and from runs that share the folder.

Numba keeps an index of numbered files, which two runs can renumber under each other, and loads
whatever it finds. Here each entry is a file of its own that starts with a checksum.
"""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import (
    CompileResultCacheImpl,
    FunctionCache,
    InTreeCacheLocator,
    UserProvidedCacheLocator,
    UserWideCacheLocator,
)
from numba.core.serialize import dumps

from .._util.atomic_files import replacing

failures: list[OSError] = []  # the latest, if an entry could not be saved


def use_kernel_cache(dispatcher: Any) -> None:
    """Raises AttributeError if this Numba keeps its cache elsewhere."""
    if not hasattr(dispatcher, "_cache"):
        raise AttributeError("_cache")
    dispatcher._cache = _KernelCache(dispatcher.py_func)


class _ReadOnlyLocator(UserWideCacheLocator):
    """The last resort. Numba's own locators decline a folder that cannot be written."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Any:
        return cls(function, file)


class _Implementation(CompileResultCacheImpl):
    _locator_classes = [*CompileResultCacheImpl._locator_classes, _ReadOnlyLocator]


class _KernelCache(FunctionCache):
    _cache_file: Any
    _impl_class = _Implementation

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._numbas_index = self._cache_file
        # The folder that was asked for may be read-only, as in a container, and still hold entries.
        locator = UserProvidedCacheLocator if numba.config.CACHE_DIR else InTreeCacheLocator
        wanted = locator(function, function.__code__.co_filename).get_cache_path()
        self._cache_file = _Entries(Path(self._cache_path), Path(wanted), self._impl.filename_base)

    def load_overload(self, *arguments: Any) -> Any:
        return self._falling_back(super().load_overload, arguments)

    def save_overload(self, *arguments: Any) -> None:
        try:
            self._falling_back(super().save_overload, arguments)
        except OSError as error:  # the next run compiles again
            failures[:] = [error]

    def _falling_back(self, method: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """Go back to Numba's index if it is no longer used in the way that `_Entries` expects."""
        try:
            return method(*arguments)
        except (AttributeError, TypeError, ValueError):
            self._cache_file = self._numbas_index
            return method(*arguments)


class _Entries:
    """A key holds the argument types and the processor."""

    def __init__(self, folder: Path, read_also: Path, name: str) -> None:
        self._folder, self._read_also, self._name = folder, read_also, name

    def load(self, key: Any) -> Any:
        name = self._file_name(key)
        for path in self._folder / name, self._read_also / name:
            try:
                content = path.read_bytes()
            except OSError:
                continue
            if content[:32] == _checksum(path, content[32:]):
                return pickle.loads(content[32:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        path, payload = self._folder / self._file_name(key), dumps(compiled)
        with replacing(path) as draft:
            draft.write_bytes(_checksum(path, payload) + payload)

    def _file_name(self, key: Any) -> str:
        arguments, *rest = key
        text = f"{numba.__version__} {list(map(str, arguments))} {rest}"
        return f"{self._name}.{hashlib.sha256(text.encode()).hexdigest()[:20]}.nbc"


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()
