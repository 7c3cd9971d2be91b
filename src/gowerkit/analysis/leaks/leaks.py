"""The call that looks for copies of training rows among synthetic ones."""

from typing import Any, Unpack

import numpy as np

from ..._util.result_table import Row
from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Floats, Integers
from ...errors import check_count, check_share
from ...metric.fitting import Options, given_or_learnt
from ...metric.gower import Gower, metric_of
from ...neighbors.result import Neighbors
from ...neighbors.searcher import Searcher
from ...table import read_table
from ...table.joining import join_tables
from ..robust_metric import RobustMetric
from ..rows import Rows
from .attraction import CUTS, MOST_ALIKE, attraction, distance_ratios, real_ratios
from .result import Leaks, Limits

_VERY_NEAR = 0.25  # a ratio of distances


def leaks(
    synthetic: Any,
    training: Any,
    held_out: Any,
    *,
    level: float = 0.05,
    seed: int = 0,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Leaks:
    """Test whether synthetic rows copy the rows that their generator was trained on.

    Synthetic rows also match real ones by chance. The held-out rows show how often, so they must
    be a random part of the same real table. Unless weights are given, columns are balanced. A gap
    counts as a value of its own.

    Parameters
    ----------
    synthetic, training, held_out : table
        The generator's rows, the real rows that it learnt from, and real rows that it never saw.
        Each is a frame, a 2-D or structured array, a dict of columns or a list of records.
    level : float
        The chance of a false alarm.
    seed : int
        For the random splits that give the p-value.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights` and the other
        options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Leaks

    Examples
    --------
    >>> squares = [x * x for x in range(40)]
    >>> found = gk.leaks({"x": squares[:20:2]}, {"x": squares[::2]}, {"x": squares[1::2]})
    >>> found.leaked, len(found.rows)
    (True, 10)
    """
    scheduler, level = Scheduler(threads, progress), check_share("level", level)
    random, quiet = np.random.default_rng(check_count("seed", seed, 0)), scheduler.quiet()
    given = {"training": training, "held_out": held_out, "synthetic": synthetic}
    tables = [read_table(table, title) for title, table in given.items()]
    definition, (*_, made) = given_or_learnt(tables, metric, options, scheduler)
    values = definition.read(join_tables([definition.align(each) for each in tables[:2]]), quiet)
    distinct = RobustMetric(definition, values, quiet).telling_apart()

    real, sets = Rows.of(distinct.encode(values, None, quiet)).unique(quiet)
    sizes, trained = np.bincount(sets), np.bincount(sets[: tables[0].rows], minlength=len(real))
    searcher = Searcher(real.terms, quiet, None, tables[2].rows)
    queries = searcher.queries(distinct.encode(made, values, quiet), quiet)
    found = searcher.nearest(queries, 2, scheduler)
    nearest, distances, ratios = found.indices[:, 0], found.distances[:, 0], distance_ratios(found)
    ranked = real_ratios(nearest, ratios, sizes)
    p_value, cut = attraction(ranked, sizes, trained, random)

    # A row that equals a held-out one as well may have come from anywhere.
    of_training, of_held_out = (trained == sizes)[nearest], (trained == 0)[nearest]
    if p_value <= level:
        is_close = (ratios <= cut) & (ranked[nearest] <= cut) | (distances == 0)
    else:
        is_close = (distances == 0) & of_training[distances == 0].all()
    rows = np.flatnonzero(is_close & of_training)
    rows = rows[np.argsort(ratios[rows], kind="stable")]
    odds = tables[0].rows / tables[1].rows
    limits = Limits(
        odds / (1 + odds),
        sizes[sizes > MOST_ALIKE].sum() / len(sets),
        _held_out_copied(found, sizes, trained),
        [name for name in definition.names if name not in definition.weighed_sources],
    )
    return Leaks(
        _counts(found, ratios, trained, sizes - trained, odds),
        p_value,
        level,
        (rows, real.positions[nearest[rows]], distances[rows]),
        _by_chance(nearest[is_close & of_held_out], sizes, odds),
        limits,
        metric_of(distinct),
    )


def _by_chance(sets: Integers, sizes: Integers, odds: float) -> float:
    """From matches of sets that are wholly held out, those to expect of sets wholly trained on."""
    return float((odds ** sizes[sets].clip(max=MOST_ALIKE)).sum())


def _counts(
    found: Neighbors, ratios: Floats, trained: Integers, held: Integers, odds: float
) -> list[Row]:
    matches = {
        "exact": found.distances[:, 0] == 0,
        "very near": ratios <= _VERY_NEAR,
        "near": ratios <= CUTS[-1],
    }
    counts, seen = [], np.zeros(len(trained), bool)
    for match, are_such in matches.items():
        closer = seen.copy()
        seen[found.indices[are_such, 0]] = True
        own, others = (int(each[seen & ~closer].sum()) for each in (trained, held))
        counts.append(
            {"match": match, "training": own, "held_out": others, "by_chance": others * odds}
        )
    return counts


def _held_out_copied(found: Neighbors, sizes: Integers, trained: Integers) -> int:
    """The unique held-out rows with exact copies, if they are over thrice what chance gives.

    A new row equals a unique one about as often as a real row has just one twin (Good, 1953).
    """
    matched = np.unique(found.indices[found.distances[:, 0] == 0, 0])
    copied = int(((sizes[matched] == 1) & (trained[matched] == 0)).sum())
    chance = 2 * ((sizes == 2).sum() + 1) / sizes.sum() * (1 - trained.sum() / sizes.sum())
    return copied if copied > 5 + 3 * chance * len(found.indices) else 0
