"""A model's terms, from columns' names and the notation of R's formulas.

Wilkinson and Rogers (1973), "Symbolic description of factorial models for analysis of variance".
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import GowerError, Option, suggestion
from ...table import Name

_FACTOR = re.compile(r"factor\((.+)\)")
_NOTATION = (
    "Give only a formula's right side, of plain names, factor(name), +, :, * and /. Write brackets "
    "out, and put any other function of a column in the table."
)


class Variable(NamedTuple):
    """A column in a term. `as_labels` takes its numbers for groups.

    With `pieces`, it stands for a line that may bend between that many ranges of its numbers.
    """

    column: Name
    as_labels: bool = False
    pieces: int = 0

    @property
    def name(self) -> Name:
        return f"factor({self.column})" if self.as_labels else self.column


ModelTerm = tuple[Variable, ...]  # more than one variable is an interaction


def parse_terms(given: Any, names: Sequence[Name]) -> list[ModelTerm]:
    """Each term once, and as in R, main effects before interactions and otherwise as given."""
    is_several = isinstance(given, list | tuple) or hasattr(given, "tolist")
    entries = list(given) if is_several and not _is_column(given, names) else [given]
    if not entries:
        raise GowerError(Option("terms"), " is empty. Name at least one column.")
    distinct: dict[frozenset[Variable], ModelTerm] = {}
    for entry in entries:
        for term in _expand(entry, names):
            distinct.setdefault(frozenset(term), term)
    return sorted(distinct.values(), key=len)


def columns_in(terms: list[ModelTerm]) -> list[Name]:
    return list(dict.fromkeys(variable.column for term in terms for variable in term))


def name_of_term(term: ModelTerm) -> Name:
    return term[0].name if len(term) == 1 else ":".join(str(each.name) for each in term)


def _expand(entry: Any, names: Sequence[Name]) -> list[ModelTerm]:
    if isinstance(entry, list | tuple) and entry and not _is_column(entry, names):
        return [_interaction([_variable(each, names) for each in entry])]
    if not isinstance(entry, str) or _is_column(entry, names):
        return [(_variable(entry, names),)]
    return [term for summand in entry.split("+") for term in _expand_product(summand, names)]


def _expand_product(text: str, names: Sequence[Name]) -> list[ModelTerm]:
    """`a*b` is a + b + a:b, and `a/b` is a + a:b."""
    pieces, terms = re.split("([*/])", text), list[ModelTerm]()
    for operator, piece in zip(["*", *pieces[1::2]], pieces[::2], strict=True):
        own = _interaction([_variable(each.strip(), names) for each in piece.split(":")])
        if operator == "*":
            terms += [own, *(_interaction([*term, *own]) for term in terms)]
        else:
            terms.append(_interaction([*(each for term in terms for each in term), *own]))
    return terms


def _interaction(variables: list[Variable]) -> ModelTerm:
    return tuple(dict.fromkeys(variables))


def _variable(given: Any, names: Sequence[Name]) -> Variable:
    if _is_column(given, names):
        return Variable(names[names.index(given)])
    if not isinstance(given, str | int):
        raise GowerError(
            Option("terms"),
            f" takes the names of columns, not a {type(given).__name__}. Put those values in the "
            "table, and name their column.",
        )
    by_text, text = {str(name): name for name in names}, str(given)
    if text in by_text:
        return Variable(by_text[text])
    if found := _FACTOR.fullmatch(text):
        return _variable(found[1].strip(), names)._replace(as_labels=True)
    advice = _NOTATION if set(text) & set("~()^`|") else suggestion(given, names)
    raise GowerError(f"The table has no column {given!r} for a term. {advice}")


def _is_column(given: Any, names: Sequence[Name]) -> bool:
    return type(given).__hash__ is not None and given in names
