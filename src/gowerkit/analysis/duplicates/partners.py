"""One partner for each row, between two lists that each have a thing once.

The links' probabilities come from belief propagation: Williams and Lau (2014), "Approximate
evaluation of marginal association probabilities with belief propagation".
"""

import numpy as np

from ...engine.terms import Floats, Integers, Mask

_MOST_REPEATED = 0.05  # of a list's records, for it to count as having each thing once
_LARGEST = 30.0  # of the log-odds, beyond which sums of odds lose their digits
_ROUNDS = 30


def have_each_thing_once(leaders: Integers, are_other: Mask) -> bool:
    """`leaders` are those of the groups within each list."""
    repeats = np.bincount(are_other, leaders != np.arange(len(leaders)))
    return bool((repeats <= _MOST_REPEATED * np.bincount(are_other)).all())


def exclusive_log_odds(
    first: Integers, second: Integers, log_odds: Floats, are_other: Mask
) -> Floats:
    """Each link's log-odds, given that no end has two partners. A link may be listed repeatedly."""
    left, right = np.where(are_other[first], [second, first], [first, second])
    keys, links = np.unique(left << 32 | right, return_inverse=True)
    left, right, odds = keys >> 32, keys & 0xFFFFFFFF, np.zeros(len(keys))
    np.maximum.at(odds, links, np.exp(log_odds.astype(float).clip(-_LARGEST, _LARGEST)))
    sizes, from_right, linked = np.bincount(are_other), np.ones(len(odds)), 0.0
    for _ in range(_ROUNDS):
        # The fewer rows are left without a partner, the likelier is each link.
        raised = odds / np.prod(1 - linked / (sizes + 1))
        from_left = 1 / _rivals(left, raised * from_right)
        from_right = 1 / _rivals(right, raised * from_left)
        exclusive = raised * from_left * from_right
        linked = min(sizes.min(), (exclusive / (1 + exclusive)).sum())
    return np.asarray(np.log(exclusive)[links])


def _rivals(ends: Integers, odds: Floats) -> Floats:
    """The odds of the other links at each link's end, and 1 for having none."""
    return np.asarray(1 + (np.bincount(ends, odds)[ends] - odds).clip(0))
