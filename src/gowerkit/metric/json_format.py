"""The JSON format of saved metrics and clusterings, which docs/formats.md describes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from operator import index
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.atomic_files import PathLike, replacing
from ..columns.choice import KINDS, declared_kinds
from ..engine.terms import Integers
from ..errors import GowerError
from ..meanings.rules import MEANINGS
from ..table.values import Moment, to_label
from .definition import Definition, checked_undefined
from .summary import Summary
from .weights import checked_groups, given_weights

VERSION = 4
_LONGEST_INTEGER = 310  # digits; the range between two floats can have 309
_PREFIX = "gowerkit."
_FAULTS = ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError


def write(path: PathLike, what: str, content: dict[str, Any]) -> None:
    document = {"format": _PREFIX + what, "version": VERSION, **content}
    text = json.dumps(document, indent=1, allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


@contextmanager
def reading(path: PathLike) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield what a file holds and its content. Faults found inside the block mean damage."""
    content = Path(path).read_bytes()
    try:
        document = json.loads(content, parse_int=_checked_integer, parse_constant=_refuse_constant)
        what, version = document["format"], document["version"]
        if not what.startswith(_PREFIX) or type(version) is not int or version < 1:
            raise ValueError(f"it is marked {what!r}, version {version!r}")
        if version <= VERSION:
            yield what.removeprefix(_PREFIX), document
            return
    except _FAULTS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise GowerError(
            f"{path} is damaged or was not saved by gowerkit ({cause}). "
            "Restore it, or fit and save it again."
        ) from error
    raise GowerError(
        f"{path} has format version {version}, which is newer than version {VERSION} that this "
        "gowerkit reads. Upgrade gowerkit."
    )


def _checked_integer(text: str) -> int:
    if len(text) > _LONGEST_INTEGER:
        raise ValueError(f"it has a number of {len(text)} digits")
    return int(text)


def _refuse_constant(word: str) -> None:
    raise ValueError(f"it has {word} for a number")


def metric_to_json(definition: Definition) -> dict[str, Any]:
    columns = []
    for name, kind in definition.kinds.items():
        if type(kind) not in KINDS.values():
            raise GowerError(f"Column {name!r}: only gowerkit's own kinds can be saved.")
        entry = {"name": _name_to_json(name), "kind": type(kind).__name__.lower()}
        entry |= {field.name: to_json(getattr(kind, field.name)) for field in fields(kind)}
        entry["weight"] = definition.weights[name]
        if meaning := definition.meanings.get(name):
            entry["meaning"] = {"type": type(meaning).__name__.lower(), **asdict(meaning)}
        if name in definition.means:
            entry["mean"] = definition.means[name]
        if name in definition.summaries:
            entry["summary"] = asdict(definition.summaries[name])
        columns.append(entry)
    return {
        "columns": columns,
        "groups": _name_to_json(tuple(definition.groups.items())),
        "identifiers": _name_to_json(definition.identifiers),
        "weighted": definition.weighted,
        "learnt": definition.learnt,
        "missing": definition.missing,
        "undefined": definition.undefined,
        "table": _name_to_json(definition.names),
        "positional": definition.positional,
    }


def metric_from_json(content: dict[str, Any]) -> Definition:
    declared, weights, summaries, means, meanings = {}, {}, {}, {}, {}
    for entry in content["columns"]:
        name, kind = from_json(entry["name"]), KINDS[entry["kind"]]
        if name in declared:
            raise ValueError(f"it lists {name!r} twice")
        declared[name] = kind(**{each.name: from_json(entry[each.name]) for each in fields(kind)})
        weights[name] = entry["weight"]
        if saved := entry.get("meaning"):
            meaning = MEANINGS[saved["type"]]
            meanings[name] = meaning(*(from_json(saved[each.name]) for each in fields(meaning)))
        if "mean" in entry:
            means[name] = _checked_mean(name, entry["mean"])
        if summary := entry.get("summary"):
            mean = None if summary["mean"] is None else float(summary["mean"])
            summaries[name] = Summary(
                int(summary["missing"]), mean, tuple(map(str, summary["notes"]))
            )
    kinds = {name: kind for name, kind in declared_kinds(declared).items() if kind}
    undefined = content["undefined"]
    groups = checked_groups(dict(from_json(content["groups"])), kinds)
    weights, defaults = (
        given_weights(weights, kinds, {}, ()),
        given_weights(None, kinds, groups, ()),
    )
    # Versions 1 and 2 have no such field, and a user may have edited a weight.
    is_changed = any(weight not in (0, defaults[name]) for name, weight in weights.items())
    return Definition(
        kinds,
        weights,
        groups,
        content["missing"],
        None if undefined is None else checked_undefined(undefined),
        tuple(from_json(content["table"])),
        bool(content["positional"]),
        summaries,
        means,
        bool(content.get("weighted")) or is_changed,
        str(content.get("learnt", "")),
        tuple(from_json(content.get("identifiers", []))),
        meanings,
    )


def _checked_mean(name: Any, mean: Any) -> float | None:
    if mean is not None and not 0 <= mean <= 1:
        raise ValueError(f"the mean of {name!r} is not from 0 to 1")
    return None if mean is None else float(mean)


def packed_integers(values: Integers) -> str:
    """One text, as a list would take a line for each."""
    return " ".join(map(str, values.tolist()))


def unpacked_integers(text: str) -> NDArray[np.int64]:
    return np.array(text.split(), np.int64)


def to_json(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [to_json(each) for each in value]
    label = to_label(value)
    return asdict(label) if isinstance(label, Moment) else label


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(from_json, value))
    return Moment(value["unit"], index(value["nanoseconds"])) if isinstance(value, dict) else value


def _name_to_json(name: Any) -> Any:
    written = to_json(name)
    if from_json(written) != name:
        raise GowerError(
            f"The column names in {name!r:.200} cannot be saved. Use text or numbers as names."
        )
    return written
