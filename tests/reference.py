"""Gower's distance in the slowest, plainest way, on dicts of lists with None for a gap."""

import math
import re
import unicodedata
from functools import cache

import numpy as np

import gowerkit as gk


def known(values):
    return [value for value in values if value is not None]


def capped(difference, width, equal):
    return min(1, difference / width) if width else float(not equal)


def numeric(kind, fitted):
    change = math.log if kind.log else lambda value: value
    values = [change(value) for value in known(fitted)] or [0]
    width = max(values) - min(values)
    if kind.range == "iqr":
        width = np.subtract(*np.percentile(values, [75, 25])) or width
    elif kind.range is not None:
        width = kind.range
    return lambda a, b: capped(abs(change(a) - change(b)), width, a == b)


def ordinal(kind, fitted):
    """For values that occurred in the fitted rows."""
    levels = list(kind.levels or sorted(set(known(fitted))))
    ordered = sorted(known(fitted), key=levels.index)

    def span(value):
        first = ordered.index(value) + 1
        return first, first + ordered.count(value) - 1

    def place(value):
        return levels.index(value) if kind.method == "levels" else sum(span(value)) / 2

    def partial(a, b):
        if kind.method != "podani":
            return capped(abs(place(a) - place(b)), place(ordered[-1]) - place(ordered[0]), a == b)
        if a == b:
            return 0
        (low_a, high_a), (low_b, high_b) = span(a), span(b)
        width = len(ordered) - ordered.count(ordered[0]) - ordered.count(ordered[-1]) + 1
        return max(low_a - high_b, low_b - high_a) / width

    return partial


@cache
def trigrams(text):
    """For letters that Unicode takes apart into ASCII and accents."""
    plain = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode().lower()
    words = [f"  {word} " for word in re.findall("[a-z0-9]+", plain)]
    return {word[at : at + 3] for word in words for at in range(len(word) - 2)}


def jaccard(a, b):
    return len(a ^ b) / max(1, len(a | b))


def kilometres(a, b):
    """Between two (latitude, longitude), by Vincenty's formula for a sphere."""
    (p, q), east = map(math.radians, (a[0], b[0])), math.radians(b[1] - a[1])
    across = math.cos(q) * math.sin(east)
    along = math.cos(p) * math.sin(q) - math.sin(p) * math.cos(q) * math.cos(east)
    cosine = math.sin(p) * math.sin(q) + math.cos(p) * math.cos(q) * math.cos(east)
    return 6371.0088 * math.atan2(math.hypot(across, along), cosine)


def location(kind, fitted):
    """The library's default range, checked against the greatest distance."""
    width = kind.range
    if width is None:
        places = set(known(fitted))
        table = dict(zip(kind.sources(""), zip(*places or [(0, 0)], strict=True), strict=True))
        width = gk.fit({n: list(v) for n, v in table.items()}, {"": kind}).columns[""].range
        greatest = max((kilometres(a, b) for a in places for b in places), default=0)
        assert 0.95 * greatest - 1e-9 <= width <= greatest + 1e-9
    return lambda a, b: capped(kilometres(a, b), width, kilometres(a, b) < 1e-9)


def partial_function(kind, fitted):
    """A function of two present values, which gives None where they cannot be compared."""
    match kind:
        case gk.Numeric():
            return numeric(kind, fitted)
        case gk.Ordinal():
            return ordinal(kind, fitted)
        case gk.Binary(asymmetric=True):
            return lambda a, b: float(a != b) if a or b else None
        case gk.Circular(period):
            return lambda a, b: min((a - b) % period, (b - a) % period) / (period / 2)
        case gk.Tags():
            return lambda a, b: jaccard({*a}, {*b}) if a or b else None
        case gk.Text():
            return lambda a, b: jaccard(trigrams(a), trigrams(b))
        case gk.Location():
            return location(kind, fitted)
        case gk.Shares():
            return lambda a, b: sum(abs(p - q) for p, q in zip(a, b, strict=True)) / 2
    return lambda a, b: float(a != b)


def values_of(table, name, kind):
    if isinstance(kind, gk.Location):
        places = zip(table[kind.latitude], table[kind.longitude], strict=True)
        return [None if None in place else place for place in places]
    if not isinstance(kind, gk.Shares):
        return table[name]
    rows = zip(*(table[column] for column in kind.columns), strict=True)
    return [None if None in row or not any(row) else [v / sum(row) for v in row] for row in rows]


def partials(x, y, fitted, name, kind, missing="skip", mean=None):
    """One variable's partial distances, NaN where it is not compared."""
    function = partial_function(kind, values_of(fitted, name, kind))

    def partial(a, b):
        if a is None or b is None:
            return {"distinct": float((a is None) != (b is None)), "average": mean}.get(missing)
        return function(a, b)

    rows, columns = values_of(x, name, kind), values_of(y, name, kind)
    return np.array([[partial(a, b) for b in columns] for a in rows], float)


def mean(table, name, kind):
    """The mean partial distance over the pairs that can be compared, or None."""
    pairs = partials(table, table, table, name, kind)[
        np.triu_indices(len(table[kind.sources(name)[0]]), 1)
    ]
    return None if np.isnan(pairs).all() else np.nanmean(pairs)


def means(table, columns):
    """The library's rounded means, checked against the exact ones."""
    found = gk.fit(table, columns).means
    for name, kind in columns.items():
        exact = mean(table, name, kind)
        assert found[name] is None if exact is None else abs(found[name] - exact) < 3e-5
    return found


def matrix(x, y=None, fitted=None, *, columns, weights=None, missing="skip"):
    other = x if y is None else y
    fitted = fitted or (x if y is None else {name: x[name] + y[name] for name in x})
    total = presence = 0
    fills = means(fitted, columns) if missing == "average" else {}
    for name, kind in columns.items():
        partial = partials(x, other, fitted, name, kind, missing, fills.get(name))
        weight = (weights or {}).get(name, 1)
        total = total + weight * np.nan_to_num(partial)
        presence = presence + weight * ~np.isnan(partial)
    with np.errstate(invalid="ignore"):
        distances = total / presence
    if y is None:
        np.fill_diagonal(distances, 0)
    return distances
