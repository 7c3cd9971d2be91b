"""The report's words, tables and pictures."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from ... import __version__, plot
from ..._util.result_table import cell_text, counted
from .findings import NEIGHBOURS, Findings, Unusual
from .markup import Markup, document, figure, table, tag

_MOST_COLUMNS, _MOST_CLUSTERS = 300, 60

# The usual reading of a mean silhouette, after Kaufman and Rousseeuw.
_VERDICTS = (
    (0.7, "The clusters are clearly separate."),
    (0.5, "The clusters are reasonably separate."),
    (0.25, "The clusters overlap, so treat their borders with care."),
    (-1.0, "The rows show little natural grouping: the clusters are convenient slices."),
)


def render(title: str, found: Findings, names: pl.Series, notes: Sequence[str]) -> str:
    """`names` identifies the rows, and `notes` are warnings that a reader should see."""
    clusters, columns = found.clusters, len(found.metric.columns)
    summary = (
        f"{counted(len(found.table), 'row')}, compared on {counted(columns, 'column')} by Gower's "
        f"distance, in {counted(clusters.k, 'cluster')}. "
    )
    if found.silhouettes is not None:
        score = found.silhouettes.mean()
        summary += next(text for least, text in _VERDICTS if score >= least)
        summary += f" Their mean silhouette is {score:.2f}, where 1 is the best."
    return document(
        f"Clusters in {title}",
        tag("h1", f"Clusters in {title}"),
        tag("p", summary),
        [tag("p", note, class_="quiet") for note in notes],
        _clusters(found),
        _choice(found),
        _medoids(found, names),
        _unusual(found, names),
        _columns(found),
        tag("p", f"Made with gowerkit {__version__}.", class_="quiet"),
    )


def _cluster_name(cluster: int) -> list[Any]:
    return [
        tag("span", class_="dot", style=f"background: {plot.colour(cluster)}"),
        f"Cluster {cluster}",
    ]


def _card(heading: Any, subheading: str, points: Sequence[str]) -> Markup:
    unbroken = (
        cell_text(point, widest=160).replace("(all rows: ", "(all:\xa0") for point in points
    )
    listed = tag("ul", [tag("li", point) for point in unbroken])
    return tag(
        "div", tag("h3", heading), tag("p", subheading, class_="quiet"), listed, class_="card"
    )


def _left_out(total: int, shown: int, noun: str) -> Markup | None:
    text = f"The first {shown} of {counted(total, noun)} are shown."
    return tag("p", text, class_="quiet") if total > shown else None


def _clusters(found: Findings) -> list[Any]:
    labels, cards = found.clusters.labels, []
    for row in list(found.clusters.profile())[:_MOST_CLUSTERS]:
        facts = f"{counted(row['size'], 'row')} ({row['share']:.1%})"
        if found.silhouettes is not None:
            facts += f", silhouette {found.silhouettes[labels == row['cluster']].mean():.2f}"
        cards.append(_card(_cluster_name(row["cluster"]), facts, row["traits"]))
    pictures = [
        found.space
        and figure(
            partial(plot.embedding, found.space, labels),
            "A map on which similar rows lie close. The shares say how much each axis shows.",
        ),
        figure(
            partial(plot.matrix, found.table, labels, metric=found.metric),
            "Distances between rows. A dark block on the diagonal is a tight cluster.",
        ),
    ]
    return [
        tag("div", cards, class_="grid cards"),
        _left_out(found.clusters.k, _MOST_CLUSTERS, "cluster"),
        tag("div", pictures, class_="grid"),
    ]


def _choice(found: Findings) -> list[Any]:
    clusters, pictures = found.clusters, []
    text = f"The number of clusters, {clusters.k}, was not chosen by silhouette."
    if clusters.scores:
        tried = list(clusters.scores)
        text = f"Of {tried[0]} to {tried[-1]} clusters, {clusters.k} has the best mean silhouette."
        text += " That is the most tried, so more may fit better." * (clusters.k == tried[-1])
        pictures.append(figure(partial(plot.scores, clusters), "Higher is better.", 3))
    if found.silhouettes is not None:
        caption = "A row below 0 is, on average, closer to another cluster than to its own."
        pictures.append(
            figure(partial(plot.silhouettes, found.silhouettes, clusters.labels), caption, 3)
        )
    return [tag("h2", "How many clusters"), tag("p", text), tag("div", pictures, class_="grid")]


def _medoids(found: Findings, names: pl.Series) -> list[Any]:
    centers, medoids = (
        found.clusters.centers[:_MOST_CLUSTERS],
        found.clusters.medoids[:_MOST_CLUSTERS],
    )
    rows = [["row", *map(cell_text, names.gather(medoids))]]
    for column in list(centers[0])[:_MOST_COLUMNS]:
        rows.append([cell_text(column), *(cell_text(center[column]) for center in centers)])
    text = "Each cluster is built around one real row, its medoid."
    if any(None in center.values() for center in centers):
        text += " A row with gaps (-) is often chosen, as it has fewer ways to differ from others."
    return [
        tag("h2", "Typical rows"),
        tag("p", text),
        table(["", *map(_cluster_name, range(len(centers)))], rows),
        _left_out(len(centers[0]), _MOST_COLUMNS, "column"),
    ]


def _unusual(found: Findings, names: pl.Series) -> list[Any]:
    heading = tag("h2", "The most unusual rows")
    if not found.unusual:
        return [heading, tag("p", "None: every row has exact twins.")]
    text = (
        f"These lie farthest from their {NEIGHBOURS} nearest rows. For a typical row that mean "
        f"distance is {found.usual_score:.3f}. Listed is how each differs from the very nearest."
    )
    cards = [
        _card(
            f"Row {cell_text(names[each.row])}",
            f"Distance {each.score:.3f}, cluster {found.clusters.labels[each.row]}, nearest to row "
            f"{cell_text(names[each.neighbour])}",
            _reasons(each),
        )
        for each in found.unusual
    ]
    picture = figure(
        partial(plot.explanation, found.unusual[0].explained),
        f"Row {cell_text(names[found.unusual[0].row])} beside its nearest row.",
        _bars_height(found),
    )
    return [heading, tag("p", text), tag("div", cards, class_="grid cards"), picture]


def _reasons(unusual: Unusual) -> list[str]:
    largest = sorted(unusual.explained, key=lambda row: -row["contribution"])[:3]
    return [
        f"{cell_text(row['column'])}: {cell_text(row['a'])}, against {cell_text(row['b'])}"
        for row in largest
        if row["contribution"] > unusual.explained.distance / 20
    ] or ["It equals that row wherever both have a value, but few others are like them."]


def _columns(found: Findings) -> list[Any]:
    described = found.metric.describe()
    fields = ["column", "kind", "scale", "missing", "weight", "share"]
    shown = list(described)[:_MOST_COLUMNS]
    rows = [
        [cell_text(row[key], described.formats.get(key), 60) for key in fields] for row in shown
    ]
    used = {source for name, kind in found.metric.columns.items() for source in kind.sources(name)}
    unused = [cell_text(name) for name in found.table.columns if name not in used]
    notes = [f"{cell_text(row['column'])} {row['note']}." for row in shown if row["note"]]
    notes += [f"Not compared: {', '.join(unused[:_MOST_COLUMNS])}."] * bool(unused)
    measured = any(share == share for share in described["share"])
    caption = "Columns with a large share decide most of what counts as similar."
    return [
        tag("h2", "How the columns were read"),
        table([field.capitalize() for field in fields], rows, numbers=(3, 4, 5)),
        _left_out(len(described), _MOST_COLUMNS, "column"),
        [tag("p", cell_text(note, widest=2000)) for note in notes],
        figure(partial(plot.shares, found.metric), caption, _bars_height(found))
        if measured
        else None,
    ]


def _bars_height(found: Findings) -> float:
    return 0.8 + 0.25 * min(20, len(found.metric.columns))
