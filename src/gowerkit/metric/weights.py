"""Each variable's weight: given, shared within groups, or balanced."""

import math
import numbers
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from typing import Any, Literal, get_args

import numpy as np

from .._util.result_table import counted
from ..columns import Kind
from ..errors import GowerError, Option, Place, listing, suggestion
from ..table import Name

Weights = dict[Name, float]
Groups = dict[Name, tuple[Name, ...]]

Automatic = Literal["balanced", "correlation", "structure"]
AUTOMATIC = get_args(Automatic)
_FOR_ROWS = " To weigh rows, use ", Option("row_weights"), "."


def checked_groups(groups: Any, variables: Mapping[Name, Kind]) -> Groups:
    if groups is None:
        return {}
    example = "as in {'size': ['length', 'width']}"
    if not isinstance(groups, Mapping):
        raise GowerError(f"groups must map names to lists of columns, {example}.")
    owners: dict[Name, Name] = {}
    for group, members in groups.items():
        if isinstance(members, str) or not hasattr(members, "__len__") or not len(members):
            raise GowerError(f"Group {group!r} must be a list of columns, {example}.")
        if group in variables:
            raise GowerError(f"The name {group!r} is used twice: it is also a column. Rename one.")
        for name in members:
            if name not in variables:
                raise GowerError(
                    f"Group {group!r} lists {name!r}, which is not a column in use. "
                    f"{suggestion(name, variables)}"
                )
            if name in owners:
                raise GowerError(
                    Place(name),
                    f" is used twice, in the groups {owners[name]!r} and "
                    f"{group!r}. Keep one of them.",
                )
            owners[name] = group
    return {group: tuple(members) for group, members in groups.items()}


def units(variables: Mapping[Name, Any], groups: Groups) -> Groups:
    """What counts as one variable: each group, and each variable outside the groups."""
    grouped = {name for members in groups.values() for name in members}
    return {name: (name,) for name in variables if name not in grouped} | groups


def given_weights(
    weights: Any, variables: Mapping[Name, Kind], groups: Groups, names: Sequence[Name]
) -> Weights:
    """Weights from a mapping, or from a sequence over the variables or the table's `names`."""
    given = _by_name(weights, variables, names)
    for name, weight in given.items():
        if name not in variables and name not in groups:
            owners = [owner for owner, kind in variables.items() if name in kind.sources(owner)]
            if owners:
                raise GowerError(Place(name), f" is part of {owners[0]!r}. Weigh that instead.")
            if name not in names:
                raise GowerError(
                    f"There is a weight for {name!r}, but no such column. "
                    f"{suggestion(name, [*variables, *groups])}",
                    *_FOR_ROWS * (len(given) > len(variables)),
                )
        if not (
            isinstance(weight, numbers.Real | Decimal | np.bool_) and 0 <= float(weight) < math.inf
        ):
            raise GowerError(
                f"The weight of {name!r} is {weight!r}. Give a finite number of 0 or more."
            )
    result = {name: float(given.get(name, 1)) for name in variables}
    for group, members in groups.items():
        total = sum(result[name] for name in members)
        factor = float(given[group]) / total if group in given and total else 1 / len(members)
        result.update({name: result[name] * factor for name in members})
    if not any(result.values()):
        raise GowerError("All weights are 0. Give at least one column a positive weight.")
    return result


def asks_for_weights(weights: Any) -> bool:
    """Whether a `weights=` does more than leave some columns out."""
    if hasattr(weights, "items"):
        return any(weight for _, weight in weights.items())
    return weights is not None


def _by_name(
    weights: Any, variables: Mapping[Name, Kind], names: Sequence[Name]
) -> dict[Name, Any]:
    if weights is None:
        return {}
    if hasattr(weights, "items"):
        return dict(weights.items())
    if isinstance(weights, str) and weights in AUTOMATIC:
        raise GowerError(f"weights={weights!r} needs a table to learn from. Use gowerkit.fit.")
    if isinstance(weights, str | Set) or not hasattr(weights, "__len__"):
        raise GowerError(
            "weights must be a mapping, a sequence in column order, 'balanced', 'correlation' or "
            f"'structure', not {weights!r}.",
            *_FOR_ROWS,
        )
    for order in variables, names:
        if len(order) == len(weights):
            return dict(zip(order, weights, strict=True))
    raise GowerError(
        f"There {'is' if len(weights) == 1 else 'are'} {counted(len(weights), 'weight')} for "
        f"{counted(len(variables), 'column')}: {listing(variables)}. "
        "Give one for each, or a mapping from names to weights.",
        *_FOR_ROWS * (len(weights) > len(variables)),
    )


def balanced_weights(means: Mapping[Name, float | None], units: Groups) -> Weights:
    """Weights under which each unit adds the same to the mean distance, and so does each member
    within a group. A variable that tells no rows apart gets 0."""
    weights = dict.fromkeys(means, 0.0)
    for members in units.values():
        varying = {name: mean for name in members if (mean := means[name])}
        weights.update({name: 1 / (mean * len(varying)) for name, mean in varying.items()})
    return summing_to_one(weights)


def summing_to_one(weights: Weights) -> Weights:
    total = sum(weights.values())
    return {name: weight / total if total else 1 / len(weights) for name, weight in weights.items()}
