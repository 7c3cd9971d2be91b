"""Compares the spellings of values: slips of typing, words that one text lacks, and trigrams."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import MIXER
from ...columns.folding import END, SPACE
from ...engine.jit import helper, inline, kernel
from ...engine.terms import Floats, Integers
from .levels import CONTAINED, DIGIT_SLIP, FIRST_BAND, LETTER_SLIP, Levels

Characters = NDArray[np.uint32]

_SHORTEST_SLIP = 4  # characters; shorter values are often one edit apart by chance
_REACH = 2  # a letter so near a digit is part of a code, as in N911DE
_DATE_DIGITS = 8
_SHORTEST_CODE = 5  # characters; shorter ones are mostly sizes, such as 16GB
# The lower edges of the bands of cosine, in even steps.
_COSINES = (0.85, 0.7, 0.55, 0.4, 0.25, 0.12)
_LEAST_CONTAINED = 0.25  # cosine; below it, the shared words are common ones such as "street"


class Spellings(NamedTuple):
    """Value v is spelt `characters[starts[v] : stops[v]]`."""

    characters: Characters
    starts: Integers
    stops: Integers

    @classmethod
    def of(cls, characters: Characters) -> "Spellings":
        """From texts that each end in END."""
        stops = np.flatnonzero(characters == END)
        return cls(characters, np.append(0, stops + 1)[:-1], stops)

    def take(self, values: Integers) -> "Spellings":
        return Spellings(self.characters, self.starts[values], self.stops[values])

    def split(self) -> tuple["Spellings", Integers]:
        """The words, and the value that each belongs to, in the order of the values."""
        stops = np.flatnonzero(self.characters <= SPACE)
        starts = np.append(0, stops + 1)[:-1]
        starts, stops = starts[stops > starts], stops[stops > starts]
        firsts = starts.searchsorted(self.starts)
        sizes = starts.searchsorted(self.stops) - firsts
        owners = np.repeat(np.arange(len(sizes)), sizes)
        words = np.arange(len(owners)) + (firsts - np.cumsum(sizes) + sizes)[owners]
        return Spellings(self.characters, starts[words], stops[words]), owners


class Vectors(NamedTuple):
    """Each value's trigrams, weighted by their inverse document frequency."""

    codes: NDArray[np.int32]  # value v has `codes[starts[v] : stops[v]]`, in order
    starts: Integers
    stops: Integers
    squares: Floats  # of each trigram's weight
    norms: Floats  # of each value


@kernel
def sort_keys(spellings: Spellings, prefixes: NDArray[np.uint64], hashes: Any) -> None:
    """Equal spellings get equal keys, and sorting by both keys is nearly alphabetical."""
    for value in range(len(prefixes)):
        prefix = mixed = np.uint64(0)
        for at in range(spellings.starts[value], spellings.stops[value]):
            character, place = np.uint64(spellings.characters[at]), at - spellings.starts[value]
            if place < 8:
                prefix |= (character & np.uint64(255)) << np.uint64(56 - 8 * place)
            mixed = (mixed ^ character) * MIXER
            mixed ^= mixed >> np.uint64(29)
        prefixes[value], hashes[value] = prefix, mixed


@kernel
def mark_slips(x: Integers, y: Integers, spellings: Spellings, levels: Levels) -> None:
    """Among the pairs of values whose level is still a band."""
    characters = spellings.characters
    for pair in range(len(levels)):
        if levels[pair] >= FIRST_BAND:
            a, a_stop = spellings.starts[x[pair]], spellings.stops[x[pair]]
            b, b_stop = spellings.starts[y[pair]], spellings.stops[y[pair]]
            level = _slip(characters, a, a_stop, b, b_stop)
            if level:
                levels[pair] = level
            elif a_stop - a == b_stop - b == _DATE_DIGITS and _swaps_day(characters, a, b):
                levels[pair] = DIGIT_SLIP


@kernel
def grade_texts(
    x: Integers,
    y: Integers,
    words: Spellings,
    vectors: Vectors,
    dense: Floats,
    levels: Levels,
    cosines: Floats,
) -> None:
    """Give a cosine and a band, or CONTAINED, to the pairs whose level is the first band.

    `dense` starts as a zero for each trigram, and holds the vector of each x in turn.
    """
    codes, held = vectors.codes, -1
    for pair in range(len(levels)):
        if levels[pair] != FIRST_BAND:
            continue
        a, b, shared = x[pair], y[pair], 0.0
        if a != held:
            if held >= 0:
                for at in range(vectors.starts[held], vectors.stops[held]):
                    dense[codes[at]] = 0
            for at in range(vectors.starts[a], vectors.stops[a]):
                dense[codes[at]] = vectors.squares[codes[at]]
            held = a
        for at in range(vectors.starts[b], vectors.stops[b]):
            shared += dense[np.uintp(codes[np.uintp(at)])]
        cosines[pair] = cosine = shared / (vectors.norms[a] * vectors.norms[b])
        if cosine > _LEAST_CONTAINED and (_has_words(words, a, b) or _has_words(words, b, a)):
            levels[pair] = CONTAINED
        else:
            for edge in _COSINES:
                levels[pair] += cosine < edge


