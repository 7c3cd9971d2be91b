"""How one column has changed by itself: in its gaps, its usual values and its extremes."""

from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ..._util.result_table import cell_text, counted
from ...columns.phrases import is_quotable, percent, rounded
from ...engine.terms import Floats, Integers
from ...table import Column, Labels, Lists, Numbers
from ...table.values import NUMBER
from ..usual_range import UsualRange
from .two_sample import (
    chi_squared,
    fisher,
    most_changed,
    share_change,
    smirnov_and_kuiper,
    total_variation,
)

# Rules of thumb
_BINS = 12
_SURGE = 5  # times as common as it was, from which something counts as new
_SAMPLE = 20_000  # rows that stand for a table in a description


class Finding(NamedTuple):
    p_value: float
    change: float  # from 0 to 1; see `share_change`
    note: str
    is_new: bool = False  # the old table had next to none of it, so even a little matters


def findings(column: Column, old_rows: int, level: float) -> Iterator[Finding]:
    """The tests of a column of the old rows above the new ones. Numbers are described only if
    they pass `level`, as that is slow."""
    known = ~column.gaps()
    sizes = int(known[:old_rows].sum()), int(known[old_rows:].sum())
    rows = old_rows, len(column) - old_rows
    if known.any() and not known.all():
        yield _count("missing", rows[0] - sizes[0], rows[1] - sizes[1], rows)
    if not all(sizes):
        return
    if isinstance(column, Lists):
        yield from _tags(column, old_rows, sizes)
    elif isinstance(column, Numbers):
        yield from _numbers(column, old_rows, level)
    else:
        yield from _labels(column, old_rows)


def _count(what: str, old: int, new: int, rows: tuple[int, int]) -> Finding:
    before, after = old / rows[0], new / rows[1]
    note = f"{what} in {_part(new, rows[1])}, was {_part(old, rows[0])}"
    change = share_change(before, after)
    return Finding(fisher(old, new, *rows), change, note, after > _SURGE * before)


def _part(count: int, rows: int) -> str:
    return counted(count, "row") if 0 < count < rows / 100 else percent(count / rows)


def _tallies(labels: Labels, old_rows: int) -> tuple[Integers, Integers, Integers]:
    """The labels in use, commonest first, and their counts in each table."""
    used = np.flatnonzero(labels.counts)
    # Labels are coded as they appear, so those of the new table alone would come last.
    hashes = np.array([crc32(repr(labels.values[code]).encode()) for code in used.tolist()])
    used = used[np.lexsort((hashes, -labels.counts[used]))]
    old = labels.take(np.arange(old_rows)).counts[used]
    return used, old, labels.counts[used] - old


def _label_counts(
    labels: Labels, old_rows: int, rows: tuple[int, int], noun: str
) -> Iterator[Finding]:
    """The label whose count differs most surely, and the commonest new one."""
    used, old, new = _tallies(labels, old_rows)
    unseen = np.flatnonzero(old == 0)
    # Two labels of a column give the same test, and the rarer says it better.
    is_pair = noun == "label" and len(used) == 2
    chosen = [*unseen, 1][:1] if is_pair else [*unseen[:1], most_changed(old, new, *rows)]
    for at in dict.fromkeys(chosen):
        label = labels.values[used[at]]
        named = cell_text(labels.word(label)) if is_quotable(label, labels) else "a rare one"
        found = _count(named, int(old[at]), int(new[at]), rows)
        note = found.note if old[at] else f"new {noun}: {named} in {_part(int(new[at]), rows[1])}"
        if not old[at] and len(unseen) > 1:
            note += f", and {len(unseen) - 1:,} more"
        tests = 1 if is_pair else len(used)  # Bonferroni's correction
        yield Finding(min(1.0, found.p_value * tests), found.change, note, not old[at])


