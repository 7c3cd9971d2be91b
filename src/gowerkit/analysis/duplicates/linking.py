"""From records to scored pairs and groups."""

import itertools
from typing import NamedTuple

import numpy as np

from ..._util.sampling import fixed_sample
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers
from .candidates import candidate_pairs
from .crowds import find_crowds, too_large_to_link
from .evidence import Pairs, Variables
from .groups import average_linkage
from .levels import Levels
from .model import Model, Posteriors, fit_model, probability
from .partners import exclusive_log_odds, have_each_thing_once
from .records import PAIRS_A_TASK, Records
from .rewording import find_rewordings
from .texts import TextComparison

_MOST_FITTED = 100_000  # pairs
_HOPELESS = -6  # log-odds, even if no variable counts more than 1 against the pair
_NEGLIGIBLE = 0.01  # probability
_MOST_SUPPORT = 1  # beside a reworded name, which a description would count again


class Links(NamedTuple):
    """A record that stands for several rows is paired with itself."""

    pairs: Pairs
    probabilities: Floats
    leaders: Integers  # the record that stands for each one's group
    model: Model
    look_alikes: Floats  # how many candidates each of the model's classes has


def link(records: Records, scheduler: Scheduler) -> Links:
    stages, quiet = scheduler.stages(2), scheduler.quiet()
    first, second = candidate_pairs(records.comparisons, next(stages))
    copied = np.flatnonzero(records.copies > 1)
    first, second = np.append(copied, first), np.append(copied, second)
    levels = _levels(records, first, second, next(stages))
    crowds = find_crowds(records, first, second, levels)
    if (crowds[records.counted] != records.counted).any():
        records.count_only(np.unique(crowds[records.counted]), quiet)
    variables = Variables.of(records, quiet)
    pairs = _hopeful(records, variables, first, second, levels, _HOPELESS, quiet)
    pairs, reworded = _with_rewordings(records, variables, pairs, quiet)
    model = _fitted(records, variables, pairs)
    log_odds, support, look_alikes = _judged(model, pairs, quiet)
    chances = model.probabilities(pairs, log_odds, support)
    if (across := pairs.are_across).any():
        if reworded is not None:
            log_odds[across] = reworded + support[across].clip(max=_MOST_SUPPORT)
        log_odds[across] = _with_one_partner(records, pairs, log_odds, chances)
        chances = model.probabilities(pairs, log_odds, support)
        if reworded is not None:
            chances[across], look_alikes[:] = probability(log_odds[across]), 0
    likely = np.flatnonzero(chances > _NEGLIGIBLE)
    pairs, chances = pairs.take(likely), chances[likely]
    start = too_large_to_link(crowds)
    leaders = average_linkage(len(records), pairs.first, pairs.second, chances, start)
    next(stages, None)
    return Links(pairs, chances, leaders, model, look_alikes)


def _levels(records: Records, first: Integers, second: Integers, scheduler: Scheduler) -> Levels:
    levels = np.empty((len(records.comparisons), len(first)), np.uint8)

    def compare(span: tuple[int, int]) -> None:
        levels[:, slice(*span)] = records.levels(first[slice(*span)], second[slice(*span)])

    scheduler.run(compare, spans(len(first), PAIRS_A_TASK))
    return levels


def _hopeful(
    records: Records,
    variables: Variables,
    first: Integers,
    second: Integers,
    all_levels: Levels,
    hopeless: float,
    scheduler: Scheduler,
) -> Pairs:
    """The pairs whose log-odds could be above `hopeless`."""

    def weigh(span: tuple[int, int]) -> Pairs:
        a, b = first[slice(*span)], second[slice(*span)]
        levels, rarities = all_levels[:, slice(*span)], records.rarities(a, b)
        across = records.are_other[a] != records.are_other[b]
        pairs = Pairs(a, b, levels, rarities, variables.anchors(levels, rarities), across)
        promise = variables.evidence(variables.prior_rates, levels, rarities).clip(-1).sum(axis=0)
        is_hopeful = promise - np.log(len(records)) > hopeless
        return pairs.take(np.flatnonzero(is_hopeful | pairs.are_anchors))

    return Pairs.joined(scheduler.map(weigh, spans(len(first), PAIRS_A_TASK) or [(0, 0)]))


def _with_rewordings(
    records: Records, variables: Variables, pairs: Pairs, scheduler: Scheduler
) -> tuple[Pairs, Floats | None]:
    """If two lists word their names differently, other pairs across them, and their log-odds."""
    named = itertools.compress(records.comparisons, variables.are_names)
    names = [own for own in named if isinstance(own, TextComparison)]
    anchors = int((pairs.are_anchors & pairs.are_across).sum())
    found = find_rewordings(records, names, anchors, scheduler) if records.are_other.any() else None
    if found is None:
        return pairs, None
    levels = _levels(records, found.first, found.second, scheduler)
    across = _hopeful(records, variables, found.first, found.second, levels, -np.inf, scheduler)
    across = across._replace(are_anchors=across.are_anchors | found.are_anchors)
    return Pairs.joined([pairs.take(np.flatnonzero(~pairs.are_across)), across]), found.log_odds


def _fitted(records: Records, variables: Variables, pairs: Pairs) -> Model:
    others, count = int(records.are_other.sum()), len(pairs.first)
    across = others * (len(records) - others)
    all_pairs = np.array([len(records) * (len(records) - 1) / 2 - across, across])
    sample = np.sort(fixed_sample(count, _MOST_FITTED))
    return fit_model(variables, pairs.take(sample), all_pairs, len(sample) / count if count else 1)


def _judged(model: Model, pairs: Pairs, scheduler: Scheduler) -> Posteriors:
    tasks = spans(len(pairs.first), PAIRS_A_TASK) or [(0, 0)]
    parts = scheduler.map(lambda span: model.posteriors(pairs.take(slice(*span))), tasks)
    log_odds, support, sizes = zip(*parts, strict=True)
    return Posteriors(np.concatenate(log_odds), np.concatenate(support), np.sum(sizes, axis=0))


def _with_one_partner(records: Records, pairs: Pairs, log_odds: Floats, chances: Floats) -> Floats:
    """The log-odds of the pairs across two lists, which are rivals if neither repeats itself."""
    within, across = ~pairs.are_across, pairs.are_across
    leaders = average_linkage(
        len(records), pairs.first[within], pairs.second[within], chances[within]
    )
    if not have_each_thing_once(leaders, records.are_other):
        return log_odds[across]
    ends = leaders[pairs.first[across]], leaders[pairs.second[across]]
    return exclusive_log_odds(*ends, log_odds[across], records.are_other)
