"""The exceptions and warnings that gowerkit raises, and helpers for wording them."""

import difflib
import inspect
import numbers
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Place(NamedTuple):
    """A column, or one of its cells. `table` is the table's title, if a call has two."""

    column: Hashable
    table: str = ""
    row: int | None = None

    def at(self, row: Any) -> "Place":
        return self._replace(row=int(row))

    def __str__(self) -> str:
        text = f"Column {self.column!r}" + f" of {self.table}" * bool(self.table)
        return text if self.row is None else f"{text}, row {self.row}"


class Option(NamedTuple):
    """A setting that a message names, which Python and the command spell differently."""

    name: str
    value: Any = None
    column: Hashable = None  # that the setting is for, if it is for one
    python: str = ""  # its spelling there, if that is not `name` or `name=value`

    def __str__(self) -> str:
        return self.python or (self.name if self.value is None else f"{self.name}={self.value!r}")


Part = str | Place | Option
UNDEFINED = Option("undefined", python="undefined=")


def declaration(kind: str, column: Hashable) -> Option:
    return Option("kind", kind, column, f"columns={{{column!r}: {kind!r}}}")


class Message(Exception):
    """Text made of parts, so that each interface can word the places and options its own way."""

    def __init__(self, *parts: Part) -> None:
        super().__init__("".join(map(str, parts)))
        place = next((part for part in parts if isinstance(part, Place)), Place(None))
        self.parts, self.column, self.row = parts, place.column, place.row
        self.option = next((part.name for part in parts if isinstance(part, Option)), None)

    def worded(self, place: Callable[[Place], str], option: Callable[[Option], str]) -> str:
        """The message, with its places and options as the two functions spell them."""
        spellers: dict[type, Callable[[Any], str]] = {Place: place, Option: option}
        return "".join(spellers.get(type(part), str)(part) for part in self.parts)


class GowerError(Message, ValueError):
    """Input that gowerkit cannot use. The message names the place and the remedy.

    Attributes
    ----------
    column : name or None
        The column at fault.
    row : int or None
        The position of the row at fault, from 0.
    option : str or None
        The first option that the message names, as the cause or as a remedy.

    Examples
    --------
    >>> try:
    ...     gk.fit({"age": [30, 40, "n/a"]})
    ... except gk.GowerError as error:
    ...     print(error.column, error.row)
    age 2
    """


class TooLargeError(GowerError, MemoryError):
    """Work that would not fit in memory or on disk, refused before it starts.

    Examples
    --------
    >>> gk.matrix({"x": [0.0] * 5_000_000})
    Traceback (most recent call last):
    gowerkit.errors.TooLargeError: A result of 5,000,000 x 5,000,000 distances needs 200.0 TB ...
    """


class GowerWarning(Message, UserWarning):
    """A result that is right but needs a look, such as an undefined distance.

    It has the attributes of a `GowerError`.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     distances = gk.matrix({"x": [1, None]})
    >>> caught[0].message.option
    'undefined'
    """


class GowerNote(GowerWarning):
    """A decision that was made for the user, such as leaving out an identifier.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=gk.GowerNote):
    ...     index = gk.Index({"id": [1, 2, 3], "age": [30, 41, 35]})
    >>> list(index.metric.columns)
    ['age']
    """


class ColumnDoubt(GowerWarning):
    """About a column that is compared as it probably should not be. `describe` says it too."""


def warn(*parts: Part, category: type[GowerWarning] = GowerWarning) -> None:
    """Warn at the caller's own line, however deep in the package this is called."""
    package, frame, level = str(Path(__file__).parent), inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(category(*parts), stacklevel=level)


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


def refusal_of_row_weights(subject: str, called: str = "row_weights") -> list[Part]:
    return [
        f"{subject} counts every row once, and takes no ",
        Option(called),
        ". Leave that out, and ignore the column that holds them. Except on Dask, row weights work "
        "in clustering, silhouettes, the report, principal coordinates, prediction, imputation and "
        "matching.",
    ]


def refuse_row_weights(keywords: Iterable[str]) -> None:
    for keyword in keywords:
        if keyword in ("row_weights", "sample_weight"):
            raise GowerError(*refusal_of_row_weights("This function", keyword))


def refusing_row_weights(job: Callable[_P, _R]) -> Callable[_P, _R]:
    """For a job without `**options`, of which Python would only call the keyword unexpected."""

    @wraps(job)
    def checked(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        refuse_row_weights(keywords)
        return job(*arguments, **keywords)

    return checked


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
        raise GowerError(
            Option(name), f" must be a whole number of at least {least}, not {value!r}."
        )
    return int(value)


def check_share(name: str, value: Any, least: float = 1e-12) -> float:
    if not (isinstance(value, numbers.Real) and least <= float(value) < 1):
        raise GowerError(Option(name), f" must lie between 0 and 1, such as 0.05, not {value!r}.")
    return float(value)
