"""One metric for two tables: which of their columns it compares, and with what weights."""

from typing import Any

from ...columns.choice import Declared, declared_kinds
from ...engine.scheduler import Scheduler
from ...engine.terms import Floats
from ...errors import GowerError, GowerNote, Option, Part, declaration, listing, warn
from ...meanings.doubts import plain_kind
from ...metric.definition import Definition
from ...metric.encoding import Values
from ...metric.fitting import Options, named_in, prepare_formula
from ...metric.gower import Gower
from ...metric.reading import convert_ahead
from ...table import Name, Table
from ..grouping import is_name
from ..learning.fit import fit
from ..row_weights import read_row_weights, warn_if_compared
from .column_checks import refuse_near_names, why_uninformative


def prepare_pair(
    recipients: Table,
    donors: Table,
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    row_weights: Any = None,
    target: Name | None = None,
    seed: int = 0,
) -> tuple[Definition, list[Values]]:
    """The given metric or one fitted on both tables, and each table's values. For a `target`, the
    metric is fitted on the donors alone."""
    if metric is None:
        left_out = _unshared(recipients, donors, options) - {target}
        if is_name(donors, row_weights):
            options = {
                **options,
                "columns": {row_weights: "ignore", **(options.get("columns") or {})},
            }
        unread = dict.fromkeys(left_out, "ignore") | dict(options.get("columns") or {})
        convert_ahead([recipients, donors], unread, scheduler)
        left_out |= _uninformative(recipients, donors, options, target)
        columns: dict[Name, Declared] = dict.fromkeys(left_out, "ignore")
        columns.update(options.get("columns") or {})
        options = {**options, "columns": columns}
        if target is not None:
            ignored = {name for name, kind in declared_kinds(columns).items() if not kind}
            for name in ignored.intersection(recipients.names).difference(donors.names):
                del columns[name]
            options = {"literal": False, **options}
            metric = fit(donors, **options, target=target, seed=seed, threads=scheduler.threads)
            options = {}
    elif target is not None:
        raise GowerError(
            "A metric is already fitted, so ", Option("target"), " cannot apply. Leave one out."
        )
    definition, values = prepare_formula(
        [recipients, donors], metric, options, scheduler, "average"
    )
    if row_weights is not None:
        warn_if_compared(donors, row_weights, definition)
    return definition, values


def weights_of_pair(
    recipients: Table, donors: Table, row_weights: Any
) -> tuple[Floats | None, Floats | None]:
    """Each table's row weights. A name serves either that has it, and an array the donors."""
    if not (is_name(recipients, row_weights) and row_weights in recipients):
        return None, read_row_weights(donors, row_weights)
    theirs = read_row_weights(donors, row_weights) if row_weights in donors else None
    return read_row_weights(recipients, row_weights), theirs


def _unshared(recipients: Table, donors: Table, options: Options) -> set[Name]:
    if recipients.positional or donors.positional:
        return set()
    ours, theirs, declared = (
        recipients.names,
        donors.names,
        named_in({"columns": options.get("columns")}),
    )
    if set(ours).isdisjoint(theirs):
        raise GowerError(
            f"The recipients have {listing(ours)} and the donors {listing(theirs)}, so no "
            "column is shared. Give those to match on the same names."
        )
    refuse_near_names(recipients, donors, declared)
    return (set(ours) ^ set(theirs)) - declared


def _uninformative(
    recipients: Table, donors: Table, options: Options, target: Name | None
) -> set[Name]:
    """The columns that would add the same to every distance, such as a flag for the treatment.

    They would only shift the caliper. One that the options name stays, as do all if no other would.
    """
    shared = [name for name in recipients.names if name in donors]
    kinds, named = declared_kinds(options.get("columns")), named_in(options) | {target}
    gaps_match = options.get("missing") == "distinct"
    reasons = {
        name: reason
        for name in shared
        if name not in named and (reason := why_uninformative(recipients, donors, name, gaps_match))
    }
    if not reasons or not any(kinds.get(name, True) for name in {*shared} - {*reasons, target}):
        return set()
    parts: list[Part] = [f"Left out {name!r}, which {reason}. " for name, reason in reasons.items()]
    first = next(iter(reasons))
    filled = donors if recipients[first].is_empty() else recipients
    back = " brings it back." if len(reasons) == 1 else " brings one back."
    warn(*parts, declaration(plain_kind(filled[first]), first), back, category=GowerNote)
    return set(reasons)
