"""Functional diversity, as Laliberté and Legendre's dbFD measures it."""

from typing import Any, Literal, Unpack, get_args

import numpy as np

from ..._util.blas import one_blas_thread
from ...columns import Nominal, Ordinal
from ...engine.scheduler import Progress, Scheduler
from ...engine.terms import Floats, Integers
from ...errors import (
    GowerError,
    GowerNote,
    Option,
    TooLargeError,
    check_count,
    listing,
    suggestion,
    warn,
)
from ...metric.fitting import Options
from ...metric.gower import Gower, metric_of
from ...table import Name, read_rows, read_table
from .communities import Communities, read_communities
from .hulls import hull_indices, is_affordable
from .pair_indices import pair_indices
from .result import Diversity
from .space import Method, Space, is_plain_numbers, species_distances, trait_metric

Distance = Literal["auto", "gower"]

_FEW_AXES = 4  # in which a hull of any size is cheap; a rule of thumb


def diversity(
    traits: Any,
    abundances: Any,
    *,
    species: Name | None = None,
    community: Name | None = None,
    abundance: Name | None = None,
    dims: int | None = None,
    correction: Method = "auto",
    distance: Distance = "auto",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Diversity:
    """The functional diversity of each community, as R's ``FD::dbFD`` measures it.

    As in R's gowdis, gaps are skipped and ordered traits are compared by Podani's ranks, unless
    the options say otherwise. Species match by name. Those that occur nowhere are left out.

    Parameters
    ----------
    traits : table
        A row for each species, with its name in a column or in a pandas index.
    abundances : table or record
        A row for each community and a column for each species; or a row for each species in each
        community, with columns for the community, the species and its abundance. A gap is 0.
    species : name, optional
        The traits' column of names. By default, the one whose names the abundances use.
    community : name, optional
        The abundances' column of names. By default a column of text, or else a pandas index.
    abundance : name, optional
        The column of abundances in a long table that has other numbers too.
    dims : int, optional
        The axes for richness and divergence, which is dbFD's `m`. By default, one fewer than the
        species of the poorest community that has three or more.
    correction : {"auto", "sqrt", "cailliez", "lingoes"}
        For distances that are not Euclidean. "auto" takes square roots if that is enough, and
        else Cailliez's correction.
    distance : {"auto", "gower"}
        Like dbFD, "auto" takes the Euclidean distance of standardised traits if all are numbers,
        with no gaps, weights or `metric`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Diversity

    Raises
    ------
    TooLargeError
        If convex hulls on `dims` axes would take too long.

    Examples
    --------
    >>> traits = {
    ...     "name": ["ash", "elm", "oak", "yew"],
    ...     "height": [30, 35, 40, 20],
    ...     "leaf": ["broad", "broad", "broad", "needle"],
    ... }
    >>> counts = {"ash": [4, 1], "elm": [1, 0], "oak": [2, 6], "yew": [0, 3]}
    >>> [round(value, 3) for value in gk.diversity(traits, counts)["dispersion"]]
    [0.102, 0.405]
    """
    scheduler, traits = Scheduler(threads, progress), read_table(traits)
    for name, value, known in ("correction", correction, Method), ("distance", distance, Distance):
        if value not in get_args(known):
            hint = suggestion(value, get_args(known))
            raise GowerError(Option(name), f" cannot be {value!r}. {hint}")
    dims = None if dims is None else check_count("dims", dims)
    found = read_communities(
        traits, read_rows(abundances, "abundances"), species, community, abundance
    )
    if absent := traits.rows - len(found.rows):
        warn(f"Left out {absent:,} species that no community has.", category=GowerNote)
    with scheduler.whole_job() as job, one_blas_thread():
        quiet = job.quiet()
        definition, values = trait_metric(traits, found, metric, options, quiet)
        euclidean = distance == "auto" and metric is None and is_plain_numbers(definition, values)
        if euclidean:
            warn(
                "All traits are numbers, so they are standardised and the distance is Euclidean, "
                "as in R's dbFD. For Gower's, set ",
                Option("distance", "gower"),
                ".",
                category=GowerNote,
            )
        distances = species_distances(definition, values, euclidean, found.species, quiet)
        space = Space.of(distances, correction, quiet)
        sites = np.repeat(np.arange(len(found.names)), np.diff(found.starts))
        shares = found.abundances / np.bincount(sites, found.abundances)[sites]
        pairs = pair_indices(found, shares, distances, space.squares, quiet)
        distinct = [
            np.unique(own) for own in np.split(space.firsts[found.members], found.starts[1:-1])
        ]
        counts = np.array(list(map(len, distinct)))
        pairs.evenness[counts < 3] = np.nan
        has_labels_only = all(isinstance(definition.kinds[n], Nominal | Ordinal) for n in values)
        if (has_labels_only and dims is None) or not distances.any():
            explained, divergence = np.empty(0), np.full(len(counts), np.nan)
            richness = np.where(counts, counts, np.nan)
        else:
            axes, explained = _hull_axes(space, distinct, dims, quiet)
            richness, divergence = _hull_indices(found, axes, distinct, shares, job)
    _warn_of_missing(found.names, counts, richness)
    with np.errstate(invalid="ignore"):
        overall = distances.sum(axis=1) / (len(distances) - 1)
    return Diversity(
        found,
        [pairs.rao, pairs.dispersion, richness, pairs.evenness, divergence],
        (overall, pairs.distinctiveness),
        explained,
        "euclidean" if euclidean else "gower",
        space.correction,
        metric_of(definition),
    )


def _hull_axes(
    space: Space, distinct: list[Integers], dims: int | None, scheduler: Scheduler
) -> tuple[Floats, Floats]:
    poorest = min((len(own) for own in distinct if len(own) > 2), default=3)
    axes, explained = space.axes(min(dims or poorest - 1, len(space.squares) - 1), scheduler)
    richest = max(distinct, key=len)
    if len(explained) <= _FEW_AXES or is_affordable(axes[richest], len(distinct)):
        return axes, explained
    problem = f"Hulls of up to {len(richest):,} species on {len(explained)} axes take too long"
    if dims:
        raise TooLargeError(f"{problem}. Use fewer, such as ", Option("dims", _FEW_AXES), ".")
    warn(
        f"{problem}, so richness and divergence use {_FEW_AXES}. Choose with ", Option("dims"), "."
    )
    return axes[:, :_FEW_AXES], explained[:_FEW_AXES]


def _hull_indices(
    found: Communities, axes: Floats, distinct: list[Integers], shares: Floats, scheduler: Scheduler
) -> Floats:
    def measure(community: int) -> tuple[float, float]:
        own = found.entries(community)
        if not len(distinct[community]):
            return np.nan, np.nan
        return hull_indices(axes, found.members[own], distinct[community], shares[own])

    return np.array(scheduler.map(measure, range(len(distinct)))).T


def _warn_of_missing(names: list[Any], counts: Integers, richness: Floats) -> None:
    problems = {
        "No species is in {}, so every index is NaN there.": counts == 0,
        "Some indices are NaN for {}, with fewer than three species that differ.": (counts > 0)
        & (counts < 3),
        "Richness and divergence are NaN for {}, whose species are too few or too alike to enclose "
        "a volume on all the axes.": (counts > 2) & np.isnan(richness),
    }
    for text, has in problems.items():
        if has.any():
            which = listing((names[at] for at in np.flatnonzero(has)), 5)
            warn(text.format(f"{has.sum():,} of the communities ({which})"))
