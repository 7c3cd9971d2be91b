"""The exceptions and warnings that gowerkit raises, and helpers for wording them."""

import difflib
import inspect
import numbers
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any


class GowerError(ValueError):
    """Input that gowerkit cannot use. The message names the place and the remedy."""


class TooLargeError(GowerError, MemoryError):
    """Work that would not fit in memory or on disk, refused before it starts."""


class GowerWarning(UserWarning):
    """A result that is right but needs a look, such as an undefined distance."""


def warn(message: str) -> None:
    """Warn at the caller's own line, however deep in the package this is called."""
    package, frame, level = str(Path(__file__).parent), inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GowerWarning, stacklevel=level)


def listing(values: Iterable[Any], limit: int = 8) -> str:
    shown = [repr(value) for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit] + ["..."] * (len(shown) > limit))


def suggestion(name: Any, known: Iterable[Any]) -> str:
    """A sentence that points from a mistyped name to the valid ones."""
    by_text = {str(each): each for each in known}
    close = difflib.get_close_matches(str(name), by_text, n=1)
    if close:
        return f"Did you mean {by_text[close[0]]!r}?"
    return f"Choose from {listing(by_text.values(), 12)}."


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an optional part, to say what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{error}. Install gowerkit with its extra '{extra}', as in: pip install '.[{extra}]'",
            name=error.name,
        ) from error


def check_count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise GowerError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
