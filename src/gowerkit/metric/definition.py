"""Everything that a metric knows, and the steps from a table to its encoded terms."""

import difflib
import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from ..columns import Kind
from ..engine.scheduler import Scheduler
from ..engine.terms import Term
from ..errors import UNDEFINED, GowerError, GowerNote, Option, Place, listing, suggestion, warn
from ..meanings.meaning import Meaning, with_meanings
from ..table import Name, Table
from .encoding import Values, Variables, averaged, distinct, weigh
from .means import gap_mean
from .reading import by_variable, read_values
from .summary import Summary
from .weights import Groups, Weights

_MISTYPED = 0.75  # the likeness of two names, by difflib; a rule of thumb

Missing = Literal["auto", "skip", "average", "distinct"]

_THREADED_CELLS = 100_000


@dataclass(frozen=True)
class Definition:
    kinds: dict[Name, Kind]
    weights: Weights
    groups: Groups
    missing: Missing
    undefined: float | None
    names: tuple[Name, ...]  # the fitted table's columns in order, used or not
    positional: bool = False  # it was an array
    summaries: dict[Name, Summary] = field(default_factory=dict, compare=False)
    # At which gaps count, for the variables measured so far; None where no pair compares.
    means: dict[Name, float | None] = field(default_factory=dict)
    # The user asked for these weights, so a job that would choose its own keeps them.
    weighted: bool = field(default=False, compare=False)
    learnt: str = field(default="", compare=False)  # how the weights were, such as "balanced"
    identifiers: tuple[Name, ...] = field(default=(), compare=False)  # left out for being such
    meanings: dict[Name, Meaning] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.kinds:
            raise GowerError("Every column is ignored. Keep at least one.")
        if not (isinstance(self.missing, str) and self.missing in get_args(Missing)):
            raise GowerError(
                Option("missing"),
                f" must be one of {listing(get_args(Missing))}, not {self.missing!r}.",
            )
        for name, kind in self.kinds.items():
            if lacking := kind.lacks():
                raise GowerError(
                    Place(name), f" needs {lacking}. Give that, or learn it with gowerkit.fit."
                )

    @property
    def fill_value(self) -> float:
        return math.nan if self.undefined is None else self.undefined

    @property
    def sources(self) -> list[Name]:
        """The columns that the variables are made from."""
        return [source for name, kind in self.kinds.items() for source in kind.sources(name)]

    @property
    def weighed_sources(self) -> list[Name]:
        weighed = (name for name in self.kinds if self.weights[name])
        return [source for name in weighed for source in self.kinds[name].sources(name)]

    def align(self, table: Table, partial: bool = False) -> Table:
        """The table under the metric's names and meanings. A `partial` one may lack columns."""
        table = with_meanings(self.named(table), self.meanings)
        if partial and not any(source in table for source in self.weighed_sources):
            table.require(self.weighed_sources[0])
        if not partial:
            return table
        self._check_unknown_columns(table)
        return table.padded(self.sources)

    def _check_unknown_columns(self, table: Table) -> None:
        """Where columns may be absent, a mistyped name would be dropped unnoticed."""
        absent = {str(source) for source in self.weighed_sources if source not in table}
        unknown = [name for name in table.names if name not in (*self.names, *self.sources)]
        for name in unknown:
            if difflib.get_close_matches(str(name), absent, 1, _MISTYPED):
                raise GowerError(
                    Place(name, table.title), f" is not in the table. {suggestion(name, absent)}"
                )
        if unknown and absent:
            warn(f"Left out {listing(unknown)}, which the table lacks.", category=GowerNote)

    def named(self, table: Table) -> Table:
        """The table under the metric's column names, by position if either is an array."""
        if not (table.positional or self.positional):
            return table
        used = self.sources
        if not table.positional and all(source in table for source in used):
            return table
        if len(table.names) == len(used):
            return table.renamed([name for name in self.names if name in set(used)])
        return table.renamed(self.names)

    def read(self, table: Table, scheduler: Scheduler | None = None) -> Values:
        """The values of the variables that have weight."""
        weighed = {name: kind for name, kind in self.kinds.items() if self.weights[name]}
        return read_values(weighed, self.align(table), scheduler)

    def deciding(self, missing: Missing) -> "Definition":
        """With this rule for gaps in place of "auto"."""
        return replace(self, missing=missing) if self.missing == "auto" else self

    def measuring(
        self, names: Iterable[Name], values: Values, scheduler: Scheduler
    ) -> "Definition":
        """With the means that these variables lack, from their values."""
        lacking = [name for name in names if name not in self.means]
        if not lacking:
            return self
        cells = len(lacking) * len(self.kinds[lacking[0]].gaps(values[lacking[0]]))
        means = (scheduler.quiet() if cells > _THREADED_CELLS else Scheduler(1)).map(
            lambda name: gap_mean(self.kinds[name], values[name]), lacking
        )
        return replace(self, means=self.means | dict(zip(lacking, means, strict=True)))

    def with_gaps(self, *tables: Values) -> list[Name]:
        """The variables that have a gap in any of the tables."""
        return [
            name
            for name in tables[0]
            if any(self.kinds[name].gaps(each[name]).any() for each in tables)
        ]

    def variables(
        self, values: Values, reference: Values | None = None, scheduler: Scheduler | None = None
    ) -> Variables:
        """Each variable's terms at weight 1, comparable with those of `reference`."""

        def encode(name: Name) -> list[Term]:
            terms = self.kinds[name].encode(values[name], reference and reference[name])
            return self.counting_gaps(name, terms)

        return by_variable(encode, values, scheduler)

    def counting_gaps(self, name: Name, terms: list[Term]) -> list[Term]:
        """A variable's terms under the rule for gaps. Left undecided, that is to skip them."""
        if self.missing == "average":
            return averaged(terms, self.means.get(name))
        return distinct(terms) if self.missing == "distinct" else terms

    def encode(
        self, values: Values, reference: Values | None = None, scheduler: Scheduler | None = None
    ) -> list[Term]:
        return weigh(self.variables(values, reference, scheduler), self.weights)


def checked_undefined(value: Any) -> float | None:
    if isinstance(value, numbers.Real):
        if math.isnan(value):
            return None
        if 0 <= float(value) <= 1:
            return float(value)
    raise GowerError(UNDEFINED, f" must be a distance from 0 to 1, or NaN, not {value!r}.")
