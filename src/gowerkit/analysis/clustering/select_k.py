"""The numbers of clusters to try, and the choice among them."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..._util.result_table import counted
from ...engine.scheduler import Scheduler
from ...errors import GowerError, Option, check_count
from .method import Settings

Partition = TypeVar("Partition")


def checked_counts(k: Any, rows: int) -> tuple[list[int], bool]:
    """The numbers of clusters to try, and whether one is to be chosen from them."""
    k = range(2, max(3, min(9, rows))) if k is None else k
    is_choice, checked = isinstance(k, Iterable) and not isinstance(k, str), set()
    for count in k if is_choice else [k]:  # one at a time, as a range may be vast
        checked.add(check_count("k", count, 1 + is_choice))
        if count > rows:
            raise GowerError(
                Option("k"),
                f" is {count}, but the table has only {counted(rows, 'row')}. Lower it.",
            )
    if not checked:
        raise GowerError("There is no k to choose from. Give some, as in range(2, 9).")
    return sorted(checked), is_choice


def counts_to_try(settings: Settings, rows: int) -> list[int]:
    return sorted({min(count, rows) for count in settings.counts})


def select_k(
    settings: Settings,
    rows: int,
    partition: Callable[[int, Scheduler], tuple[Partition, int]],
    score: Callable[[Partition, Scheduler], float],
    scheduler: Scheduler,
) -> tuple[Partition, dict[int, float]]:
    """The partition of the rows with the highest score, and the score of each number of clusters.

    `partition` also gives the number that it found, which can be less than it was asked for.
    """
    counts = counts_to_try(settings, rows)
    best, scores = None, dict[int, float]()
    stages = scheduler.stages(len(counts) + 1)  # the last is for what follows
    for count, stage in zip(counts, stages, strict=False):
        found, distinct = partition(count, stage)
        is_best = best is None
        if settings.is_choice and distinct > 1:
            own = score(found, stage.quiet())
            is_best = all(own > other for other in scores.values())
            scores[distinct] = max(own, scores.get(distinct, own))
        if is_best:
            best = found
    assert best is not None
    return best, scores
