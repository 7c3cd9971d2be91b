"""The call that says whether clusters are real."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...._util.blas import one_blas_thread
from ....engine.scheduler import Progress, Scheduler
from ....engine.terms import Floats, Integers
from ....errors import GowerError, check_count
from ....metric.gower import definition_of
from ....table import read_table
from ...weighting import by_priority, in_lightest, thinned
from ..latent.sample import Sample
from ..method import Data
from ..methods import METHODS
from ..result import Clustering, labels_of, weights_of
from .evidence import weigh_evidence
from .refits import Refits, silhouette_of
from .restating import restating
from .verdict import Assessment, on_finding, on_noise, on_range, on_restating, on_stability

_MOST_CLUSTERS = 100
# Rules of thumb: for the silhouette, to resample from, and to look for groups in.
_MOST_ROWS, _RESAMPLED_ROWS, _TESTED_ROWS = 100_000, 10_000, 1000
_FEWEST_TESTED_ROWS = 20


def assess(
    table: Any,
    found: Clustering,
    *,
    row_weights: Any = None,
    resamples: int = 100,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Assessment:
    """Say whether clusters are natural groups, survive resampling, and say anything new.

    Parameters
    ----------
    table : table
        The rows that were clustered, or others like them. Of more than 100,000, a sample is used.
    found : Clustering
        From `cluster` or `load`, with 2 to 100 clusters.
    row_weights : name or sequence, optional
        By default those that the clusters were found with, as for `Clustering.summary`. The
        verdict is on the population, and rests on no more evidence than the rows give.
    resamples : int
        Bootstrap samples, each cut to 1,000 distinct rows, or 20 for each cluster.
    seed : int
        The same seed gives the same result on any number of threads.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Assessment

    Examples
    --------
    >>> table = {"member": [True, False] * 20, "age": [20, 30, 40, 50, 35] * 8}
    >>> gk.assess(table, gk.kmedoids(table, 2)).restates
    ['member']
    """
    if not isinstance(found, Clustering):
        raise GowerError(f"found must come from gowerkit.cluster or load, not {found!r:.60}.")
    scheduler, definition = Scheduler(threads, progress), definition_of(found.metric)
    own = definition.align(table := read_table(table))
    labels = labels_of(found, own, scheduler.quiet())
    weights = weights_of(found, table, row_weights, labels)[0]
    if not 2 <= found.k <= _MOST_CLUSTERS:
        raise GowerError(
            f"Only 2 to {_MOST_CLUSTERS} clusters can be assessed, not {found.k}. For more, "
            "look at gowerkit.silhouette."
        )
    if np.count_nonzero(np.bincount(labels + 1, weights)[1:]) < 2:
        raise GowerError("The table's rows fall into fewer than two of the clusters.")
    resamples, seed = check_count("resamples", resamples), check_count("seed", seed, 0)
    if definition.undefined is None:  # a trial can leave two rows with nothing to compare
        definition = replace(definition, undefined=1.0)
    data = Data.of(definition, own)._replace(
        weights=None if weights is None else in_lightest(weights)
    )
    rows = np.flatnonzero(data.has_value() if weights is None else data.has_value() * weights)
    random = np.random.default_rng(seed)
    count, rows = len(rows), random.permutation(rows)[:_MOST_ROWS]
    with one_blas_thread():
        silhouette = silhouette_of(data.take(rows), labels[rows], scheduler.quiet())
        data, labels = data.take(rows[:_RESAMPLED_ROWS]), labels[rows[:_RESAMPLED_ROWS]]
        refits = Refits(data, labels, found.k, METHODS[found.method], found.options, count, seed)
        shuffled = refits.shuffled_silhouette(scheduler.quiet())
        noise = float(np.average(labels < 0, weights=data.weights))
        if data.weights is not None:
            drawn = _like_the_population(data.weights, random)
            data, labels = data.take(drawn)._replace(weights=None), labels[drawn]
            count = round(count * len(drawn) / len(refits.labels))
        sample = Sample.of(data, _TESTED_ROWS)
        evidence = weigh_evidence(sample, labels[sample.positions], seed, scheduler.quiet())
        stability = refits.stability(resamples, scheduler)
    placed = np.flatnonzero(labels >= 0)
    names, is_cut = restating(definition.variables(data.take(placed).values), labels[placed])
    others_follow = not evidence.followed.isdisjoint(names)
    alone = names[0] if is_cut and not others_follow else None
    if evidence.finding == "groups" and is_cut:
        names = []  # separate groups differ in their measurements, and restate none
    elif evidence.finding == "groups" and names and not others_follow:
        evidence = evidence._replace(finding="continuum" if evidence.followed else "none")
    tried = list(found.scores) if found.fitted_sizes is None else []
    sentences = [
        on_noise(noise),
        on_finding(evidence, silhouette, count, alone, weights is not None),
        on_restating(names, is_cut, others_follow) if names else "",
        on_stability(stability, evidence.finding == "groups"),
        on_range(found.k, tried) if evidence.finding != "none" else "",
    ]
    depth = float(np.clip(np.mean([each.depth for each in evidence.borders] or 0), 0, 1))
    verdict = " ".join(filter(None, sentences))
    return Assessment(evidence.finding, depth, silhouette, shuffled, stability, names, verdict)


def _like_the_population(weights: Floats, random: np.random.Generator) -> Integers:
    """Different rows, drawn in proportion to their weights. The tests for groups hold for such a
    sample. They would not for one with copies, or one so large that light rows must fill it."""
    count = max(len(thinned(weights)), _FEWEST_TESTED_ROWS)
    return np.sort(by_priority(weights, random)[0][:count])
