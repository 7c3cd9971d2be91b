"""The library's fitting options, from those of the command line."""

import datetime as dt
import re
from argparse import Namespace
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from .. import Binary, Circular, Kind, Location, Numeric, Ordinal, Shares, Tags
from .._internal import SHORTHANDS
from ..errors import GowerError, suggestion
from ..typing import Options

_KINDS = SHORTHANDS | {"podani": Ordinal(method="podani")}
_DURATIONS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def names_in(text: str, known: Collection[str]) -> list[str]:
    """A comma-separated list, unless the whole text is a column's name."""
    return [text] if text in known else [name.strip() for name in text.split(",")]


def fitting_options(options: Namespace, names: Collection[str]) -> Options:
    """Only the options that were given, so that none is there to clash with a saved metric."""
    if options.weight and options.weights:
        raise GowerError("--weights learns every weight, so it cannot be used with --weight.")
    weights = {name: _number(f"--weight {name}", text) for name, text in options.weight}
    given: Any = {
        "columns": _columns(options, names) or None,
        "weights": options.weights or weights or None,
        "groups": {name: names_in(text, names) for name, text in options.group} or None,
        "target": options.target,
        "missing": options.missing,
        "undefined": options.undefined,
        "literal": options.literal or None,
    }
    return Options(**{name: value for name, value in given.items() if value is not None})  # type: ignore[typeddict-item]


def _columns(options: Namespace, names: Collection[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, word in options.kind:
        if word not in _KINDS:
            raise GowerError(f"--kind {name}: {word!r} is not a kind. {suggestion(word, _KINDS)}")
        columns[name] = _KINDS[word] or "ignore"
    for name, text in options.location:
        if len(pair := names_in(text, ())) != 2:
            raise GowerError(f"--location {name}: give two columns, as in {name}=lat,lon.")
        columns[name] = Location(*pair)
    for name, kind, field in _refinements(options, names):
        earlier = columns.setdefault(name, kind)
        if type(earlier) is not type(kind) and (type(earlier), field) != (Location, "range"):
            raise GowerError(f"Column {name!r} is declared as two different kinds. Keep one.")
        columns[name] = replace(earlier, **{field: getattr(kind, field)})
    ignored = (name for text in options.ignore for name in names_in(text, names))
    return columns | dict.fromkeys(ignored, "ignore")


def _refinements(options: Namespace, names: Collection[str]) -> Iterator[tuple[str, Kind, str]]:
    """For each option that sets one field of a kind: the column, that kind, and the field."""
    makers: dict[str, tuple[str, Callable[[str, str], Kind]]] = {
        "levels": ("levels", lambda _, text: Ordinal(names_in(text, ()))),
        "range": (
            "range",
            lambda at, text: Numeric(text if text == "iqr" else read_size(at, text)),
        ),
        "present": ("present", lambda _, text: Binary(asymmetric=True, present=text)),
        "period": ("period", lambda at, text: Circular(read_size(at, text))),
        "tags": ("separator", lambda _, text: Tags(text)),
        "shares": ("columns", lambda _, text: Shares(names_in(text, names))),
    }
    for option, (field, make) in makers.items():
        for name, text in getattr(options, option):
            yield name, make(f"--{option} {name}", text), field


def read_size(option: str, text: str) -> float | dt.timedelta:
    if duration := re.fullmatch(r"(\d{1,8}(?:\.\d+)?) ?([smhdw])", text):
        return dt.timedelta(**{_DURATIONS[duration[2]]: float(duration[1])})
    return _number(option, text)


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GowerError(f"{option}: {text!r} is not a number.") from None
