"""The trigrams of texts, as PostgreSQL's pg_trgm forms them.

Each word gets two spaces before it and one after, and gives every three characters in a row.
A trigram's key is its three code points side by side in one integer.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import MIXER
from ..engine.jit import kernel
from ..engine.scheduler import Scheduler, spans
from .folding import END, SPACE, folded_characters

_BITS = 21  # of a code point
_WORD_START = SPACE << _BITS | SPACE
_CHARACTERS_A_TASK = 2**18  # about 10 ms


class TrigramSets(NamedTuple):
    """Text t has the trigrams `keys[codes[starts[t] : starts[t + 1]]]`, each once and in order."""

    keys: NDArray[np.int64]  # distinct and sorted
    codes: NDArray[np.int32]
    starts: NDArray[np.int64]


def trigram_sets(texts: Sequence[str], scheduler: Scheduler) -> TrigramSets:
    """A text without a letter or digit has none."""
    if not texts:
        return _numbered_alone([])
    size = 1 + _CHARACTERS_A_TASK * len(texts) // (len(texts) + sum(map(len, texts)))
    scheduler = scheduler.quiet()
    parts = scheduler.map(
        lambda span: _numbered_alone(texts[slice(*span)]), spans(len(texts), size)
    )
    if len(parts) == 1:
        return parts[0]
    keys = np.unique(np.concatenate([part.keys for part in parts]))
    codes = scheduler.map(
        lambda part: keys.searchsorted(part.keys).astype(np.int32).take(part.codes), parts
    )
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return TrigramSets(keys, np.concatenate(codes), np.cumsum(sizes))


def _numbered_alone(texts: Sequence[str]) -> TrigramSets:
    """With codes among the keys of these texts only."""
    characters = folded_characters(texts)
    keys, owners, codes = np.empty((3, len(characters)), np.int64)
    slots = np.full(2 << len(characters).bit_length(), -1, np.int32)
    distinct, total = _find_trigrams(characters, slots, keys, owners, codes)
    order = np.argsort(keys[:distinct])
    ranks = np.empty(distinct, np.int64)
    ranks[order] = np.arange(distinct)
    pairs = np.sort(owners[:total] << 32 | ranks.take(codes[:total]))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    starts = pairs.searchsorted(np.arange(len(texts) + 1) << 32)
    return TrigramSets(keys[order], pairs.astype(np.int32), starts)


@kernel
def _find_trigrams(
    characters: NDArray[np.uint32],
    slots: NDArray[np.int32],
    keys: NDArray[np.int64],
    owners: NDArray[np.int64],
    codes: NDArray[np.int64],
) -> tuple[int, int]:
    """Write each trigram's text and code, and each code's key. `slots` is a hash table of the
    codes. Returns the numbers of keys and of trigrams."""
    last_two, text, distinct, total = _WORD_START, 0, 0, 0
    for character in characters:
        in_word = character > SPACE
        if in_word or last_two != _WORD_START:
            key: Any = last_two << _BITS | (np.int64(character) if in_word else SPACE)
            slot = np.int64(np.uint64(key) * MIXER >> np.uint64(33)) & (len(slots) - 1)
            while slots[slot] >= 0 and keys[slots[slot]] != key:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < 0:
                slots[slot], keys[distinct] = distinct, key
                distinct += 1
            owners[total], codes[total] = text, slots[slot]
            total += 1
            last_two = key & (2 ** (2 * _BITS) - 1) if in_word else _WORD_START
        text += int(character == END)
    return distinct, total
