"""The variables that name the thing that a row describes.

Two people at one address, and one person at two, agree on as many columns. Only the names tell
which pair is a duplicate.
"""

import math
import re

from ...meanings.names import words_in
from .comparison import Comparison

_NAME = re.compile(
    r"(.+ )?(\w*(name|naam|namn|navn)|(pr[eé]|cog|sobre)?nom(e|bre)?|apellidos?|t[ií]tulo"
    r"|title|titel|titre|first|last|given)( .+)?|.*[名姓].*"
)
_OF_SOMETHING_ELSE = re.compile(
    r"\b(agent|city|country|county|date|file|host|job|login|manager|owner|region|rep|state|street"
    r"|town|user)(name)?\b"
)
# Rules of thumb for the chance that two rows agree: on each name, and on all names at once.
_MOST_FOR_ONE, _MOST_FOR_ALL = 0.05, 0.002


def naming_variables(comparisons: list[Comparison]) -> list[int]:
    """The first of these that tell records apart: those with a heading such as "name" or "title",
    varied text other than serial codes, all varied text, and all."""
    slack = 3 / len(comparisons[0].codes)  # a short table cannot be very varied
    varied = [
        at
        for at, own in enumerate(comparisons)
        if own.is_text and own.chance < _MOST_FOR_ONE + slack
    ]
    headed = [at for at in varied if _says_name(comparisons[at])]
    worded = [at for at in varied if not comparisons[at].is_serial]
    for chosen, leeway in (headed, slack), (worded, 0), (varied, slack):
        if chosen and math.prod(comparisons[at].chance for at in chosen) < _MOST_FOR_ALL + leeway:
            return chosen
    return list(range(len(comparisons)))


def _says_name(comparison: Comparison) -> bool:
    words = words_in(comparison.name)
    return bool(_NAME.fullmatch(words)) and not _OF_SOMETHING_ELSE.search(words)
