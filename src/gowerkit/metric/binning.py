"""Any variable as one or more features with a few bins each, for methods that work by counting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from operator import index
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..columns import Kind
from ..columns.phrases import fewest_holders
from ..engine.terms import Floats, Integers
from ..table import Labels, Name
from ..table.values import Label
from .encoding import Values
from .modes import valleys

Codes = NDArray[np.int8]  # a bin for each row, or -1 for a gap

# Rules of thumb. 12 to 24 intervals gave the same clusters on the tables that were tried.
_INTERVALS, _MOST_LABELS, _MOST_TAGS = 18, 48, 24
# No interval reaches across a gap of this share of the range. Among few rows it must be wider.
_WIDE_GAP, _WIDE_AMONG_FEW = 0.04, 0.12


@dataclass(frozen=True)
class Feature:
    """Its bins are described without any value that only a few rows hold."""

    name: Name  # of its variable

    @property
    def bins(self) -> int:
        raise NotImplementedError

    def codes(self, kind: Kind, values: Any) -> Codes:
        raise NotImplementedError

    def checked(self) -> Self:
        """For one that was read from a file."""
        if self.bins > np.iinfo(np.int8).max:
            raise ValueError(f"{self.name!r} has {self.bins} bins")
        return self


@dataclass(frozen=True)
class Intervals(Feature):
    """Of one of the variable's terms, with about as many rows in each."""

    term: int
    edges: tuple[float, ...]
    period: float | None = None  # if the last interval is next to the first

    @property
    def bins(self) -> int:
        return len(self.edges) + 1

    def checked(self) -> Self:
        return replace(
            super().checked(), term=index(self.term), edges=tuple(map(float, self.edges))
        )

    def points(self, kind: Kind, values: Any) -> Floats:
        return kind.lines(values)[self.term].planes[0]

    def codes(self, kind: Kind, values: Any) -> Codes:
        points = np.ascontiguousarray(self.points(kind, values))
        codes = -np.isnan(points).view(np.int8)
        for edge in self.edges:  # several times quicker than a binary search among so few
            codes += (points > edge).view(np.int8)
        return codes


@dataclass(frozen=True)
class Modes(Intervals):
    """Which of a column's separate heaps a value is in. Ranks alone would not show them."""

    depth: float = 1.0  # of the deepest valley between them, from 0 to 1


@dataclass(frozen=True)
class Levels(Feature):
    """The common labels, and one more bin for all others."""

    labels: tuple[Label, ...]

    @property
    def bins(self) -> int:
        return len(self.labels) + 1

    def codes(self, kind: Kind, values: Labels) -> Codes:
        places = {label: at for at, label in enumerate(self.labels)}
        return np.append(values.find(places, len(places)), -1).astype(np.int8).take(values.codes)


@dataclass(frozen=True)
class HasTag(Feature):
    tag: Label

    @property
    def bins(self) -> int:
        return 2

    def codes(self, kind: Kind, values: Any) -> Codes:
        if (tags := kind.tags(values)) is None:
            raise ValueError(f"{self.name!r} holds no tags")
        codes, members = -tags.gaps().view(np.int8), tags.members
        if self.tag in members.positions:
            rows = np.repeat(np.arange(len(tags)), tags.sizes.clip(0))
            codes[rows[members.codes == members.positions[self.tag]]] = 1
        return codes


FEATURES = {each.__name__.lower(): each for each in (Intervals, Modes, Levels, HasTag)}


def choose_features(
    kinds: Mapping[Name, Kind], values: Values, rows: int, with_modes: bool = True
) -> list[Feature]:
    """From a sample of so many rows. A variable that tells none of them apart gets no feature."""
    fewest, features = fewest_holders(rows), list[Feature]()
    for name, own in values.items():
        if (held := kinds[name].tags(own)) is not None:
            tags = common_labels(held.distinct_members()[1], fewest, _MOST_TAGS)
            features += [HasTag(name, tag) for tag in tags]
        elif kinds[name].is_categorical:
            labels = common_labels(own, fewest, _MOST_LABELS)
            features += [Levels(name, labels)] if labels and len(own.used()) > 1 else []
        else:
            features += _intervals(name, kinds[name], own, fewest, with_modes)
    return features