def _labels(labels: Labels, old_rows: int) -> Iterator[Finding]:
    used, old, new = _tallies(labels, old_rows)
    if len(used) < 2:
        return
    rows, change = (int(old.sum()), int(new.sum())), total_variation(old, new)
    for found in _label_counts(labels, old_rows, rows, "label"):
        yield found._replace(change=max(change, found.change))
    if (p_value := chi_squared(old, new)) is not None:
        unseen, note = new[old == 0].sum() / rows[1], found.note
        if unseen > 2 * abs(new / rows[1] - old / rows[0]).max():
            note = f"{counted((old == 0).sum(), 'new label')} in {percent(unseen)}"
        yield Finding(p_value, change, note)


def _tags(lists: Lists, old_rows: int, rows: tuple[int, int]) -> Iterator[Finding]:
    owners, count = np.repeat(np.arange(len(lists)), lists.sizes.clip(0)), len(lists.members.values)
    once = np.unique(owners * (count + 1) + lists.members.codes, return_index=True)[1]
    tags = lists.members.take(once)
    if tags.counts.any():
        yield from _label_counts(tags, int(owners[once].searchsorted(old_rows)), rows, "tag")


def _numbers(column: Numbers, old_rows: int, level: float) -> Iterator[Finding]:
    values = column.values
    if column.rest is not None:
        values = values - np.fmin.reduce(values) + column.rest
    old, new = parts = [np.sort(own[own == own]) for own in np.split(values, [old_rows])]
    both = np.sort(np.append(old, new), kind="stable")  # which merges the two runs
    if np.count_nonzero(both[1:] != both[:-1]) < 2:
        yield from _labels(column.labels(), old_rows)
        return
    p_value, change = smirnov_and_kuiper(old, new)
    # Smirnov's test is weak for a change in the spread, and where many values tie.
    edges = np.unique(both[np.arange(_BINS) * len(both) // _BINS])
    binned = (np.diff([0, *own.searchsorted(edges, "right"), len(own)]) for own in parts)
    for side in "left", "right":
        before, after = (own.searchsorted(edges, side) / len(own) for own in parts)
        change = max(change, share_change(before, after))
    p_values = [p for p in (p_value, chi_squared(*binned)) if p is not None]
    note = _shift(column, values, old_rows, old, new) if min(p_values) <= level else ""
    yield from (Finding(p, change, note) for p in p_values)
    if usual := UsualRange.of_sorted(both):
        far = [int((usual.excess(Numbers(column.place, own)) > 0).sum()) for own in parts]
        if sum(far):
            yield _count("extreme values", far[0], far[1], (len(old), len(new)))


def _shift(column: Numbers, values: Floats, old_rows: int, old: Floats, new: Floats) -> str:
    """The medians, or if they say less than that, the middle four fifths of the rows."""
    places = [own[[len(own) // 10, len(own) // 2, -1 - len(own) // 10]] for own in (old, new)]
    sample = column.take(np.arange(0, len(column), -(-len(column) // _SAMPLE)))
    (low, was, high), (first, median, last) = (
        [rounded(column, int((values == value).argmax()), sample) for value in own]
        for own in places
    )
    moves = abs(places[1] / 2 - places[0] / 2)
    if median != was and 2 * moves[1] >= min(moves[0], moves[2]):
        return f"median {median}, was {was}" + _rescaling(*places) * (column.unit == NUMBER)
    if (low, high) != (first, last):
        return f"mostly {first} to {last}, was {low} to {high}"
    return f"spread otherwise around {median}"


def _rescaling(old: Floats, new: Floats) -> str:
    """A hint, if the quantiles have all grown or shrunk by much the same large factor."""
    with np.errstate(all="ignore"):
        factors = new / old
        is_even = (abs(factors / factors[1] - 1) < 0.25).all()
    if not is_even or factors[1] <= 0 or 2 / 3 < factors[1] < 3 / 2:
        return ""
    return f": {float(f'{factors[1]:.2g}'):g} times as much, as if in another unit"
