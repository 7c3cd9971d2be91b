"""How many recipients each donor may serve, under `reuse` and the donors' row weights."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...engine.terms import Floats, Integers
from ...errors import GowerError, Option, check_count, warn
from ..rows import Rows

PROPORTIONAL = "proportional"
_STEPS = 2**20  # of the greatest weight, where only the weights' ratios matter
_MOST_COPIES = 2**32  # keeps the flows within 64 bits
_NOTABLE, _CHANCE = 0.1, 4  # in standard deviations and in standard errors; rules of thumb


class Supply(NamedTuple):
    """Donors whose weights are whole numbers of copies, and the recipients that a copy serves."""

    donors: Rows
    reuse: int


def check_reuse(reuse: Any, k: int, is_weighted: bool) -> None:
    is_proportional = isinstance(reuse, str) and reuse == PROPORTIONAL
    if isinstance(reuse, str | bool) and not is_proportional:
        raise GowerError(
            Option("reuse"),
            f" must be a number, None for no limit, or {PROPORTIONAL!r}, not {reuse!r}.",
        )
    if not (is_proportional or reuse is None):
        check_count("reuse", reuse)
    if k > 1 and (is_weighted or is_proportional):
        raise GowerError(
            Option("reuse", PROPORTIONAL) if is_proportional else Option("row_weights"),
            " needs ",
            Option("k", 1),
            ", since the copies that a donor stands for would all go to one recipient. Take one "
            "donor each, or match without weights and use them in the analysis.",
        )


def supply_of(donors: Rows, recipients: Rows, reuse: Any, random: np.random.Generator) -> Supply:
    weights, everyone = donors.weights, len(recipients)
    if reuse == PROPORTIONAL:
        copies, reuse = _quotas(donors, recipients, random), 1
    elif weights is None:
        return Supply(donors, min(everyone, reuse or everyone))
    elif reuse is None or weights.min() * reuse >= everyone:
        copies, reuse = np.ceil(weights / weights.max() * _STEPS), everyone
    else:
        order = random.permutation(len(donors))
        copies, reuse = _rounded((weights * reuse).clip(max=_MOST_COPIES), order, random), 1
        if not copies.any():
            raise GowerError(
                f"The donors' weights add up to {weights.sum():.3g}, so none may serve. Use ",
                no_limit(),
                ".",
            )
    return Supply(replace(donors, weights=copies).counting(), reuse)


def no_limit() -> Option:
    return Option("reuse", "any", python="reuse=None")


def _quotas(donors: Rows, recipients: Rows, random: np.random.Generator) -> Floats:
    """Each stratum's recipients, shared out among its donors by their weights."""
    weights = np.ones(len(donors)) if donors.weights is None else donors.weights
    theirs, ours = (
        np.zeros(len(rows), np.intp) if rows.strata is None else rows.strata.astype(np.intp) + 1
        for rows in (donors, recipients)
    )
    totals = np.bincount(theirs, weights)
    shares = weights / totals[theirs] * np.bincount(ours, minlength=len(totals))[theirs]
    if not shares.any():  # no recipient shares a stratum with a donor, which is explained later
        return np.ones(len(donors))
    return _rounded(shares, np.lexsort((random.random(len(donors)), theirs)), random)


def _rounded(amounts: Floats, order: Integers, random: np.random.Generator) -> Floats:
    """Up or down at random, keeping expectations and running totals: a systematic sample."""
    whole = np.floor(amounts)
    totals = np.floor(np.cumsum((amounts - whole)[order]) + random.random())
    whole[order] += np.diff(totals, prepend=0)
    return whole


def warn_if_unweighted(pool: Floats, weights: Floats, served: Integers) -> None:
    """Weights cannot overrule a nearer donor, so with few ties they change little. `pool` has the
    weights of the donors that could serve, and `weights` those of all."""
    if not len(served) or pool.min() == pool.max():
        return
    logs = np.log(pool)
    expected = np.average(logs, weights=pool)
    spread = np.sqrt(np.average((logs - expected) ** 2, weights=pool))
    noise = _CHANCE / np.sqrt(len(np.unique(served)))
    if expected - np.log(weights[served]).mean() > spread * max(_NOTABLE, noise):
        warn(
            f"The chosen donors have a mean weight of {weights[served].mean():.4g}, and donors "
            f"drawn by weight would have {np.average(pool, weights=pool):.4g}. Weights decide only "
            "among equally near donors, so an oversampled group may still serve too often. If "
            "both tables describe one population, use ",
            Option("reuse", PROPORTIONAL),
            ".",
        )