def codes_of(features: list[Feature], kinds: Mapping[Name, Kind], values: Values) -> Codes:
    """Indexed [feature, row]."""
    return np.array([each.codes(kinds[each.name], values[each.name]) for each in features], np.int8)


def one_hot(codes: Codes, bins: Integers) -> NDArray[np.float32]:
    """Indexed [row, bin], with the features' bins side by side. A gap is in none."""
    starts = np.cumsum(bins) - bins
    flags = np.zeros((codes.shape[1], bins.sum()), np.float32)
    rows = np.arange(codes.shape[1])
    flags[rows, starts[:, None] + codes.clip(0)] = codes >= 0
    return flags


def common_labels(labels: Labels, fewest: int, most: int) -> tuple[Label, ...]:
    """The commonest first, of those that at least `fewest` rows have."""
    order = np.argsort(-labels.counts, kind="stable")[:most]
    return tuple(labels.values[code] for code in order if labels.counts[code] >= fewest)


def _intervals(name: Name, kind: Kind, values: Any, fewest: int, with_modes: bool) -> list[Feature]:
    features: list[Feature] = []
    for number, term in enumerate(kind.lines(values)):
        ordered = np.sort(term.planes[0][~term.missing()])
        if term.form.is_label or not len(ordered) or ordered[0] == ordered[-1]:
            continue
        places, depth = valleys(ordered) if with_modes else (ordered[:0], 0.0)
        dips = round_edges(ordered, np.searchsorted(ordered, places))
        cuts = np.append(_cuts(ordered, fewest), np.searchsorted(ordered, dips, "right"))
        # Values within half a circle have two ends, as those on a line do.
        has_ends = term.form.is_ordered or ordered[-1] - ordered[0] < term.cap
        period = None if has_ends else 2 * term.cap
        features.append(Intervals(name, number, round_edges(ordered, np.unique(cuts)), period))
        features += [Modes(name, number, dips, depth=depth)] if dips and not period else []
    return features


def _cuts(ordered: Floats, fewest: int) -> Integers:
    """At each wide gap, and at equal steps, unless those would leave a sliver beside a gap."""
    rows = len(ordered)
    count, side = int(np.clip(rows // fewest, 2, _INTERVALS)), int(np.clip(rows // 10, 2, fewest))
    steps = np.diff(ordered / 2)[side - 1 : rows - side]
    wide = np.clip(
        2 * np.log(rows) / rows, _WIDE_GAP, _WIDE_AMONG_FEW
    )  # twice the widest by chance
    gaps = side + np.flatnonzero(steps > wide * np.ptp(ordered / 2))
    equal = _equal_cuts(ordered, count)
    apart = np.abs(equal[:, None] - gaps).min(axis=1, initial=rows)
    return np.append(gaps, equal[apart > rows / count / 4])


def _equal_cuts(ordered: Floats, count: int) -> Integers:
    """Places where the value changes, for intervals of about equal size. A value that fills
    several gets one to itself."""
    changes = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    wanted = np.arange(1, count) * len(ordered) / count
    above = np.searchsorted(changes, wanted).clip(max=len(changes) - 1)
    below = (above - 1).clip(0)
    return np.asarray(
        changes[np.where(wanted - changes[below] < changes[above] - wanted, below, above)]
    )


def round_edges(ordered: Floats, cuts: Integers) -> tuple[float, ...]:
    """A round number between the values on either side of each cut, which gives neither away."""
    edges = []
    for low, high in zip(ordered[cuts - 1].tolist(), ordered[cuts].tolist(), strict=True):
        middle = low / 2 + high / 2
        near = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
        edges.append(next((each for each in near if abs(each - middle) < high / 4 - low / 4), low))
    return tuple(edges)
