"""Scores one pair of rows, with all that does not depend on them prepared beforehand."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .jit import bound_to, kernel
from .kernel import score
from .lanes import store
from .layout import MISSING_BYTE, Panels, pack
from .plan import Plan, make_plan
from .terms import Floats, Integers, Term


def pair_scorer(terms: list[Term]) -> Callable[[list[float]], float]:
    """For terms of one plane, a function of the two rows' values: both for each term in turn."""
    # Planned for the worst that can come, which keeps each term in floats and with a state.
    worst = np.array([-np.inf, np.inf, np.nan])
    packed = pack([replace(term, planes=(worst,), codes=MISSING_BYTE) for term in terms])
    plan, (floats, states) = make_plan(packed, packed), packed.panels
    asymmetric = np.array([term.asymmetric for term in terms], np.int64)
    run = bound_to(_score_pair, plan, floats, states, asymmetric, worst)

    def distance(values: list[float]) -> float:
        # Fresh arrays, so that threads can share this.
        return run(plan, floats.copy(), states.copy(), asymmetric, np.array(values, float))  # type: ignore[no-any-return]

    return distance


@kernel
def _score_pair(
    plan: Plan, floats: Floats, states: Integers, asymmetric: Integers, values: Floats
) -> float:
    """Packs the two rows into the first two lanes, and scores one against the other."""
    for term in range(len(asymmetric)):
        for lane in range(2):
            floats[0, term, lane] = value = values[2 * term + lane]
            absent = asymmetric[term] and value == 0
            states[0, term + 1, lane] = MISSING_BYTE if value != value else not absent
    panels = Panels(floats, states)  # type: ignore[arg-type]
    store(floats, 0, score(plan, panels, 0, panels, 0))
    return floats[0, 0, 1]  # type: ignore[no-any-return]
