"""What each variable's level says about a pair, and which pairs agree too well for chance.

As in Fellegi and Sunter (1969), "A theory for record linkage", each level has a rate m among
duplicates and u among strangers, and log(m / u) is its evidence.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._util.sampling import fixed_generator
from ...engine.scheduler import Scheduler, spans
from ...engine.terms import Floats, Integers, Mask
from .comparison import SHORT_LIST
from .levels import CONTAINED, DIGIT_SLIP, EQUAL, FIRST_BAND, LETTER_SLIP, LEVELS, MISSING, Levels
from .names import naming_variables
from .records import PAIRS_A_TASK, Records

# The rates m before any are learnt, by level. These and the constants below were tuned on public
# lists of people, places and products: as they are, with few duplicates left, and with none.
_TEXT_RATES = np.array([0, 75, 6, 3, 3, 1, 2, 2, 1.5, 1.5, 1, 1, 4]) / 100
_TEXT_STRANGER_RATES = np.array([0, 0, 0, 0, 0, 0, 0, 1, 3, 6, 10, 10, 70]) / 100  # in short lists
_UNEQUAL_NUMBERS = 0.1  # closeness is no evidence until it is learnt to be
_ANCHOR_MARGIN = 5  # chance gives an anchor to about one record in e^5
_TELLING = 3  # the rarity of a value that tells a duplicate from a namesake
_FEWEST_STRANGERS, _MOST_STRANGERS = 100_000, 2_000_000  # random pairs


class Pairs(NamedTuple):
    first: Integers
    second: Integers
    levels: Levels  # [variable, pair]
    rarities: Floats  # [variable, pair]
    are_anchors: Mask
    are_across: Mask  # the two tables

    def take(self, chosen: Integers | slice) -> "Pairs":
        return Pairs._make(field[..., chosen] for field in self)

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> "Pairs":
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))


@dataclass(frozen=True)
class Variables:
    """What is known of the variables before any pair is judged."""

    stranger_rates: Floats  # u, [variable, level]
    are_text: Mask
    are_names: Mask
    records: int

    @classmethod
    def of(cls, records: Records, scheduler: Scheduler) -> "Variables":
        comparisons = records.comparisons
        return cls(
            _stranger_rates(records, scheduler),
            np.array([own.is_text for own in comparisons]),
            np.isin(np.arange(len(comparisons)), naming_variables(comparisons)),
            len(records.counted),
        )

    @cached_property
    def prior_rates(self) -> Floats:
        rates = np.tile(_TEXT_RATES, (len(self.are_text), 1))
        unequal = _UNEQUAL_NUMBERS * self.stranger_rates[~self.are_text, CONTAINED:]
        rates[~self.are_text, CONTAINED:] = unequal
        return np.asarray(rates / rates.sum(axis=1, keepdims=True))

    def evidence(self, rates: Floats, levels: Levels, rarities: Floats) -> Floats:
        """[variable, pair]. Equal values count by their rarity, and others for no more."""
        with np.errstate(divide="ignore", invalid="ignore"):
            weights = np.log(rates / self.stranger_rates).astype(np.float32)
        weights[:, MISSING], weights[:, EQUAL] = 0, np.log(rates[:, EQUAL])
        evidence = np.array([own.take(at) for own, at in zip(weights, levels, strict=True)])
        capped = np.minimum(evidence, rarities)
        return np.asarray(np.where(levels == EQUAL, evidence + rarities, capped))

    def anchors(self, levels: Levels, rarities: Floats) -> Mask:
        """The pairs that agree on their names, and on more than chance explains."""
        names, is_text = levels[self.are_names], self.are_text[self.are_names, None]
        # Another digit in a name makes another model, flat or sequel.
        differ = (names > FIRST_BAND) | is_text & ((names == FIRST_BAND) | (names == DIGIT_SLIP))
        anchors = ~differ.any(axis=0) & (names != MISSING).any(axis=0)
        levels = levels[:, anchors]
        agreement = self._agreement(levels, rarities[:, anchors])
        # Beside the names only one variable counts, since a postcode and its town say the same.
        rarest = np.sort(agreement, axis=0)[-1 - len(names) :].sum(axis=0)
        size = np.log(self.records)
        are_rare = rarest >= min(size + _ANCHOR_MARGIN, size * len(levels) - 1)
        anchors[anchors] = are_rare & ~self._are_namesakes(levels, agreement)
        return np.asarray(anchors)

    def _agreement(self, levels: Levels, rarities: Floats) -> Floats:
        """The rarities of the values that are equal or a slip apart."""
        agree = (levels == EQUAL) | (levels == LETTER_SLIP) | (levels == DIGIT_SLIP)
        # Numbers vote together: two models of a car share their engine, but not their weight.
        votes = np.where(agree, rarities, -rarities * (levels != MISSING))[~self.are_text]
        agree[~self.are_text] &= votes.sum(axis=0) >= 0
        return np.where(agree, rarities, 0)

    def _are_namesakes(self, levels: Levels, agreement: Floats) -> Mask:
        """Most of the other variables are far apart, and none agrees on a rare value."""
        others = levels[~self.are_names]
        are_apart = 2 * (others == LEVELS - 1).sum(axis=0) > (others != MISSING).sum(axis=0)
        rarest = agreement[~self.are_names].max(axis=0, initial=0)
        return np.asarray(are_apart & (rarest < _TELLING))


def _stranger_rates(records: Records, scheduler: Scheduler) -> Floats:
    count = len(records.counted)
    size = min(10 * count**2, max(_FEWEST_STRANGERS, min(_MOST_STRANGERS, 2 * count)))
    first, second = records.counted[fixed_generator().integers(count, size=(2, size))]

    def tally(span: tuple[int, int]) -> list[Integers]:
        a, b = first[slice(*span)], second[slice(*span)]
        return [np.bincount(own, minlength=LEVELS) for own in records.levels(a[a != b], b[a != b])]

    # No level can be shown to be rarer than one pair among all that there are.
    one_pair = max(1, 2 * size / count**2)
    counts = np.sum(scheduler.map(tally, spans(size, PAIRS_A_TASK)), axis=0) + one_pair / 2
    are_text = [own.is_text for own in records.comparisons]
    counts[are_text] += SHORT_LIST * one_pair * _TEXT_STRANGER_RATES
    counts[:, MISSING] = 0
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
