"""The method "latent": a search on a few thousand rows, refined on more, then applied to all."""

from dataclasses import replace
from functools import cache

import numpy as np

from ...._util.blas import one_blas_thread
from ....engine.scheduler import Scheduler
from ....errors import Option, warn
from ....metric.definition import Definition
from ....metric.weights import balanced_weights, units
from ....sums import Sums
from ...silhouettes import mean_silhouette
from ..method import Data, Fit, Settings
from ..numbering import largest_first
from ..select_k import counts_to_try, select_k
from . import em
from .histograms import MANY_FEATURES, Histograms
from .model import LatentModel
from .sample import Sample
from .search import Search

# Rules of thumb: more rows changed little but the time.
_SEARCHED_ROWS, _SEARCHED_A_CLUSTER = 2000, 50
_REFINED_ROWS, _REFINED_CELLS, _REFINING_STEPS = 20_000, 1_000_000, 5
_SHARPENING_STEPS = 3
_FEWEST_FOR_THREADS = 1000  # rows
_USUAL_CLUSTERS = 8  # up to which a k has the same starts whichever others are tried

# Tuned as the constants in search.py. Below the least gain, in nats, the silhouette decides.
_SILHOUETTE_POWER, _LEAST_GAIN = 0.4, 0.05


def fit_latent(data: Data, settings: Settings, scheduler: Scheduler) -> Fit:
    if data.definition.missing == "distinct" and not settings.is_trial:
        warn(
            "Latent classes leave gaps out, in spite of ",
            Option("missing", "distinct"),
            ". For clusters that follow the gaps, use ",
            Option("method", "kmedoids"),
            ".",
        )
    most = max(_USUAL_CLUSTERS, settings.counts[-1])
    searched = max(_SEARCHED_ROWS, _SEARCHED_A_CLUSTER * most)
    refined = max(searched, min(_REFINED_ROWS, _REFINED_CELLS // len(data.values)))
    with one_blas_thread():
        sample = Sample.of(data, refined)
        definition = (
            data.definition if settings.is_trial else _with_weights(data.definition, sample)
        )
        model = LatentModel([], np.zeros((1, 1, 0), np.float32), np.zeros((1, 1), np.float32))
        scores: dict[int, float] = {}
        if sample.features:
            search = sample.search(searched, most, np.random.default_rng(settings.seed))
            best, scores = _select(definition, sample, search, settings, scheduler)
            model = LatentModel.of(sample.features, _refined(best, sample))
    labels, probabilities = model.likeliest(data, scheduler.quiet())
    numbered = largest_first(labels, data.weights)
    order = np.empty(numbered.max() + 1, np.intp)
    order[numbered[labels >= 0]] = labels[labels >= 0]
    had_empty, model = len(order) < len(model.log_priors), model.with_clusters(order)
    if had_empty:
        numbered, probabilities = model.likeliest(data, scheduler.quiet())
    return Fit(definition, numbered, scores, lambda: model, probabilities)


def _with_weights(definition: Definition, sample: Sample) -> Definition:
    """Structure weights, for the medoids and for maps, unless the user asked for others."""
    if definition.weighted:
        return definition
    means = dict.fromkeys(definition.kinds) | sample.mean_distances()
    weights = sample.structure.weights(balanced_weights(means, units(means, definition.groups)))
    if not any(weights[name] for name in sample.data.values):
        return definition
    # A variable that is constant in the sample must stay, or a row could seem to have no value.
    least = min(weight for weight in weights.values() if weight)
    weights = {
        name: (weight or least) * (name in sample.data.values) for name, weight in weights.items()
    }
    return replace(definition, weights=weights, weighted=True, learnt="structure")


def _select(
    definition: Definition, sample: Sample, search: Search, settings: Settings, scheduler: Scheduler
) -> tuple[em.Mixtures, dict[int, float]]:
    """A k's score is its gain in likelihood as Akaike corrects it, times a root of its mean
    silhouette. The gain alone slices clusters ever finer, and the silhouette alone says 2."""
    # With few columns the histograms have far more parameters than the table can tell apart.
    rows, cost = len(search.coordinates), search.cost * min(1, len(sample.features) / MANY_FEATURES)

    @cache
    def plain(k: int) -> em.Mixtures:
        return search.plain(k, np.random.default_rng([settings.seed, k]), settings.is_trial)

    @cache
    def sums() -> Sums:
        searched = sample.data._replace(definition=definition).take(np.arange(rows))
        return Sums(searched.encoded().terms, 1.0, "Clustering")

    def partition(k: int) -> tuple[em.Mixtures, int]:
        found = search.best(plain(k), np.random.default_rng([settings.seed, k, 1]))
        return found, int(found.cluster_counts[0])

    def score(found: em.Mixtures, stage: Scheduler) -> float:
        width = mean_silhouette(
            sums(), largest_first(found.labels[0]), stage, sample.row_weights(rows)
        )
        _, k, nodes, _ = found.posteriors.shape
        gain = found.gains[0] - cost * (k - 1 + (nodes > 1))
        if nodes > 1 and k < rows and plain(k + 1).gains[0] > found.gains[0]:
            gain = plain(k).gains[0] - cost * (k - 1)  # one more cluster beats the factor
        return float(max(width, 0) ** _SILHOUETTE_POWER * max(gain, _LEAST_GAIN))

    # Each k is a task, the slowest first. With few rows, NumPy's calls are too short to share.
    counts, stages = counts_to_try(settings, rows)[::-1], scheduler.stages(2)
    fitted = next(stages).map(partition, counts, 1 if rows < _FEWEST_FOR_THREADS else None)
    found = dict(zip(counts, fitted, strict=True))
    return select_k(settings, rows, lambda k, _: found[k], score, next(stages))


def _refined(found: em.Mixtures, sample: Sample) -> em.Mixtures:
    weights = sample.row_weights(len(sample.positions))
    data = Histograms.of(sample.features, sample.codes, sample.powers, weights, is_final=True)
    steps = _REFINING_STEPS if len(data.flags) > found.posteriors.shape[-1] else _SHARPENING_STEPS
    posteriors = em.expect(data, found.log_ratios, found.log_priors)[0]
    refined = em.fit(data, posteriors, steps, found.slopes)
    return refined if refined.cluster_counts[0] >= found.cluster_counts[0] else found
