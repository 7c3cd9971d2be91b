"""An assessment's figures, and what they mean in plain words."""

import html
from dataclasses import dataclass

import numpy as np

from ....engine.terms import Floats
from ....table import Name
from .evidence import Evidence, Finding

_EMPTY_BORDER = 0.7  # the depth of the dip between normal groups about 4.5 deviations apart
_FAINT = 0.15  # a mean silhouette; a rule of thumb
_NO_DIP = 0.5  # standard errors
_FEW_ROWS = 50  # a cluster; with fewer, groups 3.5 standard deviations apart are often missed
_STABLE, _DISSOLVED = 0.75, 0.6  # after Hennig (2008)
_MUCH_NOISE = 0.25  # of the rows; a rule of thumb
_MOST_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """The result of `assess`. It prints as its verdict.

    Attributes
    ----------
    finding : {"groups", "continuum", "none"}
        "groups" if there is evidence of separate groups. Without it, "continuum" if the columns go
        together, and "none" if they do not.
    separation : float
        How much thinner the rows lie between neighbouring clusters than at their centres, on
        average: 0 for slices of one cloud, and 1 for empty space.
    silhouette, shuffled : float
        The clusters' mean silhouette, and that of as many clusters in shuffled columns.
    stability : ndarray
        For each cluster, its mean Jaccard index over the resamples: stable from 0.75, and not to
        be trusted below 0.6. NaN if no resample held any of its rows.
    restates : list
        Up to three columns from which the clusters can be read off, if there are such.
    verdict : str
        What to make of all that.

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 3, 90, 91, 92, 93], "y": [1, 0, 3, 2, 71, 70, 73, 72]}
    >>> gk.assess(table, gk.kmedoids(table, 2)).silhouette > 0.9
    True
    """

    finding: Finding
    separation: float
    silhouette: float
    shuffled: float
    stability: Floats
    restates: list[Name]
    verdict: str

    def __repr__(self) -> str:
        return self.verdict.replace(". ", ".\n")

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.verdict)}</p>"


def on_finding(
    evidence: Evidence, silhouette: float, rows: int, alone: Name | None, is_weighted: bool
) -> str:
    """`alone` is a measurement that gives the clusters away, and which no other column follows."""
    figure = f"(mean silhouette {silhouette:.2f})"
    if evidence.finding != "groups":
        is_small = rows < _FEW_ROWS * (len(evidence.borders) + 1)
        worth = f"{rows} effective rows" if is_weighted else f"{rows} rows"
        doubt = f" With only {worth}, groups could have been missed." * is_small
        if evidence.finding == "continuum":
            return (
                "The columns vary together, but there is no evidence that a gap divides the "
                f"clusters {figure}, so use them as bands along a scale.{doubt}"
            )
        unrelated = ", nor of columns that vary together" * (not evidence.followed)
        return (
            f"There is no evidence of groups here{unrelated} {figure}, so use the clusters as "
            f"convenient slices.{doubt}"
        )
    joined = [each.clusters for each in evidence.borders[:-1] if each.score < _NO_DIP]
    if joined:
        pairs = "; ".join(f"{a} and {b}" for a, b in sorted(joined)[:_MOST_NAMED])
        return (
            f"The table has real groups {figure}, but no gap shows between some clusters, which "
            f"may be parts of one: {pairs}."
        )
    if alone is not None:
        return (
            f"The clusters are real but rest on '{alone}' alone, whose values fall into separate "
            f"groups {figure}."
        )
    if min(each.depth for each in evidence.borders) >= _EMPTY_BORDER:
        return f"The clusters are real and well separated {figure}."
    if silhouette < _FAINT:
        return (
            f"There is evidence of groups, but the clusters run into each other {figure}, so "
            "describe them as tendencies."
        )
    return f"The clusters are real but overlap {figure}, so treat their borders with care."


def on_noise(share: float) -> str:
    if share < _MUCH_NOISE:
        return ""
    return f"{share:.0%} of the rows are in no cluster, so the clusters describe only the rest."


def on_restating(names: list[Name], is_cut: bool, others_follow: bool) -> str:
    named = _joined([f"'{name}'" for name in names])
    if others_follow:
        return f"They restate {named}, which you already have. They also differ in other columns."
    how = "cut up" if is_cut else "restate"
    leave = "it" if len(names) == 1 else "them"
    return f"They merely {how} {named}: leave {leave} out, or weigh {leave} less, to find more."


def on_stability(stability: Floats, is_real: bool) -> str:
    dissolved = np.flatnonzero(stability < _DISSOLVED).tolist()
    shaky = np.flatnonzero((stability >= _DISSOLVED) & (stability < _STABLE)).tolist()
    if len(dissolved) == len(stability):
        return "None of them comes back when the rows are resampled: other data would give others."
    if not dissolved and not shaky:
        return (
            f"{'They all' if is_real else 'The same slices'} come back when the rows are resampled."
        )
    said = []
    if dissolved:
        verb, it = ("falls", "it") if len(dissolved) == 1 else ("fall", "them")
        said.append(f"{_clusters(dissolved)} {verb} apart (do not build on {it})")
    if shaky:
        said.append(
            f"{_clusters(shaky)} {'comes' if len(shaky) == 1 else 'come'} back only in part"
        )
    return f"When the rows are resampled, {', and '.join(said)}."


def on_range(k: int, tried: list[int]) -> str:
    if len(tried) < 2 or min(tried) < k < max(tried):
        return ""
    if k == 2 != max(tried):
        return "Two clusters scored best; ask for more to see finer groups."
    return (
        f"The choice of {k} clusters is at the end of the range tried, {min(tried)} to "
        f"{max(tried)}, so {'more' if k == max(tried) else 'fewer'} may fit better."
    )


def _clusters(numbers: list[int]) -> str:
    if len(numbers) > _MOST_NAMED:
        return f"{len(numbers)} clusters"
    return f"cluster{'s' * (len(numbers) > 1)} {_joined(list(map(str, numbers)))}"


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
