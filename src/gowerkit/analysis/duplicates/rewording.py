"""Pairs across two lists that seldom spell a name alike, such as two shops' titles for a product.

The bands of agreement cannot tell a title's rewording from another model of the same product. What
tells is how far a row's most similar title leads the next few.
"""

from typing import NamedTuple

import numpy as np

from ..._util.distinct import one_row_each
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers, Mask
from .candidates import candidate_pairs
from .records import PAIRS_A_TASK, Records
from .texts import TextComparison

_LEAST_SURPLUS = 3  # standard deviations
# Strangers' cosines thin out by e^_SHARPNESS for each unit, from that of a row's _RIVAL-th most
# similar. These were tuned on two lists of products, whole and with parts of each left out.
_SHARPNESS, _RIVAL, _LEAST_RIVAL, _LEAD_AT_EVENS = 20, 3, 0.15, 0.22
_CODE_WORTH = 0.15  # in cosine, of having the same model number, and against having another
_HOPELESS = -8  # log-odds


class Rewordings(NamedTuple):
    first: Integers
    second: Integers
    log_odds: Floats
    are_anchors: Mask


def find_rewordings(
    records: Records, names: list[TextComparison], anchors: int, scheduler: Scheduler
) -> Rewordings | None:
    """None unless shared words show more pairs across the lists than their ordinary `anchors`."""
    shared = _sharing_a_word(records, names)
    surplus = _surplus_across(records.are_other, *np.divmod(shared, len(records)))
    if surplus <= anchors:
        return None
    first, second = candidate_pairs([*names], scheduler, records.are_other)

    def mean_cosine(span: tuple[int, int]) -> Floats:
        a, b = first[slice(*span)], second[slice(*span)]
        each = [own.cosines(a, b) + _CODE_WORTH * own.code_signs(a, b) for own in names]
        return np.asarray(np.mean(each, axis=0))

    cosines = np.concatenate(scheduler.map(mean_cosine, spans(len(first), PAIRS_A_TASK)))
    rivals = _rival_cosines(len(records), first, second, cosines)
    log_odds = _SHARPNESS * (cosines - (rivals[first] + rivals[second]) / 2 - _LEAD_AT_EVENS)
    sharing = np.flatnonzero(np.isin(first * len(records) + second, shared))
    are_anchors = np.zeros(len(first), bool)
    are_anchors[sharing[np.argsort(-log_odds[sharing], kind="stable")[:surplus]]] = True
    kept = log_odds > _HOPELESS
    return Rewordings(first[kept], second[kept], log_odds[kept], are_anchors[kept])


def _sharing_a_word(records: Records, names: list[TextComparison]) -> Integers:
    """The pairs with a word that no third record has, as lower * records + higher."""
    found = [np.empty(0, np.int64)]
    for own in names:
        known = np.flatnonzero(own.codes >= 0)
        ends = np.sort(known[one_row_each(own.codes[known])][own.sharing_own_word()], axis=0)
        found.append(ends[0] * len(records) + ends[1])
    return np.unique(np.concatenate(found))


def _surplus_across(are_other: Mask, first: Integers, second: Integers) -> int:
    """How many of the pairs are not chance's, which would find a similar row in either list."""
    share = 2 * are_other.mean() * (1 - are_other.mean())
    surplus = (are_other[first] != are_other[second]).sum() - share * len(first)
    is_clear = surplus > _LEAST_SURPLUS * np.sqrt(len(first) * share * (1 - share))
    return int(surplus / (1 - share)) if is_clear else 0


def _rival_cosines(count: int, first: Integers, second: Integers, cosines: Floats) -> Floats:
    ends, cosines = np.append(first, second), np.tile(cosines, 2)
    order = np.lexsort((-cosines, ends))
    places = ends[order].searchsorted(np.arange(count)) + _RIVAL - 1
    rivals = cosines[order].take(places, mode="clip")
    return np.where(np.bincount(ends, minlength=count) < _RIVAL, 0, rivals).clip(_LEAST_RIVAL)
