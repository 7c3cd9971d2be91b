"""Each cluster's most central row, which serves as its example."""

import numpy as np

from ..._util.sampling import fixed_generator
from ...engine.fill import fill
from ...engine.layout import pack
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers
from ...metric.encoding import pair_distances
from ...table import Name, Table
from ...table.values import Label
from ..weighting import by_priority, sampled_weights
from .method import Data

_SAMPLED_MEMBERS = 1000  # of a larger cluster; the medoid of these is as typical


def members_of(labels: Integers, count: int) -> list[Integers]:
    """Each cluster's rows, in their own order."""
    sizes = np.bincount(labels + 1, minlength=count + 1)
    rows: Integers = np.argsort((labels + 1).astype(np.min_scalar_type(count)), kind="stable")
    return np.split(rows, np.cumsum(sizes)[:-1])[1:]


def sample_members(labels: Integers, count: int, most: int) -> list[Integers]:
    """For each cluster, at most so many of its rows, in their own order."""
    random = fixed_generator()
    return [
        own if len(own) <= most else np.sort(random.choice(own, most, replace=False))
        for own in members_of(labels, count)
    ]


def weighted_members(
    labels: Integers, count: int, most: int, weights: Floats | None
) -> tuple[list[Integers], list[Floats]]:
    """`sample_members`, and the weights under which they stand for their clusters."""
    if weights is None:
        members = sample_members(labels, count, most)
        return members, [np.ones(len(own)) for own in members]
    random, members, shares = fixed_generator(), [], []
    for own in members_of(labels, count):
        order, priorities = by_priority(weights[own], random)
        members.append(own[np.sort(order[:most])])
        found = sampled_weights(weights[own[order]], priorities, most) if len(own) else np.empty(0)
        shares.append(found[np.argsort(order[:most])])
    return members, shares


def find_medoids(data: Data, labels: Integers) -> Integers:
    members, weights = weighted_members(
        labels, int(labels.max()) + 1, _SAMPLED_MEMBERS, data.weights
    )
    if not members:
        return np.empty(0, np.int64)
    packed, medoids, start = pack(data.take(np.concatenate(members)).encoded().terms), [], 0
    for rows, shares in zip(members, weights, strict=True):
        own, distances = packed.take(start + np.arange(len(rows))), np.empty((len(rows),) * 2)
        fill(own, own, distances, 1.0, Scheduler(1))
        np.fill_diagonal(distances, 0)
        if data.weights is not None:
            distances *= shares
        medoids.append(rows[distances.sum(axis=1).argmin()])
        start += len(rows)
    return np.array(medoids, np.int64)


def distances_to(centers: Table, data: Data, labels: Integers) -> Floats:
    """From each row to its own cluster's centre; NaN for a row in none."""
    definition, rows, distances = (
        data.definition,
        np.flatnonzero(labels >= 0),
        np.full(len(labels), np.nan),
    )
    if len(rows):
        known = definition.read(centers)
        terms = definition.encode(data.values, known), definition.encode(known)
        own = pair_distances(*terms, rows, labels[rows])
        distances[rows] = np.where(own == own, own, definition.fill_value)
    return distances


def exact_cells(
    table: Table, names: list[Name]
) -> dict[Name, list[Label | list[Label | None] | None]]:
    return {name: list(map(table[name].exact_cell, range(table.rows))) for name in names}
