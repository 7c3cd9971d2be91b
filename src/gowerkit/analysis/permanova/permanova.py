"""The call that tests whether groups of rows differ, or what several terms explain."""

from typing import Any, Unpack

import numpy as np

from ..._util.blas import one_blas_thread
from ..._util.result_table import counted
from ...engine.arrays import Integers
from ...engine.scheduler import Progress, Scheduler
from ...errors import GowerError, GowerNote, Option, Place, check_count, listing, warn
from ...metric.definition import Definition
from ...metric.fitting import Options
from ...metric.gower import Gower, metric_of
from ...table import Name, Table, read_table
from ...table.values import to_python
from ..grouping import groupings_in, labels_beside, name_of, prepare_beside, strata_beside
from ..rows import Rows
from .anova import ONLY_TERM, Anova, Study, one_way
from .checks import check
from .design import Design
from .formula import Variable, columns_in, parse_terms
from .results import Findings, Permanova, Spread
from .strata import Strata

_MOST_FRACTIONS = 12  # labels such as doses; more look like measurements. A rule of thumb.


def permanova(
    table: Any,
    labels: Any = None,
    permutations: int = 999,
    *,
    terms: Any = None,
    marginal: bool = False,
    strata: Any = None,
    sqrt: bool = False,
    seed: int = 0,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Permanova:
    """Test whether groups of rows differ, or which of several terms matter, as vegan's adonis2.

    Give `labels` for one grouping, whose spreads are tested too, or else `terms`.
    By default gaps are averaged, and a row with no value at all takes no part.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    labels : sequence, or a column's name
        Each row's group. A column that is named is not compared.
    permutations : int
        The least p-value is 1 / (permutations + 1). Where the rows have few arrangements, all of
        them are tried instead.
    terms : list, or a formula's text
        Names of columns, which are not compared; "a:b" or ("a", "b") for an interaction, "a*b" for
        a + b + a:b, and "a/b" for a + a:b. Numbers and dates get a slope, unless written as
        "factor(a)"; codes such as `site_id` are groups. A row with a gap in a term is left out,
        with a note.
    marginal : bool
        Test each term given all the others, and not only those before it.
    strata : sequence, a column's name or a list of names, optional
        Rows are shuffled only within their stratum, such as a site or a subject. One of `terms`
        that is constant within strata is tested by shuffling whole strata.
    sqrt : bool
        Test the square roots of the distances, which takes time linear in the rows.
    seed : int
        The same seed gives the same result on any number of threads.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`. Its weights must not have been learnt for these groups.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Permanova

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 3, 4, 7, 8, 9, 9, 10], "site": list("aaaaabbbbb")}
    >>> test = gk.permanova(table, "site")
    >>> round(test.statistic, 1), test.p_value < 0.05
    (57.3, True)
    >>> table["depth"] = [1, 2, 3, 4, 5, 1, 2, 4, 3, 5]
    >>> test = gk.permanova(table, terms=["site", "depth", "site:depth"])
    >>> [round(share, 3) for share in test.terms["r2"]]
    [0.878, 0.116, 0.004]
    """
    scheduler, table = Scheduler(threads, progress), read_table(table)
    permutations, seed = check_count("permutations", permutations), check_count("seed", seed, 0)
    design = _read_design(table, labels, terms)
    blocks = strata_beside(table, strata)
    apart = [labels] if terms is None else columns_in(design.terms)
    definition, values = prepare_beside(
        table, [*apart, *groupings_in(table, strata)], metric, options, scheduler
    )
    _warn_if_compared([name_of(table, each) for each in apart], definition, terms is None)
    rows, notes = _without_gaps(Rows.of(definition.encode(values)).without_blanks(), design)
    rows = rows.take(np.argsort(blocks[rows.positions], kind="stable"))
    design, blocks = design.take(rows.positions), blocks[rows.positions]
    study = Study(rows, design, blocks, definition.undefined, bool(sqrt), permutations, seed)
    if terms is None:
        _check_groups(*design.groups(design.terms[0]), blocks)
    groups = study.groups()
    if groups is not None and groups.max() + 1 < len(groups):
        findings = _test_groups(study, groups, table.rows, scheduler)
    else:
        with scheduler.whole_job() as job:
            findings = _test_terms(study, marginal, job)
    notes = [*_describe(design, marginal), *notes]
    return Permanova(study, findings, metric_of(definition), None if terms is None else notes)


def _read_design(table: Table, labels: Any, terms: Any) -> Design:
    if (labels is None) == (terms is None):
        raise GowerError(
            "Give either each row's group or ", Option("terms"), ", which may name several columns."
        )
    if terms is not None:
        return Design.of(table, parse_terms(terms, table.names))
    if len(groupings_in(table, labels)) > 1 or _is_formula(table, labels):
        raise GowerError("The groups come from one column. For several, use ", Option("terms"), ".")
    groups, names = labels_beside(table, labels, "labels")
    name = name_of(table, labels)
    variable = Variable("groups" if name is None else name)
    return Design(
        [(variable,)], {variable: groups.astype(float)}, {variable: list(map(to_python, names))}
    )


def _is_formula(table: Table, labels: Any) -> bool:
    return isinstance(labels, str) and labels not in table and bool(set(labels) & set("+*:"))


def _warn_if_compared(names: list[Name], definition: Definition, are_labels: bool) -> None:
    for name in names:
        if name not in definition.weighed_sources:
            continue
        problem = (
            " gives the groups and is also compared, so they are bound to differ."
            if are_labels
            else " is in a term and is also compared, so it is bound to have an effect."
        )
        hint = f" To take its numbers for groups, write the term as 'factor({name})'."
        remedy = " Leave it out of the metric, and declare no kind for it."
        warn(Place(name), problem, remedy, hint * (not are_labels))


def _without_gaps(rows: Rows, design: Design) -> tuple[Rows, list[str]]:
    """The rows that have a value in every term, and a note if any lack one."""
    gaps = {name: own[rows.positions] for name, own in design.gaps().items()}
    gaps = {name: own for name, own in gaps.items() if own.any()}
    if not gaps:
        return rows, []
    kept = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
    if not len(kept):
        raise GowerError(
            f"Every row has a gap in {listing(gaps)}. Fill the gaps, or leave such a term out."
        )
    counts = ", ".join(f"{own.sum():,} in {name!r}" for name, own in gaps.items())
    note = f"Left out {counted(len(rows) - len(kept), 'row')} for gaps in the terms: {counts}."
    warn(note, category=GowerNote)
    return rows.take(kept), [note]


def _describe(design: Design, marginal: bool) -> list[str]:
    """How the terms were taken."""
    lines = []
    if len(design.terms) > 1:
        others = "all the others" if marginal else "those above it"
        lines.append(f"Each term is tested given {others}.")
    if numbers := [each.column for each in design.values if each not in design.labels]:
        lines.append(f"Taken as numbers, not as groups: {listing(numbers)}.")
    return lines


def _test_groups(study: Study, groups: Integers, rows: int, scheduler: Scheduler) -> Findings:
    partition, found, p_value = one_way(study, groups, scheduler)
    names = study.design.groups(study.design.terms[0])[1]
    means = zip(names, found.sizes.tolist(), found.spreads.tolist(), strict=True)
    listed = [dict(zip(("group", "size", "spread"), each, strict=True)) for each in means]
    distances = study.rows.scatter(found.to_centre, rows, np.nan)
    spread = Spread(listed, distances, found.spread_statistic, p_value)
    return Findings(partition, ONLY_TERM, [ONLY_TERM], {}, spread)


def _test_terms(study: Study, marginal: bool, scheduler: Scheduler) -> Findings:
    with one_blas_thread():
        anova = Anova(study, scheduler)
        anova.require_freedom()
        tests = anova.marginal() if marginal else anova.sequential()
        adjusted = [anova.adjusted(term) for term in anova.whole.tested]
        partition = anova.partition([anova.whole, *tests, *adjusted])
        checks = check(study, partition, adjusted, tests, scheduler.quiet())
    return Findings(partition, anova.whole, tests, checks, None)


def _check_groups(groups: Integers, names: list[Any], strata: Integers) -> None:
    if len(names) == 1:
        raise GowerError(f"All rows are in one group, {listing(names)}. A test needs two or more.")
    if len(names) > _MOST_FRACTIONS and any(isinstance(name, float) and name % 1 for name in names):
        raise GowerError(
            f"The labels are {len(names):,} different numbers, such as {listing(names, 3)}, which "
            "look like measurements and not groups. Cut them into ranges, or give them as text."
        )
    if len(names) == len(groups):
        raise GowerError(
            "Each row is in a group of its own, so nothing varies within groups. Give labels "
            "that rows share."
        )
    if not Strata(strata).span_groups(groups):
        raise GowerError(
            "Each stratum holds one group, so shuffling within ",
            Option("strata"),
            " changes nothing. Give strata that span groups, or name the groups in ",
            Option("terms"),
            ", which shuffles whole strata.",
        )
