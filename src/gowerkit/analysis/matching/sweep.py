"""Successive shortest paths on a line, with the recipients taken from left to right.

A slot is one donor that a recipient wants, and a unit is one service that a donor can give. Some
best matching keeps both in order, so it consists of blocks: runs of units that are all in use. A
new slot takes the next unit to the right, or shifts the last block one unit to the left. If it can
do neither, one of the block's slots goes without, and those after it shift.

Bonneel and Coeurjolly (2019), "SPOT: sliced partial optimal transport", shift blocks in this way.
Calipers, shortages and drawn ties are added here.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.jit import inline, kernel
from ...engine.terms import Floats, Integers, Mask
from .reduced_cost_search import hash_uniform

# Its first slot, its span of units, and how many more shifts the calipers allow.
BLOCK = np.dtype([(name, "i8") for name in ("slot", "start", "stop", "slack")])


class Slots(NamedTuple):
    """In order. Each may take the units from `lows` up to `highs`, and neither ever falls."""

    values: Floats
    lows: Integers
    highs: Integers
    above: Integers  # the first unit that is not to its left
    # The highest goes without first. The whole part counts the recipient's earlier slots, and the
    # fraction is drawn at random to decide between equal distances.
    ranks: Floats
    served: Mask


class Units(NamedTuple):
    values: Floats
    above: Integers  # the first slot that is not to its left
    nodes: Integers
    ends: Integers  # of each node's units, after a 0


class Sweep(NamedTuple):
    slots: Slots
    units: Units
    blocks: NDArray[Any]  # a stack, above one that lies left of everything
    rounding: float  # closer costs are tied
    salt: int


@kernel
def advance(sweep: Sweep, done: int, top: int, budget: int) -> tuple[int, int]:
    """Work until the budget is spent. Returns the slots done, and the place of the last block."""
    slots, blocks = sweep.slots, sweep.blocks
    while done < len(slots.values) and budget > 0:
        slot, done, budget = done, done + 1, budget - 1
        if slots.lows[slot] >= slots.highs[slot]:
            continue
        if blocks[top].stop < slots.above[slot]:
            top += 1
            blocks[top].start = blocks[top].stop = slots.above[slot]
            blocks[top].slot, blocks[top].slack = slot, len(sweep.units.values)
        block, slots.served[slot] = blocks[top], True
        slack = min(block.slack, block.stop - slots.lows[slot])
        shifts = slack > 0
        if block.stop < slots.highs[slot]:
            if shifts:
                shifts, steps = _is_shift_cheaper(sweep, block, slot)
                budget -= steps
        elif not shifts:
            budget -= _drop_one(sweep, block.stop - 1, slot)
            continue
        if shifts:
            block.start, block.slack = block.start - 1, slack - 1
        else:
            block.stop, block.slack = block.stop + 1, slack
        if blocks[top - 1].stop == block.start:
            top -= 1
            blocks[top].stop, blocks[top].slack = block.stop, min(block.slack, blocks[top].slack)
    return done, top


@inline
def _is_shift_cheaper(sweep: Sweep, block: Any, slot: int) -> tuple[bool, int]:
    """Than going right; and the steps that it took to tell.

    Along a run of slots whose units all lie on one side of them, the changes of distance add up to
    the difference of two units. So each such run takes one step.
    """
    slots, units = sweep.slots, sweep.units
    offset, last, change, steps = block.stop - slot, slot, 0.0, 0
    while last >= block.slot:
        value, unit, first = slots.values[last], last + offset, last
        if units.values[unit] <= value:
            first = max(block.slot, units.above[unit])
            change += units.values[unit] - units.values[first + offset - 1]
        elif units.values[unit - 1] >= value:
            first = max(block.slot, slots.above[last] + 1 - offset)
            change -= units.values[unit] - units.values[first + offset - 1]
        else:
            change += (value - units.values[unit - 1]) - (units.values[unit] - value)
        last, steps = first - 1, steps + 1
    if abs(change) > sweep.rounding:
        return change < 0, steps
    left = block.start - units.ends[units.nodes[block.start - 1]]
    right = units.ends[units.nodes[block.stop] + 1] - block.stop
    return hash_uniform(sweep.salt, slot, 0) * (left + right) < left, steps


@inline
def _drop_one(sweep: Sweep, unit: int, slot: int) -> int:
    """Leave one slot without a unit: this new one, or one that it can displace. Returns the steps.

    A slot that went without earlier found nothing better to its left. So the search ends at one
    that would be no better a choice than the best so far.
    """
    slots, values = sweep.slots, sweep.units.values
    best, least, other = slot, 0.0, slot
    moved = abs(slots.values[slot] - values[unit])  # the cost of the later slots' shifts
    while unit >= slots.lows[other]:
        other -= 1
        cost = moved - abs(slots.values[other] - values[unit])
        is_better = slots.ranks[other] > slots.ranks[best]
        if int(slots.ranks[other]) == int(slots.ranks[best]) and abs(cost - least) > sweep.rounding:
            is_better = cost < least
        if slots.served[other]:
            if is_better:
                best, least = other, cost
            unit -= 1
            moved = cost + abs(slots.values[other] - values[max(unit, 0)])
        elif not is_better:
            break
    slots.served[best] = False
    return slot - other
