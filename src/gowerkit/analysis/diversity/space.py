"""The distances between species, and the Euclidean space in which dbFD places them."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._util.distinct import unique_rows
from ..._util.machine import require_memory
from ...columns import Numeric, Ordinal
from ...columns.numeric import OBSERVED
from ...engine.fill import fill
from ...engine.layout import pack
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...errors import UNDEFINED, GowerError, GowerNote, Option, Place, warn
from ...meanings.scales import Scale
from ...metric.definition import Definition
from ...metric.encoding import Values
from ...metric.fitting import Options, named_in, prepare_formula, reading_of
from ...metric.gower import Gower
from ...table import Labels, Table
from ..corrections import EUCLIDEAN, least_correction
from ..lanczos import leading
from .communities import Communities

Method = Literal["auto", "sqrt", "cailliez", "lingoes"]


def trait_metric(
    traits: Table, found: Communities, metric: Gower | None, options: Options, scheduler: Scheduler
) -> tuple[Definition, Values]:
    """The metric of the species that occur, with the defaults of gowdis, and their values."""
    table = traits if len(found.rows) == traits.rows else traits.take(found.rows)
    try:
        if metric is None:
            options = _as_in_gowdis(table, found.name_column, options)
        definition, (values,) = prepare_formula([table], metric, options, scheduler, "skip")
    except GowerError as error:
        if table is traits or error.row is None:
            raise
        row = found.rows[error.row]
        raise GowerError(*(p.at(row) if isinstance(p, Place) else p for p in error.parts)) from None
    return definition, values


def _as_in_gowdis(table: Table, name_column: Any, options: Options) -> Options:
    """Without the names, and with Podani's ranks for each ordered trait that is not declared."""
    settled = named_in({"columns": options.get("columns")})
    declared: dict[Any, Any] = {} if name_column is None else {name_column: "ignore"}
    declared |= options.get("columns") or {}
    meanings = reading_of([table], {**options, "columns": declared}).meanings
    for name in table.names:
        if name not in settled and name not in declared:
            is_ordered = isinstance(column := table[name], Labels) and column.ordered
            if is_ordered or isinstance(meanings.get(name), Scale):
                declared[name] = Ordinal(method="podani")
    return {**options, "columns": declared}


def is_plain_numbers(definition: Definition, values: Values) -> bool:
    """Whether dbFD would pass over Gower's distance."""
    is_plain = all(
        isinstance(kind, Numeric) and kind.basis == OBSERVED and not kind.log
        for kind in definition.kinds.values()
    )
    is_weighted = definition.weighted or definition.groups
    return is_plain and not (is_weighted or definition.with_gaps(values))


def species_distances(
    definition: Definition, values: Values, euclidean: bool, names: list[Any], scheduler: Scheduler
) -> Floats:
    size = len(names)
    require_memory(48 * size**2, f"A space of {size:,} species", "Take one region at a time.")
    if euclidean:
        from scipy.spatial.distance import cdist

        numbers = np.column_stack([each.values for each in values.values()])
        numbers = numbers[:, np.ptp(numbers, axis=0) > 0]
        if numbers.size:
            numbers = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0, ddof=1)
        return np.asarray(cdist(numbers, numbers))
    packed, distances = pack(definition.encode(values)), np.empty((size, size))
    partners = fill(packed, packed, distances, definition.fill_value, scheduler)
    if definition.undefined is None and partners[row := partners.argmax()] >= 0:
        raise GowerError(
            f"No trait is known for both {names[partners[row]]!r} and {names[row]!r}. Fill in a "
            "trait, or set ",
            Option("missing", "average"),
            ", or set ",
            UNDEFINED,
            " to a distance for such pairs.",
        )
    return distances


class Space(NamedTuple):
    squares: Floats  # of the corrected distances
    correction: str | None
    firsts: Integers  # for each species, the first whose distances are all the same as its own

    @classmethod
    def of(cls, distances: Floats, method: Method, scheduler: Scheduler) -> "Space":
        examples, sets = unique_rows(list(distances))
        squares, firsts = distances**2, examples[sets]
        if _is_euclidean(squares, scheduler):
            return cls(squares, None, firsts)
        if method in ("auto", "sqrt") and _is_euclidean(distances, scheduler):
            return cls(distances, "sqrt", firsts)
        problem = (
            "The square roots of the distances are not Euclidean, as can happen with gaps or "
            "ordered traits"
        )
        if method == "sqrt":
            raise GowerError(f"{problem}. Use ", Option("correction", "cailliez"), ".")
        if method == "auto":
            method = "cailliez"
            warn(f"{problem}, so Cailliez's correction is used.", category=GowerNote)
        added = least_correction(
            method, squares.dot, distances.dot, np.ones(len(squares)), scheduler
        )
        # As in ade4, species at no distance stay there.
        squares += (added.slope * distances + added.offset) * (distances > 0)
        if (distances == 0).sum() > (np.bincount(sets) ** 2).sum():
            squares = _euclidean_part(squares)
        return cls(squares, method, firsts)

    def axes(self, most: int, scheduler: Scheduler) -> tuple[Floats, Floats]:
        """The species' coordinates on the first axes that there are, and each axis's share."""
        size = len(self.squares)
        values, vectors, _ = leading(self.squares.dot, -0.5, np.ones(size), most, scheduler)
        kept = values > EUCLIDEAN * max(values[0], 0)
        total = self.squares.sum() / (2 * size) or 1
        return (vectors[kept].T * np.sqrt(values[kept]))[self.firsts], values[kept] / total


def _centred(squares: Floats) -> Floats:
    means = squares.mean(axis=0)
    return np.asarray(-0.5 * (squares - means - (means - means.mean())[:, None]))


def _is_euclidean(squares: Floats, scheduler: Scheduler) -> bool:
    """A Cholesky factor exists if no eigenvalue is negative, and is found sooner than they are."""
    highest = leading(squares.dot, -0.5, np.ones(len(squares)), 1, scheduler).values[0]
    shifted = _centred(squares)
    shifted[np.diag_indices(len(squares))] += EUCLIDEAN * highest
    with suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(shifted)
        return True
    return not squares.any()


def _euclidean_part(squares: Floats) -> Floats:
    """Gaps can put two species at 0 that differ to a third, which no constant mends."""
    values, vectors = np.linalg.eigh(_centred(squares))
    products = (vectors * values.clip(0)) @ vectors.T
    lengths = products.diagonal()
    return np.asarray((lengths + lengths[:, None] - 2 * products).clip(0))
