"""Products that score every pair."""

import numpy as np

from ..engine.jit import kernel
from ..engine.kernel import score
from ..engine.lanes import LANES, add_up, load, store, where
from ..engine.layout import Packed, Panels, aligned
from ..engine.plan import Plan, make_plan
from ..engine.scheduler import TASK_WORK, THREAD_WORK, Scheduler, spans
from ..engine.terms import Floats

VECTOR_COST = 1.5  # for each pair, in the units of Plan.cost; a rule of thumb
_STRIP = 16  # rows scored against a panel while it is in the first-level cache


def tile_product(
    x: Packed, y: Packed, vectors: Floats, undefined: float, power: float, scheduler: Scheduler
) -> Floats:
    """The distances from x to y, to a power of 1, 2 or 0.5, times vectors with a row for each y."""
    plan, count, panels = make_plan(x, y), vectors.shape[1], len(y.panels.bytes)
    padded = np.zeros((panels * LANES, count))
    padded[: y.rows] = vectors
    by_panel = aligned((panels, count, LANES), np.float64)
    by_panel[:] = padded.reshape(panels, LANES, count).transpose(0, 2, 1)
    out = np.zeros((x.rows, count))
    each = panels * LANES * (plan.cost() + VECTOR_COST * count)
    work = max(THREAD_WORK, min(TASK_WORK, x.rows * each / (4 * scheduler.threads)))

    def run(span: tuple[int, int]) -> None:
        roots = np.empty(LANES)
        _multiply(plan, x.panels, y.panels, by_panel, undefined, float(power), roots, out, *span)

    scheduler.run(run, spans(x.rows, max(_STRIP, int(work / each))))
    return out


@kernel
def _multiply(
    plan: Plan,
    x: Panels,
    y: Panels,
    vectors: Floats,
    undefined: float,
    power: float,
    roots: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    count = out.shape[1]
    for top in range(start, stop, _STRIP):
        for panel in range(len(vectors)):
            for row in range(top, min(stop, top + _STRIP)):
                distances = score(plan, x, row, y, panel)
                if not plan.presence:
                    distances = where(distances == distances, distances, undefined)
                if power == 2:
                    distances = distances * distances
                elif power == 0.5:
                    store(roots, 0, distances)
                    for lane in range(LANES):
                        roots[lane] = np.sqrt(roots[lane])
                    distances = load(roots, 0)
                for at in range(count):
                    weights = load(vectors, (panel * count + at) * LANES)
                    out[np.uintp(row), at] += add_up(distances * weights)
