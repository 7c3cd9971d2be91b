"""Identical rows as one node in random order, and the nodes' pairs as pairs of rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._util.distinct import unique_rows
from ...engine.passes import hash_rows
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats, Integers, Term
from ...neighbors.result import Neighbors
from ...table.column import count_within
from ..rows import Rows


class Nodes(NamedTuple):
    """The unique rows of one table, as nodes of the network. Their random order breaks ties."""

    terms: list[Term]
    limited: list[Term]  # the columns that have calipers
    strata: Floats | None
    counts: Integers  # of rows, or of their copies
    members: Integers  # the positions of each node's rows in turn, shuffled
    copies: Integers | None  # that each member stands for, if it is weighted

    @classmethod
    def of(
        cls, rows: Rows, limited: int, random: np.random.Generator, scheduler: Scheduler
    ) -> "Nodes":
        """The last terms of the rows are the `limited` ones, and weights are whole numbers."""
        planes = [plane for term in rows.terms for plane in term.planes]
        planes = planes if rows.strata is None else [rows.strata, *planes]
        firsts, inverse = unique_rows(planes, hash_rows(planes, scheduler))
        if len(firsts) == len(rows) and rows.weights is None:
            counts = np.ones(len(rows), np.int64)
            members = firsts = random.permutation(len(rows))
        else:  # a node comes as early as the first of its rows would
            counts = np.bincount(inverse, rows.weights).astype(np.int64)
            order = np.argsort(random.exponential(size=len(firsts)) / counts)
            nodes = np.empty_like(order)
            nodes[order] = np.arange(len(order))
            members = np.argsort(nodes[inverse] << 31 | random.integers(2**31, size=len(rows)))
            firsts, counts = firsts[order], counts[order]
        unique = rows.take(firsts, scheduler)
        terms, compared = unique.terms, len(rows.terms) - limited
        return cls(
            terms[:compared],
            terms[compared:],
            unique.strata,
            counts,
            rows.positions[members],
            None if rows.weights is None else rows.weights[members].astype(np.int64),
        )

    def row(self, nodes: Integers, turns: Integers) -> Integers:
        """A node's rows take turns."""
        starts = np.cumsum(self.counts) - self.counts
        return self.members[starts[nodes] + turns % self.counts[nodes]]

    def weighted_row(
        self, nodes: Integers, turns: Integers, random: np.random.Generator
    ) -> Integers:
        """A node's turns are spread evenly over its rows' copies, from a random start."""
        assert self.copies is not None
        starts, counts = (np.cumsum(self.counts) - self.counts)[nodes], self.counts[nodes]
        shares = (turns + random.random(len(self.counts))[nodes]) / np.bincount(nodes)[nodes]
        copies = starts + np.minimum((shares * counts).astype(np.int64), counts - 1)
        places: Integers = np.searchsorted(np.cumsum(self.copies), copies, "right")
        return self.members[places]


class Pairs(NamedTuple):
    recipients: Integers
    donors: Integers
    flows: Integers
    distances: Floats


def pairs_of_rows(
    pairs: Pairs, recipients: Nodes, donors: Nodes, k: int, random: np.random.Generator
) -> Neighbors:
    """Each recipient's donors, nearest first. Identical donors serve as evenly as they can."""
    order = np.lexsort((pairs.distances, pairs.recipients))
    recipient_nodes = pairs.recipients[order]
    donor_nodes = pairs.donors[order]
    flows = pairs.flows[order]
    of_pair, within = np.repeat(np.arange(len(flows)), flows), count_within(flows)
    turns = _earlier_flow(recipient_nodes, flows)[of_pair] + within
    donor_turns = _earlier_flow(donor_nodes, flows)[of_pair] + within
    if donors.copies is None:
        # The same two rows would meet again after a whole cycle, so each cycle is shifted by one.
        # The last is not, which leaves the donors' turns where the next pair takes them up.
        cycles = np.lcm(recipients.counts[recipient_nodes], donors.counts[donor_nodes])[of_pair]
        shifts = flows[of_pair] // cycles - within // cycles
        chosen = donors.row(donor_nodes[of_pair], donor_turns + shifts)
    else:
        chosen = donors.weighted_row(donor_nodes[of_pair], donor_turns, random)
    recipient_nodes = recipient_nodes[of_pair]
    shape = (len(recipients.members), k)
    distances, indices = np.full(shape, np.nan), np.full(shape, -1, np.int64)
    slots = recipients.row(recipient_nodes, turns), turns // recipients.counts[recipient_nodes]
    distances[slots] = pairs.distances[order][of_pair]
    indices[slots] = chosen
    return Neighbors(distances, indices)


def _earlier_flow(nodes: Integers, flows: Integers) -> NDArray[Any]:
    """For each pair, the flow in the earlier pairs of its node."""
    order = np.argsort(nodes, kind="stable")
    before, earlier = np.cumsum(flows[order]) - flows[order], np.empty_like(flows)
    earlier[order] = before - before[np.searchsorted(nodes[order], nodes[order])]
    return earlier
