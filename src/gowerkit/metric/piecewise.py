"""Fitting a table that comes in pieces: scales from a digest of each, then means from tallies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..columns.choice import choose_kinds
from ..engine.scheduler import Scheduler
from ..errors import GowerError, Option
from ..meanings.identifiers import JUDGED_ROWS as JUDGED_ROWS
from ..meanings.meaning import Meanings, with_meanings
from ..table import Column, Name, Table
from .definition import Missing
from .fitting import Options, Reading, given_or_learnt, reading_of
from .gower import Gower, definition_of, metric_of
from .means import Histogram
from .weights import AUTOMATIC

Tallies = dict[Name, Histogram]


def check_options(options: Options) -> None:
    if isinstance(weights := options.get("weights"), str) and weights in AUTOMATIC:
        raise GowerError(
            Option("weights", weights),
            " cannot be learnt piece by piece. Learn them with gowerkit.fit on a sample, and pass "
            "that metric's weights.",
        )


def reading(first_rows: Table, options: Options) -> Reading:
    return reading_of([first_rows], options)


def following(found: Reading, options: Options) -> Options:
    found.announce()
    columns: Any = {**dict.fromkeys(found.identifiers, "ignore"), **(options.get("columns") or {})}
    return {**options, "columns": columns, "literal": True}


def digest(piece: Table, columns: Any, meanings: Meanings) -> Table:
    piece = with_meanings(piece, meanings)
    digests = dict[Name, Column]()
    for name, kind in choose_kinds([piece], columns).items():
        kind.read(piece, name)  # so that a fault is reported with its row
        digests |= kind.digests(piece, name)
    return Table(piece.names, 1, digests.__getitem__, piece.title)


def from_digests(
    digests: Sequence[Table],
    metric: Gower | None,
    options: Options,
    auto: Missing,
    meanings: Meanings,
) -> Gower:
    """The given metric, or the digests' own. `auto` is the rule that stands for "auto"."""
    definition = given_or_learnt(digests, metric, options, Scheduler(1))[0].deciding(auto)
    return metric_of(definition if metric else replace(definition, meanings=dict(meanings)))


def tally(piece: Table, metric: Gower, names: list[Name]) -> Tallies:
    table = definition_of(metric).align(piece)
    return {name: Histogram.of(metric.columns[name], name, table) for name in names}


def join_tallies(parts: list[Tallies], metric: Gower) -> Tallies:
    return {
        name: Histogram.joined(metric.columns[name], name, [part[name] for part in parts])
        for name in parts[0]
    }


def with_means(tallies: Tallies, metric: Gower) -> Gower:
    means = {name: each.mean(metric.columns[name], name) for name, each in tallies.items()}
    return metric_of(replace(definition_of(metric), means={**metric.means, **means}))
