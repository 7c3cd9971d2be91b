"""An order of a table's rows that does not depend on how they came."""

from collections.abc import Mapping
from zlib import crc32

import numpy as np

from ..columns import Kind
from ..engine.passes import hash_rows
from ..engine.scheduler import Scheduler
from ..engine.terms import Integers
from ..metric.encoding import Values, Variables
from ..table import Name


def canonical_order(
    kinds: Mapping[Name, Kind],
    values: Values,
    variables: Variables,
    scheduler: Scheduler | None = None,
) -> Integers:
    """By a hash of their values."""
    planes = []
    for name, terms in variables.items():
        kind, own = kinds[name], values[name]
        if kind.is_categorical:  # whose codes follow the first appearances
            planes.append(own.spread([crc32(repr(label).encode()) for label in own.values]))
            continue
        for points in (kind.fingerprints(own, term) for term in terms):
            planes += [points.real, points.imag] if np.iscomplexobj(points) else [points]
    return np.argsort(hash_rows(planes, scheduler))
