"""The pairs of least total distance between two tables without identical rows."""

from functools import partial

import numpy as np

from ...engine.scheduler import TASK_WORK, Scheduler
from ...engine.terms import Floats
from ...neighbors.searcher import Searcher
from .copies import Copies, Pairs
from .frontier import Frontier
from .market import MOST_FOUND, Market
from .network import DONOR, RECIPIENT, Network
from .paths import serve
from .shortlists import Shortlists
from .ties import share_ties

_FIRST_LISTED = 6  # beyond k


def best_pairs(
    recipients: Copies,
    donors: Copies,
    k: int,
    reuse: int,
    caliper: float,
    salt: int,
    scheduler: Scheduler,
) -> tuple[Pairs, Floats]:
    """The pairs, and each recipient's distance to its nearest donor."""
    stages, quiet = scheduler.stages(3), scheduler.quiet()
    searcher = Searcher(donors.terms, quiet, donors.classes)
    queries = searcher.queries(recipients.terms, quiet, recipients.classes)
    listed = min(k + _FIRST_LISTED, len(donors.counts), MOST_FOUND - 1)
    nearest, table = searcher.nearest(queries, listed, next(stages)), searcher.rows
    lists = Shortlists.of(table.places[nearest.indices], nearest.distances, caliper)
    copies = np.zeros(len(table.rows.positions), np.int64)
    copies[table.places] = donors.counts
    network = Network.of(copies, recipients.counts, k, reuse)
    market, count = Market.of(queries, table, searcher.tree, caliper, salt), queries.count
    state = network, lists, market, Frontier.of(network)
    budget = int(TASK_WORK / (128 * market.search.plan.cost()))
    steps = partial(serve, *state, np.zeros(count, np.int64)), partial(share_ties, *state)
    for stage, step in zip(stages, steps, strict=True):
        with stage.reporting(count) as report:
            done = 0
            while done < count:
                report(done := step(done, budget))
    pairs = network.pairs[network.pairs["flow"] > 0]
    found = Pairs(
        pairs["ends"][:, RECIPIENT] - network.first_recipient,
        table.rows.positions[pairs["ends"][:, DONOR]].astype(np.intp),
        pairs["flow"],
        pairs["distance"],
    )
    return found, nearest.distances[:, 0]
