"""What sets each cluster apart: the columns with the largest effects, in words."""

from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from ..._util.result_table import ResultTable, weight_format
from ..._util.sampling import fixed_sample
from ...columns.phrases import shares_compared
from ...columns.tags import Tagged
from ...engine.terms import Floats, Integers
from ...metric.binning import Codes, Intervals, choose_features
from ...table import Name, Table
from ..weighting import effective_rows, resampled
from .medoids import sample_members, weighted_members
from .method import Data

# Rules of thumb.
_SAMPLE_A_CLUSTER = 500  # rows, to rank the variables
_QUOTED_ROWS = 10_000  # for shares and medians, which are then good to about a point
_MOST_DESCRIBED, _MOST_SIBLINGS = 200, 30  # clusters
_MOST_TRAITS, _MOST_EXTRA_TRAITS = 3, 2
_LEAST_EFFECT = 0.1
_CLEARER = 0.25  # how much better a further column must tell a cluster from another
_MANY_GAPS = 0.1  # of the rows, from which a trait says that it is of those with a value
_FEWEST_KNOWN = 0.25  # of a cluster's rows, below which their values do not describe it
# Also rules of thumb: the effect that chance gives, times the root of the rows on the smaller side.
_CHANCE_OF_RANGES = 0.8
_CHANCE_OF_LABELS = 0.3  # and times the root of the number of labels
_MOST_CHANCE = 0.75  # of an effect, so that the clusters of a tiny table still get traits


class Trait(NamedTuple):
    column: Name
    effect: float
    text: str


class Profile(ResultTable):
    """What sets each cluster apart: a row for each.

    It prints as a table, iterates as dicts, gives a column by ``[field]``, and has `to_pandas`,
    `to_polars` and `to_dict`. The fields are cluster, size, share, medoid (its position),
    row (its record), columns (those that set it apart) and traits (how, in words).

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> gk.cluster(table, 2).profile()["size"]
    [3, 2]
    """

    formats = {"cluster": "d", "size": ",", "share": ".1%", "medoid": "d"}

    def __init__(
        self,
        sizes: list[float],
        medoids: list[int],
        centers: list[dict[Name, Any]],
        traits: list[list[Trait]],
    ) -> None:
        total = sum(sizes) or 1
        if isinstance(total, float):  # sums of row weights
            self.formats = {**self.formats, "size": weight_format(total)}
        super().__init__(
            [
                {
                    "cluster": cluster,
                    "size": size,
                    "share": size / total,
                    "medoid": medoids[cluster],
                    "row": centers[cluster],
                    "columns": [trait.column for trait in traits[cluster]],
                    "traits": [f"{trait.column}: {trait.text}" for trait in traits[cluster]],
                }
                for cluster, size in enumerate(sizes)
            ],
            ["cluster", "size", "share", "medoid", "row", "columns", "traits"],
        )

    def _shown(self) -> list[str]:
        return list(self.formats)

    def _footer(self) -> list[str]:
        described = (row for row in self._rows if row["traits"])
        return [f"Cluster {row['cluster']}: {'; '.join(row['traits'])}" for row in described]


