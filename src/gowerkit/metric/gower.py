"""The fitted definition of a distance."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

from .._util.atomic_files import PathLike
from ..columns import Kind
from ..columns.choice import declared_kinds
from ..errors import UNDEFINED, warn
from ..table import Name, read_record
from . import json_format
from .definition import Definition, checked_undefined
from .description import Description
from .encoding import pair_distances
from .explanation import Explanation
from .records import record_scorer
from .weights import checked_groups, given_weights


class Gower:
    """Gower's distance with every scale fixed. It is immutable and safe to share.

    `gowerkit.fit` learns one from a table. Built directly, it needs each scale given:

    >>> import gowerkit as gk
    >>> metric = gk.Gower({"price": gk.Numeric(range=200_000), "type": gk.Nominal()})
    >>> metric.distance({"price": 250_000, "type": "flat"}, {"price": 300_000, "type": "flat"})
    0.125
    """

    _definition: Definition

    def __init__(
        self,
        columns: Mapping[Name, Kind | str],
        weights: Mapping[Name, float] | Sequence[float] | None = None,
        missing: str = "skip",
        undefined: float = math.nan,
        *,
        groups: Mapping[Name, Sequence[Name]] | None = None,
    ) -> None:
        declared = declared_kinds(columns)
        kinds = {name: kind for name, kind in declared.items() if kind}
        names = tuple(
            source
            for name, kind in declared.items()
            for source in (kind.sources(name) if kind else (name,))
        )
        grouped = checked_groups(groups, kinds)
        weighed = given_weights(weights, kinds, grouped, names) if kinds else {}
        self._definition = Definition(
            kinds, weighed, grouped, missing, checked_undefined(undefined), names
        )

    @classmethod
    def _of(cls, definition: Definition) -> "Gower":
        metric = cls.__new__(cls)
        metric._definition = definition
        return metric

    @property
    def columns(self) -> Mapping[Name, Kind]:
        """Each variable's kind, with its fitted scale."""
        return MappingProxyType(self._definition.kinds)

    @property
    def weights(self) -> Mapping[Name, float]:
        """Each variable's weight, after groups have shared theirs out."""
        return MappingProxyType(self._definition.weights)

    @property
    def groups(self) -> Mapping[Name, tuple[Name, ...]]:
        return MappingProxyType(self._definition.groups)

    @property
    def missing(self) -> str:
        return self._definition.missing

    @property
    def undefined(self) -> float:
        return self._definition.fill_value

    def distance(self, a: Any, b: Any) -> float:
        """The distance between two records: mappings, single rows, or tables of one row."""
        definition, distance = self._definition, self._short_cut(a, b)
        if distance is None:
            first, second = (definition.read(read_record(*each)) for each in ((a, "a"), (b, "b")))
            terms = definition.encode(first, second), definition.encode(second)
            distance = float(pair_distances(*terms)[0])
        if distance == distance:
            return distance
        if definition.undefined is None:
            warn(
                "The records have no column that can be compared, so their distance is NaN. Set ",
                UNDEFINED,
                " for another value.",
            )
        return self.undefined

    @cached_property
    def _short_cut(self) -> Callable[[Any, Any], float | None]:
        return record_scorer(self._definition)

    def similarity(self, a: Any, b: Any) -> float:
        """1 minus the distance."""
        return 1 - self.distance(a, b)

    def explain(self, a: Any, b: Any) -> Explanation:
        """Each variable's values, partial distance, weight and contribution for two records."""
        definition = self._definition
        tables = [definition.align(read_record(*record)) for record in ((a, "a"), (b, "b"))]
        partials, cells = {}, {}
        for name, kind in definition.kinds.items():
            sources = kind.sources(name)
            if not self.weights[name] and not all(s in t for s in sources for t in tables):
                continue
            first, second = ({name: kind.read(table, name)} for table in tables)
            terms = definition.variables(first, second)[name], definition.variables(second)[name]
            partials[name] = float(pair_distances(*terms)[0])
            shown = [tuple(table[source].cell(0) for source in sources) for table in tables]
            cells[name] = [values if len(values) > 1 else values[0] for values in shown]
        return Explanation(cells, partials, self.weights, self.distance(*tables))

    def describe(self) -> Description:
        """Each variable's kind, scale, gaps, weight and share of the mean distance."""
        definition = self._definition
        return Description(definition.kinds, self.weights, self.groups, definition.summaries)

    def save(self, path: PathLike) -> None:
        """Write the metric as JSON, for `gowerkit.load`."""
        json_format.write(path, "metric", json_format.metric_to_json(self._definition))

    def __reduce__(self) -> tuple[Any, ...]:
        return Gower._of, (self._definition,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Gower) and self._definition == other._definition

    def __hash__(self) -> int:
        return hash(frozenset(self.weights.items()))

    def __repr__(self) -> str:
        return f"Gower({self._definition.kinds!r:.2000})"
