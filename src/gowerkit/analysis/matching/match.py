"""The call that pairs recipients with donors."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal, Unpack

import numpy as np

from ..._util.machine import require_memory
from ..._util.result_table import counted
from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Integers
from ...errors import GowerError, GowerNote, Option, Place, check_count, warn
from ...metric.fitting import Options
from ...metric.gower import Gower, metric_of
from ...neighbors.strata import Strata
from ...table import Name, Table, read_rows
from ..rows import Rows
from .calipers import Calipers
from .column_checks import check_labels, why_uninformative
from .left_out_text import refuse_blind_pairs
from .nodes import Nodes, pairs_of_rows
from .result import Matching
from .shared_columns import prepare_pair, weights_of_pair
from .shortage import causes, is_crowded
from .solver import best_pairs
from .supply import PROPORTIONAL, check_reuse, supply_of, warn_if_unweighted

_BYTES_A_PAIR = 200  # a rough figure for all the working arrays


def match(
    recipients: Any,
    donors: Any,
    k: int = 1,
    *,
    reuse: int | Literal["proportional"] | None = 1,
    caliper: float | Mapping[Any, Any] | None = None,
    by: Any = None,
    target: Any = None,
    row_weights: Any = None,
    seed: int = 0,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Matching:
    """Pair recipients with donors, or cases with controls, so that the total distance is least.

    The optimum is exact. A metric is fitted on both tables, over the columns that they share, and
    by default gaps are averaged. Identifiers are left out with a warning, as is a column that is
    empty in one table or only tells the tables apart. If donors run short, as many recipients as
    possible get a first one, then a second and so on, at the least total distance. Two lists of
    the same things are refused if only their left-out names or titles could pair them.

    Parameters
    ----------
    recipients, donors : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    k : int
        Different donors for each recipient.
    reuse : int, None or "proportional"
        The most recipients that one donor serves; None for no limit. With "proportional", the
        donors share the recipients in proportion to their row weights, or else equally.
    caliper : float or dict, optional
        The greatest distance of a pair, from 0 to 1. Or the greatest difference in single
        columns, in their own units: ``{"age": 3, "born": timedelta(days=30)}``. There, the key
        None limits the distance too.
    by : name or list of names, optional
        Columns on which a donor must agree with its recipient.
    target : name, optional
        A column of the donors that the recipients are to be given. The metric is then fitted on
        the donors, with weights that predict it, and donors that lack it do not serve.
    row_weights : name or array, optional
        A column of the donors, or a number for each. A donor counts as that many copies of
        itself, so tied donors are drawn in proportion to their weights. It needs ``k=1``.
    seed : int
        For the draw among tied donors, and for learning weights.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Matching
        `distances` and `indices`, each of shape (recipients, k), nearest first. They are NaN and
        -1 where a donor is lacking, with a warning that says why.

    Examples
    --------
    >>> gk.match({"age": [30, 32]}, {"age": [31, 20, 70], "income": [5, 2, 4]}).indices.tolist()
    [[1], [0]]
    >>> cases, controls = {"age": [40], "bmi": [22]}, {"age": [42, 52], "bmi": [31, 22]}
    >>> gk.match(cases, controls, caliper={"age": 3}).indices.tolist()
    [[0]]
    """
    scheduler, k = Scheduler(threads, progress), check_count("k", k)
    random = np.random.default_rng(check_count("seed", seed, 0))
    tables = read_rows(recipients, "recipients"), read_rows(donors, "donors")
    rows, calipers = tables[0].rows, Calipers.of(caliper)
    own_weights, weights = weights_of_pair(*tables, row_weights)
    check_reuse(reuse, k, row_weights is not None)
    if row_weights is not None and weights is None:
        tables[1].require(row_weights)
    require_memory(rows * k * _BYTES_A_PAIR, f"Matching {rows:,} rows to {k:,} each", "Lower k.")
    serving = _serving(tables[1], target)
    definition, (asked, offered) = prepare_pair(
        *tables, metric, options, scheduler, row_weights, target, seed
    )
    ours, theirs = map(definition.align, tables)
    strata = Strata(theirs, by)
    labelled = [name for name in asked if definition.kinds[name].is_categorical]
    check_labels(
        ours, theirs, dict.fromkeys([*labelled, *strata.names]), options.get("columns") or ()
    )
    own_limits, limits = calipers.terms(definition, [ours, theirs])
    asking = Rows.of(
        definition.encode(asked, offered, scheduler) + own_limits, strata.of_queries(ours)
    )
    pool = Rows.of(
        definition.encode(offered, scheduler=scheduler) + limits, strata.of_table, weights
    )
    pool = (pool if target is None else pool.take(serving, scheduler)).counting()
    supply = supply_of(pool, asking, reuse, random)
    nodes = [Nodes.of(each, len(limits), random, scheduler) for each in (asking, supply.donors)]
    salt = int(random.integers(2**62))
    pairs, to_nearest = best_pairs(
        nodes[0], nodes[1], k, supply.reuse, calipers.overall, salt, scheduler
    )
    found = Matching(*pairs_of_rows(pairs, nodes[0], nodes[1], k, random))
    found.metric, found._recipient_weights = metric_of(definition), own_weights
    nearest = np.empty(rows)
    nearest[nodes[0].members] = np.repeat(to_nearest, nodes[0].counts)
    found._donors = tables[1].rows
    found._is_crowded = reuse is not None and is_crowded(found.distances[:, 0], nearest)
    if metric is None:
        refuse_blind_pairs(tables, definition, options.get("columns") or (), found.indices)
    if (short := found.indices[:, -1] < 0).any():
        parts = causes(short, nearest, calipers, k, reuse is not None, by is not None)
        for name in definition.weighed_sources if calipers.overall < 1 else ():
            if reason := why_uninformative(ours, theirs, name, definition.missing == "distinct"):
                parts += [" ", Place(name), f" {reason}, which adds to every distance."]
        warn(*parts)
    if pool.weights is not None and weights is not None and reuse != PROPORTIONAL:
        warn_if_unweighted(pool.weights, weights, found.indices[~short, 0])
    return found._labelled(tables[0].index, tables[1].index)


def _serving(donors: Table, target: Name | None) -> Integers:
    """The positions of the donors that have the target, if there is one."""
    if target is None:
        return np.arange(donors.rows)
    if not isinstance(target, Hashable):
        raise GowerError(
            Option("target"), f" must name one of the donors' columns, not {target!r:.60}."
        )
    if (gaps := donors[target].gaps()).all():
        raise GowerError(donors[target].place, " is empty. Choose another ", Option("target"), ".")
    if gaps.any():
        warn(
            f"Left out {counted(int(gaps.sum()), 'donor')} without {target!r}.", category=GowerNote
        )
    return np.flatnonzero(~gaps)