class _Effects:
    """How well a variable tells two sets of rows apart, from 0 to 1, less what chance gives.

    It is Youden's index for the best range of values or set of labels: the share of the first rows
    that lie in it, less the share of the others. So numbers and labels are on one scale.
    It counts rows with a value, and is then scaled by the share of the first rows that have one.
    """

    def __init__(self, sample: Data, groups: Integers, weights: list[Floats]) -> None:
        """`groups` numbers each row's set from 0, and `weights` are those of each set's rows."""
        self._sizes = np.array([effective_rows(own) if len(own) else 0 for own in weights])
        self._weights, self._totals = np.concatenate(weights), np.array(list(map(np.sum, weights)))
        kinds, self.names = sample.definition.kinds, list(sample.values)
        self._tables: list[tuple[int, bool, Floats]] = []
        for feature in choose_features(kinds, sample.values, len(groups), with_modes=False):
            codes = feature.codes(kinds[feature.name], sample.values[feature.name])
            self._add(feature.name, isinstance(feature, Intervals), codes, feature.bins, groups)
        for name, values in sample.values.items():
            if (gaps := kinds[name].gaps(values)).any():
                self._add(name, False, gaps.view(np.int8), 2, groups)

    def _add(self, name: Name, is_ordered: bool, codes: Codes, bins: int, groups: Integers) -> None:
        cells = (groups * bins + codes)[codes >= 0]
        counts = np.bincount(cells, self._weights[codes >= 0], len(self._sizes) * bins)
        self._tables.append(
            (
                self.names.index(name),
                is_ordered,
                counts.reshape(-1, bins) / self._totals.clip(1)[:, None],
            )
        )

    def between(self, firsts: Floats, others: Floats) -> Floats:
        """[pair, variable], for pairs of mixtures of the sets, each given as [pair, set]."""
        effects = np.zeros((len(firsts), len(self.names)))
        for variable, is_ordered, shares in self._tables:
            sides = firsts @ shares, others @ shares
            known = [side.sum(axis=1, keepdims=True) for side in sides]
            apart = sides[0] / known[0].clip(1e-9) - sides[1] / known[1].clip(1e-9)
            effect = (
                np.ptp(np.cumsum(apart, axis=1), axis=1)
                if is_ordered
                else apart.clip(0).sum(axis=1)
            )
            rows = np.minimum(
                *(
                    (side > 0) @ self._sizes * own[:, 0]
                    for side, own in zip((firsts, others), known, strict=True)
                )
            )
            noise = _CHANCE_OF_RANGES if is_ordered else _CHANCE_OF_LABELS * shares.shape[1] ** 0.5
            chance = (noise / np.sqrt(rows.clip(1e-9))).clip(max=_MOST_CHANCE)
            effect = effect * (1 - chance) * known[0][:, 0] * (rows > 0)
            effects[:, variable] = np.maximum(effects[:, variable], effect)
        return effects


def find_traits(data: Data, labels: Integers, k: int) -> list[list[Trait]]:
    """Each cluster's traits against all other rows, and then any that tell it from a like one."""
    count, rows = min(k, _MOST_DESCRIBED), np.flatnonzero(data.has_value())
    groups = np.where((labels < 0) | (labels >= count), count, labels)[rows]
    if not count or (groups == groups[:1]).all():
        return [[] for _ in range(k)]
    weights = None if data.weights is None else data.weights[rows]
    places, shares = weighted_members(groups, count + 1, _SAMPLE_A_CLUSTER, weights)
    members = [rows[own] for own in places]
    sets = np.repeat(np.arange(count + 1), list(map(len, members)))
    effects = _Effects(data.take(np.concatenate(members)), sets, shares)
    alone = np.eye(count + 1)[:count]
    rest = np.bincount(groups, weights, minlength=count + 1) * (1 - alone)
    against_all = effects.between(alone, rest / rest.sum(axis=1, keepdims=True).clip(1))
    describer = _Describer(data, rows, groups, count)
    traits: list[list[Trait]] = [[] for _ in range(k)]
    held = [cluster for cluster in range(count) if len(members[cluster])]
    for cluster in held:
        ranked = np.argsort(-against_all[cluster], kind="stable")[: 3 * _MOST_TRAITS]
        found = (
            Trait(name, float(against_all[cluster, at]), text)
            for at in ranked[against_all[cluster, ranked] >= _LEAST_EFFECT]
            if (text := describer.contrast(cluster, name := effects.names[at]))
        )
        traits[cluster] = list(islice(found, _MOST_TRAITS))
    if 1 < len(held) <= _MOST_SIBLINGS:
        columns = [[effects.names.index(trait.column) for trait in own] for own in traits]
        pairs = effects.between(*alone[np.array(list(product(held, held))).T])
        for cluster, own in zip(held, np.split(pairs, len(held)), strict=True):
            siblings = {other: own[at] for at, other in enumerate(held) if other != cluster}
            traits[cluster] += _against_siblings(describer, cluster, siblings, columns)
    return traits


def standing_for(table: Table, rows: Integers, weights: Floats | None) -> Table:
    """Those rows, in proportion to any weights, so that plain shares and medians describe them."""
    if weights is None:
        return table.take(rows)
    return table.take(rows).repeating(resampled(weights[rows], _QUOTED_ROWS))


class _Gaps(NamedTuple):
    """Of one variable."""

    known: Integers  # each cluster's rows with a value
    shares: Floats  # of each cluster's rows without one
    overall: float


