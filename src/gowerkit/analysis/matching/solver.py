"""The pairs of least total distance between two tables without identical rows."""

import threading
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...engine.forms import Label
from ...engine.jit import kernel
from ...engine.scheduler import TASK_WORK, Scheduler, spans
from ...engine.terms import Floats, Integers, Term
from ...neighbors.searcher import Searcher
from ...neighbors.tasks import make_search
from .candidate_lists import WIDEST, CandidateLists
from .frontier import Frontier
from .network import DONOR, RECIPIENT, Network
from .nodes import Nodes, Pairs
from .one_score import OneScore
from .reduced_cost_search import ColumnLimits, ReducedCostSearch
from .shortest_paths import augment, renew_list
from .ties import share_ties

# Rules of thumb, which change the time and not the total distance.
_FIRST_LISTED = 6  # donors beyond k
_CALIPERS_A_NODE = 4
_LISTS_A_TASK, _SEARCHES_A_TASK = 16_384, 512


def best_pairs(
    recipients: Nodes,
    donors: Nodes,
    k: int,
    reuse: int,
    caliper: float,
    salt: int,
    scheduler: Scheduler,
) -> tuple[Pairs, Floats]:
    """The pairs, and each recipient's distance to its nearest donor, for explaining a shortage.
    Where no search gives that, it is 0, or infinite if no donor is within the calipers."""
    if score := OneScore.of(recipients, donors, k, reuse, caliper):
        return score.solve(np.random.default_rng(salt), scheduler)
    stages, quiet = scheduler.stages(2), scheduler.quiet()
    asked, guides = k * len(recipients.members), _guides(donors)
    searcher = Searcher(donors.terms, quiet, donors.strata, asked, also_split_by=guides)
    queries, table = searcher.queries(recipients.terms, quiet, recipients.strata), searcher.rows
    copies = np.zeros(len(table.rows.positions), np.int64)
    copies[table.places] = donors.counts
    network, count = Network.of(copies, recipients.counts, k, reuse), queries.count
    search = make_search(queries, table, searcher.tree._replace(postings=None), caliper)
    limits = ColumnLimits.of(recipients.limited, donors.limited, table, searcher.tree)
    pricing = ReducedCostSearch.of(search, limits, queries.places, salt)
    listed = min(k + _FIRST_LISTED, len(donors.counts), WIDEST)
    lists = CandidateLists.empty(count, listed, k * int(recipients.counts.max()))
    if donors.limited:
        to_nearest = _list_within_limits(network, lists, pricing, next(stages))
    else:
        distances, indices = searcher.nearest(queries, listed, next(stages))
        to_nearest = distances[:, 0]
        quiet.run(
            lambda rows: lists.fill(rows, table.places[indices[rows]], distances[rows], caliper),
            [slice(*span) for span in spans(count, _LISTS_A_TASK)],
        )
    state = network, lists, pricing, Frontier.of(network)
    budget = int(TASK_WORK / (128 * pricing.search.plan.cost()))
    lacking, done = np.zeros(count, np.int64), 0
    for stage in stages:
        with stage.reporting(2 * count) as report:
            while done < 2 * count:
                report(done := _advance(*state, lacking, done, budget))
    pairs = network.pairs[network.pairs["flow"] > 0]
    found = Pairs(
        pairs["ends"][:, RECIPIENT] - network.first_recipient,
        table.rows.positions[pairs["ends"][:, DONOR]].astype(np.intp),
        pairs["flow"],
        pairs["distance"],
    )
    return found, to_nearest


def _guides(donors: Nodes) -> list[Term]:
    """Terms that make the tree split on each limited column, until a node spans a few calipers."""
    weight = 2 * max(term.weight for term in donors.terms)
    return [
        replace(term, cap=_CALIPERS_A_NODE * term.cap, weight=weight)
        if term.cap
        else replace(term, form=Label, cap=1.0, weight=weight)
        for term in donors.limited
    ]


def _list_within_limits(
    network: Network, lists: CandidateLists, pricing: ReducedCostSearch, scheduler: Scheduler
) -> Floats:
    """Fill the lists by the solver's own search, as the `Searcher` knows no limits on columns.
    Returns 0 for the recipients that have a candidate, and infinity for the others."""
    order, own = np.argsort(pricing.places), threading.local()

    def work(span: tuple[int, int]) -> None:
        if not hasattr(own, "frontier"):
            own.pricing = ReducedCostSearch.of(*pricing[:4])
            own.frontier = Frontier.of(network)
        _list_candidates(network, lists, own.pricing, own.frontier, order[slice(*span)])

    scheduler.run(work, spans(len(order), _SEARCHES_A_TASK))
    return np.where(lists.sizes > 0, 0, np.inf)


@kernel
def _list_candidates(
    network: Network,
    lists: CandidateLists,
    pricing: ReducedCostSearch,
    frontier: Frontier,
    rows: Integers,
) -> None:
    frontier.path[0].limit = -np.inf  # no path is sought
    for row in rows:
        renew_list(network, lists, pricing, frontier, network.first_recipient + row)


@kernel
def _advance(
    network: Network,
    lists: CandidateLists,
    pricing: ReducedCostSearch,
    frontier: Frontier,
    lacking: NDArray[np.int64],
    done: int,
    budget: int,
) -> int:
    """Each recipient is served, and then each has its ties drawn. Returns the steps done."""
    frontier.path[0].work, count = 0, len(lacking)
    if done < count:
        return augment(network, lists, pricing, frontier, lacking, done, budget)
    return count + share_ties(network, lists, pricing, frontier, done - count, budget)
