"""How far two texts agree."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import MIXER, distinct_values
from ...columns.folding import END, SPACE, folded_characters
from ...columns.text import Texts
from ...engine import forms
from ...engine.terms import Floats, Integers, Term
from ...table import Name
from .comparison import Comparison
from .levels import FIRST_BAND, MISSING, Levels
from .spellings import Spellings, Vectors, compare_codes, grade_texts, mark_slips, sort_keys

_SERIAL_DIGITS = 0.4  # of the characters: below the share in a UUID, and above that in an address


class TextComparison(Comparison):
    """Texts are equal if only their case, accents, spaces or punctuation differ."""

    is_text = True

    def __init__(self, name: Name, texts: Texts) -> None:
        characters = folded_characters(texts.spellings)
        words, letters = Spellings.of(characters), Spellings.of(characters[characters != SPACE])
        prefixes, self.hashes = _sort_keys(letters)
        order = np.lexsort((_sort_keys(words)[1], self.hashes, prefixes))
        order = order[(letters.stops > letters.starts)[order]]  # one without a letter is a gap
        is_first = np.diff(self.hashes[order], prepend=~self.hashes[order[:1]]) != 0
        chosen, numbers = order[is_first], np.full(len(prefixes) + 1, -1)
        numbers[order] = np.cumsum(is_first) - 1
        self.name, self.codes, self.hashes = name, numbers[texts.labels.codes], self.hashes[chosen]
        self._words, self._letters = words.take(chosen), letters.take(chosen)

        self._trigrams, self._chosen = texts.trigrams, chosen
        keys, codes, starts = self._trigrams
        squares = np.log((len(starts) + 1) / np.bincount(codes, minlength=len(keys))) ** 2
        norms = np.sqrt(self._over_trigrams(np.add, squares))
        self._vectors = Vectors(codes, starts[chosen], starts[chosen + 1], squares, norms)

    @property
    def is_serial(self) -> bool:
        characters = self._letters.characters[self._letters.characters != END]
        digits = np.count_nonzero((characters >= ord("0")) & (characters <= ord("9")))
        return bool(self.counts.max() == 1 and digits > _SERIAL_DIGITS * len(characters))

    @cached_property
    def _word_codes(self) -> tuple[Integers, Integers]:
        """Each text's distinct words, as codes, and the text that each is in."""
        words, owners = self._words.split()
        codes = distinct_values(_sort_keys(words)[1] >> np.uint64(11))[1]
        keys = np.unique(owners << 32 | codes)
        return keys & 0xFFFFFFFF, keys >> 32

    def _value_chances(self) -> Floats:
        """The product over its two rarest words, by how many other texts have each."""
        codes, owners = self._word_codes
        shares = (np.bincount(codes)[codes].clip(2) - 1.5) / len(self.hashes)
        firsts = owners.searchsorted(np.arange(len(self.hashes)))
        two = shares[np.lexsort((shares, owners))].take([firsts, firsts + 1], mode="clip")
        return np.where(np.bincount(owners) > 1, two.prod(axis=0), 1)

    def sharing_own_word(self) -> Integers:
        """[end, pair]: the texts of two rows that have a word in common which no third row has."""
        codes, owners = self._word_codes
        is_own = (np.bincount(codes) == 2) & (np.bincount(codes, self.counts[owners]) == 2)
        own = np.flatnonzero(is_own[codes])
        return owners[own[np.argsort(codes[own], kind="stable")]].reshape(-1, 2).T

    def _over_trigrams(self, reduce: np.ufunc, values: NDArray[Any], neutral: float = 0) -> Any:
        """A value for each trigram, reduced to one for each text."""
        _, codes, starts = self._trigrams
        padded = np.full(len(codes) + 1, neutral, values.dtype)
        values.take(codes, out=padded[:-1], mode="clip")
        return reduce.reduceat(padded, starts[:-1])[self._chosen]

    def _grade(self, x: Integers, y: Integers, levels: Levels) -> None:
        mark_slips(x, y, self._letters, levels)
        self._grade_texts(x, y, levels)

    def _grade_texts(self, x: Integers, y: Integers, levels: Levels) -> Floats:
        dense, cosines = np.zeros(len(self._vectors.squares)), np.zeros(len(levels))
        grade_texts(x, y, self._words, self._vectors, dense, levels, cosines)
        return cosines

    def cosines(self, first: Integers, second: Integers) -> Floats:
        """Between the weighted trigrams of each pair of rows; 0 beside a gap."""
        x, y = self.codes[first], self.codes[second]
        levels = np.where(np.minimum(x, y) < 0, np.uint8(MISSING), np.uint8(FIRST_BAND))
        return self._grade_texts(x, y, levels)

    def code_signs(self, first: Integers, second: Integers) -> NDArray[np.int8]:
        """As `compare_codes`, for each pair of rows; 0 beside a gap."""
        x, y, signs = self.codes[first], self.codes[second], np.empty(len(first), np.int8)
        compare_codes(x, y, self._words, self._letters, signs)
        return signs * (np.minimum(x, y) >= 0)

    def sketch(self) -> list[Term]:
        """Each trigram sets one bit, among about four times as many as a text has trigrams."""
        keys, codes, starts = self._trigrams
        words = min(16, 1 + len(codes) // (16 * len(starts)))
        word, bit = np.divmod((keys.view(np.uint64) * MIXER >> np.uint64(32)) % (64 * words), 64)
        ones = np.uint64(1) << bit
        sets = [self._over_trigrams(np.bitwise_or, ones * (word == at)) for at in range(words)]
        sizes = np.append(np.bitwise_count(sets).sum(axis=0), np.nan)
        planes = sizes, *(np.append(own.view(float), 0) for own in sets)
        return [Term(forms.BitSet, planes).take(self.codes)]

    def blocking_keys(self, turn: int) -> Integers:
        """After the alphabet come two min-hashes (Broder 1997), which prefer rare trigrams."""
        if turn == 0:
            return self.codes
        random, squares = np.random.default_rng(turn), self._vectors.squares
        # A trigram that only one text has would be a bucket of its own.
        shared = np.where(squares < np.log(len(self._trigrams.starts) + 1) ** 2, squares, 1e-9)
        first, second = (
            self._over_trigrams(np.minimum, random.exponential(size=len(shared)) / shared, np.inf)
            for _ in range(2)
        )
        ranks = np.full(len(first) + 1, -1)
        ranks[np.lexsort((second, first))] = np.arange(len(first))
        return ranks[self.codes]


def _sort_keys(spellings: Spellings) -> tuple[Integers, Integers]:
    prefixes, hashes = np.empty((2, len(spellings.starts)), np.uint64)
    sort_keys(spellings, prefixes, hashes)
    return prefixes, hashes
