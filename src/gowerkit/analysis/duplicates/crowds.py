"""Things that have so many records that their own values look common.

Agreeing on those values would then say nothing. So crowds are found before anything is learnt,
and count as one record each. In a list of a few rows, a pair is already a crowd.
"""

import numpy as np

from ...engine.terms import Integers, Mask
from ...neighbors.graphs import component_labels
from .candidates import NEIGHBOURS
from .levels import FIRST_BAND, MISSING, Levels
from .names import naming_variables
from .records import Records

# Rules of thumb: a crowd's least share of a short list, and too few values to have a majority.
_LEAST_SHARE, _TOO_FEW_TO_VOTE = 0.1, 4


def _are_close(levels: Levels, names: list[int]) -> Mask:
    """The pairs that agree on their names but for slips, and on three quarters of all variables."""
    differ = levels >= FIRST_BAND
    agree = ~differ & (levels != MISSING)
    on_names = agree[names].any(axis=0) & ~differ[names].any(axis=0)
    return np.asarray(on_names & (agree.sum(axis=0) >= 3 * differ.sum(axis=0)))


def find_crowds(records: Records, first: Integers, second: Integers, levels: Levels) -> Integers:
    """From the candidate pairs: the most typical record of each one's crowd, or else itself.

    Most of a crowd have the same value in each variable. That sets it apart from a firm's branches
    or a country's years, which are close too.
    """
    names = [at for at in naming_variables(records.comparisons) if records.comparisons[at].is_text]
    named = np.flatnonzero((levels[names] < FIRST_BAND).all(axis=0)) if names else np.empty(0, int)
    close, typical = named[_are_close(levels[:, named], names)], np.arange(len(records))
    parts = component_labels(len(records), (first[close], second[close], np.empty(0)))
    most_without = np.clip(_LEAST_SHARE * len(records), 1, NEIGHBOURS)
    large = np.flatnonzero(np.bincount(parts)[parts] > most_without)
    if not len(large):
        return typical
    large = large[np.argsort(parts[large], kind="stable")]
    for members in np.split(large, np.flatnonzero(np.diff(parts[large])) + 1):
        copies = records.copies[members]
        votes = [_hold_the_majority(own.codes[members], copies) for own in records.comparisons]
        if all(own is not None for own in votes):
            centre = np.full_like(members, members[np.array(votes).sum(axis=0).argmax()])
            # A record with a gap can be close to two people, so a chain is not enough.
            near = _are_close(records.levels(centre, members), names)
            typical[members[near]] = centre[near]
    return typical


def too_large_to_link(crowds: Integers) -> Integers:
    """Only the crowds with more records than each has candidates, which linkage would split."""
    return np.where(np.bincount(crowds)[crowds] > NEIGHBOURS, crowds, np.arange(len(crowds)))


def _hold_the_majority(codes: Integers, copies: Integers) -> Mask | None:
    """Whether each record has the value that most rows have, or None if there is none."""
    known = codes >= 0
    if known.sum() <= _TOO_FEW_TO_VOTE:
        return known
    votes = np.sort(codes[known].repeat(copies[known]))
    holders: Mask = codes == votes[len(votes) // 2]
    return holders if 2 * copies[holders].sum() > len(votes) else None