class _Describer:
    """Words for what a cluster has in a variable, from samples of its rows and of all."""

    def __init__(self, data: Data, rows: Integers, groups: Integers, count: int) -> None:
        weights, everyone = data.weights, rows
        most = _QUOTED_ROWS // min(count, 2) if weights is None else len(rows)
        if weights is None and len(rows) > _QUOTED_ROWS:
            everyone = rows[fixed_sample(len(rows), _QUOTED_ROWS)]
        self.data, self._rows, self._groups = data, rows, groups
        self._weights = np.ones(len(rows)) if weights is None else weights[rows]
        self._sizes = np.bincount(groups, self._weights, minlength=count)
        self._counts = np.bincount(groups, minlength=count)
        self._everyone = standing_for(data.table, everyone, weights)
        self._clusters = [
            standing_for(data.table, rows[own], weights) if len(own) else None
            for own in sample_members(groups, count, most)[:count]
        ]
        self._gaps: dict[Name, _Gaps] = {}

    def contrast(self, cluster: int, name: Name) -> str | None:
        own, kind = self._clusters[cluster], self.data.definition.kinds[name]
        gaps = self._gaps_in(name)
        lacking = gaps.shares[cluster]
        if lacking > 0.5 and lacking - gaps.overall >= _LEAST_EFFECT:
            return shares_compared("missing in", lacking, gaps.overall)
        if not own or 1 - lacking < _FEWEST_KNOWN:
            return None
        if isinstance(kind, Tagged):  # a tag's share is of all rows
            return kind.contrast(own, self._everyone, name)
        if lacking >= _MANY_GAPS:
            if not len(known := np.flatnonzero(~kind.gaps(kind.read(own, name)))):
                return None
            own = own.take(known)
        text = kind.contrast(own, self._everyone, name)
        return text and _of_rows_with_a_value(text, gaps, cluster)

    def against(self, cluster: int, other: int, name: Name) -> str | None:
        """Both clusters' typical values if they differ, and else the contrast with all rows."""
        kind = self.data.definition.kinds[name]
        lacking = self._gaps_in(name).shares[[cluster, other]].max()
        if 1 - lacking < _FEWEST_KNOWN:
            return self.contrast(cluster, name)
        own, theirs = (
            table and kind.typical(table, self.data.table, self._everyone, name)
            for table in (self._clusters[cluster], self._clusters[other])
        )
        if own and theirs and own != theirs:
            whom = " among those with a value" if lacking >= _MANY_GAPS else ""
            return f"{'mostly ' * kind.is_categorical}{own}{whom} (cluster {other}: {theirs})"
        return self.contrast(cluster, name)

    def _gaps_in(self, name: Name) -> _Gaps:
        if name not in self._gaps:
            gaps = self.data.definition.kinds[name].gaps(self.data.values[name])[self._rows]
            known = self._counts - np.bincount(self._groups[gaps], minlength=len(self._sizes))
            lacking = np.bincount(self._groups[gaps], self._weights[gaps], len(self._sizes))
            shares, overall = lacking / self._sizes.clip(1), lacking.sum() / self._sizes.sum()
            self._gaps[name] = _Gaps(known, shares, overall)
        return self._gaps[name]


def _of_rows_with_a_value(text: str, gaps: _Gaps, cluster: int) -> str:
    """A contrast that says whom its figures are of, where that is far from all rows."""
    own, opening, overall = text.partition(" (all rows: ")
    if gaps.shares[cluster] >= _MANY_GAPS:
        own += f" {'of' if own.endswith('%') else 'among'} the {gaps.known[cluster]:,} with a value"
    if opening and gaps.overall >= _MANY_GAPS:
        opening = " (all with a value: "
    return own + opening + overall


def _against_siblings(
    describer: _Describer, cluster: int, siblings: dict[int, Floats], columns: list[list[int]]
) -> list[Trait]:
    """Traits against the clusters that neither one's `columns` tell from this one."""
    names, extra = list(describer.data.values), list[Trait]()
    told = list(columns[cluster])

    def shortfall(other: int) -> float:
        return float(siblings[other].max() - siblings[other][told + columns[other]].max(initial=0))

    for other in sorted(siblings, key=shortfall, reverse=True):
        at = int(siblings[other].argmax())
        is_wanted = len(extra) < _MOST_EXTRA_TRAITS and shortfall(other) >= _CLEARER
        if is_wanted and (text := describer.against(cluster, other, names[at])):
            extra.append(Trait(names[at], float(siblings[other][at]), text))
            told.append(at)
    return extra
