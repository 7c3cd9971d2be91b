"""Names, titles and addresses, compared by their trigrams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.distinct import MIXER
from ..engine.scheduler import Scheduler
from ..engine.terms import Integers, Mask, Term
from ..table import Labels, Lists, Name, Table
from ..table.values import TEXT, Label
from .folding import fold
from .sets import Sets
from .tags import Tagged, split_labels
from .trigrams import TrigramSets, trigram_sets


@dataclass
class Texts:
    """A column of text, which keeps what has been made from its distinct values."""

    column: Labels

    def __len__(self) -> int:
        return len(self.column)

    def gaps(self) -> Mask:
        return self.column.gaps()

    def take(self, rows: Integers) -> "Texts":
        return Texts(self.column.take(rows))

    @cached_property
    def labels(self) -> Labels:
        return self.column if self.column.counts.all() else self.column.compact()

    @property
    def spellings(self) -> list[Any]:
        labels = self.labels
        return labels.values if labels.units == {TEXT} else list(map(_spelt, labels.values))

    @cached_property
    def trigrams(self) -> TrigramSets:
        return trigram_sets(self.spellings, Scheduler(1))

    @cached_property
    def sets(self) -> Sets:
        keys, codes, starts = self.trigrams
        return Sets.of(codes, starts, len(keys))

    @cached_property
    def words(self) -> Lists:
        return split_labels(self.labels, [sorted({*text.split()}) for text in fold(self.spellings)])


def _spelt(label: Label) -> str:
    """A whole number reads the same whether or not a gap has made its column floats."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


@dataclass(frozen=True, repr=False)
class Text(Tagged):
    """Names, titles or addresses, compared by the Jaccard distance of their trigrams.

    The trigrams are those of PostgreSQL's `pg_trgm`: every three characters in a row of each
    word, with two spaces before the word and one after it. Case, accents, punctuation and the
    order of the words do not count. Texts without a letter or digit are at 0 from each other, and
    at 1 from the rest. Numbers and dates are compared as they are written.

    Examples
    --------
    >>> names = {"name": ["José Núñez", "nunez, jose", "Jose Nunes"]}
    >>> gk.condensed(names, columns={"name": gk.Text()}).round(2)
    array([0.  , 0.31, 0.31])
    """

    sampled_rows = 1024  # as its pairs are dear

    def read(self, table: Table, name: Name) -> Texts:
        return Texts(table[name].labels())

    def tags(self, values: Texts) -> Lists:
        return values.words

    def encode(self, values: Texts, reference: Texts | None = None) -> list[Term]:
        if reference is None or reference is values:
            return [values.sets.term(values.labels.codes, asymmetric=False)]
        known, (keys, codes, starts) = reference.trigrams.keys, values.trigrams
        found = known.searchsorted(keys)
        found[(known.take(found, mode="clip") if len(known) else -1) != keys] = -1
        sets = Sets.of(found.take(codes), starts, len(known))
        return [sets.term(values.labels.codes, asymmetric=False)]

    def fingerprints(self, values: Texts, term: Term) -> NDArray[Any]:
        keys, codes, starts = values.trigrams
        mixed = keys.view(np.uint64) * MIXER
        mixed = (mixed ^ mixed >> np.uint64(32)) * MIXER
        sums = np.diff(np.append(np.uint64(0), np.cumsum(mixed.take(codes)))[starts])
        return term.planes[0] + 1j * values.labels.spread(sums >> np.uint64(11))