@kernel
def compare_codes(
    x: Integers, y: Integers, words: Spellings, letters: Spellings, signs: NDArray[np.int8]
) -> None:
    """A text's code is its longest word with a digit, such as a model's number. The sign is 1 if
    either text spells out the other's code, and -1 if both have codes and neither does."""
    for pair in range(len(signs)):
        ours = _find_code(words, x[pair], letters, y[pair])
        theirs = _find_code(words, y[pair], letters, x[pair])
        signs[pair] = 1 if max(ours, theirs) > 0 else -1 if ours + theirs == -2 else 0


@helper
def _find_code(words: Spellings, own: int, letters: Spellings, other: int) -> int:
    """0 without a code, or else 1 if the other text has it and -1 if not."""
    code, length, at = 0, _SHORTEST_CODE - 1, words.starts[own]
    while at < words.stops[own]:
        stop = _word_stop(words.characters, at)
        if stop - at > length and _has_digit(words.characters, at, stop):
            code, length = at, stop - at
        at = stop + 1
    if length < _SHORTEST_CODE:
        return 0
    for start in range(letters.starts[other], letters.stops[other] - length + 1):
        same = 0
        while same < length and words.characters[code + same] == letters.characters[start + same]:
            same += 1
        if same == length:
            return 1
    return -1


@helper
def _slip(characters: Characters, a: int, a_stop: int, b: int, b_stop: int) -> int:
    """The level of two spellings at a Damerau-Levenshtein distance of 1, or else 0."""
    if max(a_stop - a, b_stop - b) < _SHORTEST_SLIP or abs((a_stop - a) - (b_stop - b)) > 1:
        return 0
    start, stop = a, a_stop
    while a < a_stop and b < b_stop and characters[a] == characters[b]:
        a, b = a + 1, b + 1
    while a < a_stop and b < b_stop and characters[a_stop - 1] == characters[b_stop - 1]:
        a_stop, b_stop = a_stop - 1, b_stop - 1
    if a_stop - a == b_stop - b == 2:
        if characters[a] != characters[b + 1] or characters[a + 1] != characters[b]:
            return 0
    elif max(a_stop - a, b_stop - b) > 1:
        return 0
    in_code = _has_digit(characters, max(start, a - _REACH), min(stop, a_stop + _REACH))
    return DIGIT_SLIP if in_code or _has_digit(characters, b, b_stop) else LETTER_SLIP


@inline
def _swaps_day(characters: Characters, a: int, b: int) -> bool:
    """Whether two dates of eight digits differ by their day and month, after or before the year."""
    year_first = year_last = True
    for at in range(_DATE_DIGITS):
        own = characters[a + at]
        year_first &= own == characters[b + (at if at < 4 else at ^ 2)]
        year_last &= own == characters[b + (at ^ 2 if at < 4 else at)]
    return (year_first or year_last) and _has_digit(characters, a, a + 1)


@helper
def _has_words(words: Spellings, whole: int, part: int) -> bool:
    """Whether each word of `part` is in `whole`. One without digits may be cut or mistyped."""
    characters, a = words.characters, words.starts[part]
    while a < words.stops[part]:
        a_stop, b = _word_stop(characters, a), words.starts[whole]
        found, is_exact = a == a_stop, _has_digit(characters, a, a_stop)
        while b < words.stops[whole] and not found:
            b_stop, same = _word_stop(characters, b), 0
            shorter = min(a_stop - a, b_stop - b)
            while same < shorter and characters[a + same] == characters[b + same]:
                same += 1
            if is_exact:
                found = same == a_stop - a == b_stop - b
            else:
                found = same == shorter > 0 or _slip(characters, a, a_stop, b, b_stop) > 0
            b = b_stop + 1
        if not found:
            return False
        a = a_stop + 1
    return True


@inline
def _word_stop(characters: Characters, at: int) -> int:
    while characters[at] > SPACE:
        at += 1
    return at


@inline
def _has_digit(characters: Characters, start: int, stop: int) -> bool:
    found = False
    for at in range(start, stop):
        found |= ord("0") <= characters[at] <= ord("9")
    return found
