"""Text without case, accents or punctuation, much as PostgreSQL's `lower(unaccent(text))`."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

END, SPACE = 0, ord(" ")
_UTF32 = "utf-32-le", "surrogatepass"

# Letters that Unicode does not take apart, as `unaccent` spells them.
_SPELLINGS = {"æ": "ae", "œ": "oe", "þ": "th"} | dict(
    zip("ðđħıĸłŀŋøŧёɓƈɗɖɛƒɠɨƙɲƥƭʋƴƶ", "ddhiqllnotеbcddefgiknptvyz", strict=True)  # noqa: RUF001
)
_OPTIONAL_MARKS = (
    range(0x0300, 0x0370),  # accents
    range(0x1AB0, 0x1B00),
    range(0x1DC0, 0x1E00),
    range(0x20D0, 0x2100),
    range(0xFE00, 0xFE30),  # and variation selectors
    range(0xE0100, 0xE01F0),
    range(0x0591, 0x05C8),  # the vowel points of Hebrew
    range(0x064B, 0x0660),  # and of Arabic
)
_APOSTROPHES = range(0x02B9, 0x02E0)  # and other signs that Unicode counts as letters
_CYRILLIC = range(0x0400, 0x0530)  # where a letter with a mark is a letter of its own
_ZERO_WIDTH_SPACE = "\u200b"


def fold(texts: Sequence[str]) -> list[str]:
    """Each text in lower case without accents, and with a space for all that is in no word."""
    return folded_characters(texts).tobytes().decode(*_UTF32).split(chr(END))[:-1]


def folded_characters(texts: Sequence[str]) -> NDArray[np.uint32]:
    """The code points of all the folded texts, with END after each text."""
    joined = chr(END).join([*texts, ""])
    if joined.count(chr(END)) > len(texts):
        joined = chr(END).join([*(text.replace(chr(END), " ") for text in texts), ""])
    if not joined.isascii():
        joined = _letter_for_letter(joined)
    points = _code_points(joined)
    used = _in_use(points)
    table = np.zeros(ord(used[-1]) + 1 if used else 0, np.uint32)
    table[[*map(ord, used)]] = [ord(_folded(character)[:1] or " ") for character in used]
    return table.take(points)


def _letter_for_letter(text: str) -> str:
    """In a normal form, and with the characters done that fold to none or to several."""
    for character in _in_use(_code_points(text)):
        # Or the normal form would join a sign such as the trade mark to its word.
        if _folded(character) == " " and not unicodedata.is_normalized("NFKC", character):
            text = text.replace(character, " ")
    text = unicodedata.normalize("NFKC", text)
    for character in _in_use(_code_points(text)):
        if len(_folded(character)) != 1:
            text = text.replace(character, _folded(character))
    return text


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode(*_UTF32), np.uint32)


def _in_use(points: NDArray[np.uint32]) -> list[str]:
    return [*map(chr, np.flatnonzero(np.bincount(points)).tolist())]


@cache
def _folded(character: str) -> str:
    category = unicodedata.category(character)
    if _is_accent(character) or (category == "Cf" and character != _ZERO_WIDTH_SPACE):
        return ""
    if not (category[0] in "LM" or category in ("Nd", "Nl")) or ord(character) in _APOSTROPHES:
        return character if ord(character) == END else " "
    letters = character.casefold()
    if ord(character) not in _CYRILLIC:
        parts = unicodedata.normalize("NFD", letters)
        letters = unicodedata.normalize("NFC", "".join(c for c in parts if not _is_accent(c)))
    return "".join(_SPELLINGS.get(letter, letter) for letter in letters)


def _is_accent(character: str) -> bool:
    """Other marks, such as the vowels of Indic scripts, are part of a word's spelling."""
    is_mark = unicodedata.category(character)[0] == "M"
    return is_mark and any(ord(character) in marks for marks in _OPTIONAL_MARKS)
