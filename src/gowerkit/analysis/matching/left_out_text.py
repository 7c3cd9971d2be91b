"""Whether two lists describe the same things, in names or titles that the matching left out.

Text that is compared as a label is as good as left out, if it seldom repeats.

A word that just two rows have links those rows. Among the different people of a study, such links
fall within and across the tables by chance. In two lists of the same things, they run across.
"""

import re
from collections import defaultdict
from collections.abc import Container

import numpy as np

from ...columns import Nominal
from ...engine.terms import Integers
from ...errors import GowerError, Option, declaration, listing
from ...meanings.identifiers import is_named_as_key
from ...metric.definition import Definition
from ...table import Labels, Name, Table
from ...table.values import TEXT

_WORD = re.compile(r"[^\W_]+")

# Rules of thumb.
_MOST_ROWS = 20_000  # of each table, that are read
_CHANCE = 1e-5  # of so many links across the tables of a study
_FEWEST_LINKED = 0.2  # of the rows that could have a twin
_FEWEST_FOUND = 0.5  # of the links, by the other columns, for those to be telling


def refuse_blind_pairs(
    tables: tuple[Table, Table],
    definition: Definition,
    declared: Container[Name],
    indices: Integers,
) -> None:
    """Long descriptions can drown a title, and a first name needs its surname. So each column is
    tried alone, and then all together."""
    labels = (name for name, kind in definition.kinds.items() if isinstance(kind, Nominal))
    names = [
        name
        for name in (*definition.identifiers, *labels)
        if name not in declared and all(_is_text(table, name) for table in tables)
    ]
    names = [n for n in names if n in definition.identifiers or _seldom_repeats(tables[0], n)]
    for some in [[name] for name in names] + [names] * (len(names) > 1):
        links, same = _links_across(tables, some)
        is_found = (indices[links[:, 0]] == links[:, 1:]).any(axis=1)
        if (found := len(np.unique(links[is_found, 0]))) < _FEWEST_FOUND * same:
            raise GowerError(
                f"These look like two lists of the same things, told apart by {listing(some)}, "
                f"whose words were not compared. Of {len(links):,} pairs of rows that share a rare "
                f"word there, only {found:,} would be matched. Compare it as gowerkit.Text with ",
                declaration("text", some[0]),
                ". To match on the other columns anyway, use ",
                Option("ignore", names, python=f"columns={dict.fromkeys(names, 'ignore')}"),
                ".",
            )


def _links_across(tables: tuple[Table, Table], names: list[Name]) -> tuple[Integers, float]:
    """Each link's recipient and donor; and how many links are more than chance, or 0 if few."""
    from scipy.special import bdtrc

    ours, theirs = (min(table.rows, _MOST_ROWS) for table in tables)
    words = [row for table in tables for row in _words(table, names)]
    is_prose = sum(map(len, words)) >= 2 * len(words)  # two tables may reuse codes for others
    links = _links(words if is_prose else [])
    across = links[(links[:, 0] < ours) & (links[:, 1] >= ours)] - (0, ours)
    share = 2 * ours * theirs / ((ours + theirs) * (ours + theirs - 1))
    expected = (len(links) - len(across)) * share / (1 - share) if share < 1 else 1
    same = min(len(across) - expected, *(len(np.unique(side)) for side in across.T))
    possible = ours * theirs / max(table.rows for table in tables)  # among the rows that are read
    if same < _FEWEST_LINKED * possible or bdtrc(len(across) - 1, len(links), share) > _CHANCE:
        return across, 0
    return across, same


def _is_text(table: Table, name: Name) -> bool:
    column = table[name] if name in table and not is_named_as_key(name) else None
    return isinstance(column, Labels) and column.units == {TEXT}


def _seldom_repeats(table: Table, name: Name) -> bool:
    return 2 * len(table[name].labels().values) > table.rows


def _words(table: Table, names: list[Name]) -> list[set[str]]:
    """Each row's words, but for plain numbers; and all as one, since names reuse common words."""
    rows = []
    for cells in zip(*(_cells(table[name].labels()) for name in names), strict=True):
        words = [word for word in _WORD.findall(" ".join(cells).casefold()) if not word.isdigit()]
        rows.append({*words, " ".join(sorted(words))} - {""})
    return rows


def _cells(column: Labels) -> list[str]:
    codes = column.codes[:_MOST_ROWS].tolist()
    return [str(column.values[code]) if code >= 0 else "" for code in codes]


def _links(words: list[set[str]]) -> Integers:
    """The pairs of rows that have a word to themselves, each with the earlier row first."""
    holders = defaultdict(list)
    for row, own in enumerate(words):
        for word in own:
            holders[word].append(row)
    links = {tuple(rows) for rows in holders.values() if len(rows) == 2}
    return np.array(sorted(links), np.intp).reshape(-1, 2)
