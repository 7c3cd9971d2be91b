"""Matplotlib pictures. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

import gowerkit as gk

from . import Balance, Clustering, Embedding, Explanation, Gower
from ._internal import checked_merges, job_metric, read_labels, read_table
from ._util.result_table import cell_text
from ._util.sampling import fixed_generator
from .errors import GowerError, check_count, needing
from .typing import Floats, Integers, Options

with needing("plot"):
    from matplotlib import colormaps
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_hex
    from matplotlib.lines import Line2D
    from matplotlib.patheffects import withStroke
    from matplotlib.ticker import MaxNLocator, PercentFormatter

__all__ = [
    "balance",
    "dendrogram",
    "embedding",
    "explanation",
    "matrix",
    "scores",
    "shares",
    "silhouettes",
]

_INK, _FAINT = "#35618f", "#8a8f98"
_MOST_BARS, _MOST_NAMED, _MOST_POINTS, _MOST_PIXELS = 20, 20, 20_000, 600
_MOST_LEAVES_NAMED = 60
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # names may hold a $


def explanation(explained: Explanation, ax: Axes | None = None) -> Axes:
    """What each column adds to the distance of a pair.

    Parameters
    ----------
    explained : Explanation
        From `Gower.explain`.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.explanation(gk.fit(table).explain({"x": 0, "kind": "a"}, {"x": 4, "kind": "b"}))
    """
    names = [
        f"{_short(row['column'])}: {_short(row['a'], 12)} | {_short(row['b'], 12)}"
        for row in explained
    ]
    ax = _bars(ax, names, explained["contribution"], "{:.3f}")
    ax.set_xlabel(f"Part of the distance of {explained.distance:.3f}")
    return ax


def shares(metric: Gower, ax: Axes | None = None) -> Axes:
    """Each column's share of the mean distance.

    Parameters
    ----------
    metric : Gower
        From `gowerkit.fit`.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.shares(gk.fit(table))
    """
    described = metric.describe()
    if np.isnan(described["share"]).all():
        raise GowerError("This metric knows no shares. Get one from gowerkit.fit(table).")
    ax = _bars(ax, list(map(_short, described["column"])), described["share"], "{:.1%}")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_xlabel("Share of the mean distance")
    return ax


def matrix(
    table: Any,
    labels: Any,
    ax: Axes | None = None,
    *,
    metric: Gower | None = None,
    **options: Unpack[Options],
) -> Axes:
    """The distance matrix ordered by cluster, of 600 evenly spread rows at most.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    labels : sequence
        Each row's cluster.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.matrix(table, table["kind"])
    """
    table = read_table(table)
    clusters, names = read_labels(labels, table.rows)
    rows = _thinned(np.argsort(clusters, kind="stable"), _MOST_PIXELS)
    distances = gk.matrix(table.take(rows), metric=job_metric(table, metric, options))
    ax = _axes(ax)
    image = ax.imshow(distances, cmap="Blues_r", vmin=0, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Distance", shrink=0.8)
    if len(names) <= _MOST_NAMED:
        sizes = np.bincount(clusters[rows], minlength=len(names))
        middles, texts = np.cumsum(sizes) - sizes / 2 - 0.5, list(map(_short, names))
        ax.set_xticks(middles, texts, **_AS_TEXT)
        ax.set_yticks(middles, texts, **_AS_TEXT)
        for edge in np.cumsum(sizes)[:-1] - 0.5:
            ax.axhline(edge, color="white", linewidth=0.8)
            ax.axvline(edge, color="white", linewidth=0.8)
    ax.set_xlabel("Rows, by cluster")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def embedding(space: Embedding, labels: Any = None, ax: Axes | None = None) -> Axes:
    """The first two axes of a map, of 20,000 sampled rows at most.

    Parameters
    ----------
    space : Embedding
        From `gowerkit.pcoa`.
    labels : sequence, optional
        Each row's cluster, for its colour.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.embedding(gk.pcoa(table), table["kind"])
    """
    rows, dims = space.coordinates.shape
    if dims < 2:
        raise GowerError("A map needs two axes. Call gowerkit.pcoa with dims=2 or more.")
    clusters, names = (np.zeros(rows, int), []) if labels is None else read_labels(labels, rows)
    shown = fixed_generator().permutation(rows)[:_MOST_POINTS]
    points, clusters, ax = space.coordinates[shown, :2], clusters[shown], _axes(ax)
    colours = np.array(_colours(names) or [_INK])
    size = float(np.clip(6000 / len(shown), 2, 24))
    dots = ax.scatter(points[:, 0], points[:, 1], size, colours[clusters], alpha=0.7, linewidths=0)
    dots.set_rasterized(size < 6)
    for at in np.unique(clusters) if 0 < len(names) <= _MOST_NAMED else ():
        own = points[clusters == at]
        x, y = own[abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        halo = [withStroke(linewidth=3, foreground="white")]
        name = ax.text(x, y, _short(names[at]), ha="center", va="center", **_AS_TEXT)
        name.set(weight="bold", path_effects=halo)
    ax.set_xlabel(f"Axis 1 ({space.explained[0]:.1%})")
    ax.set_ylabel(f"Axis 2 ({space.explained[1]:.1%})")
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def silhouettes(values: Floats, labels: Any, ax: Axes | None = None) -> Axes:
    """Silhouettes, sorted within each cluster.

    Parameters
    ----------
    values : ndarray
        From `gowerkit.silhouette`.
    labels : sequence
        Each row's cluster.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.silhouettes(gk.silhouette(table, table["kind"]), table["kind"])
    """
    values = np.asarray(values, float)
    (clusters, names), ax = read_labels(labels, len(values)), _axes(ax)
    sizes = np.bincount(clusters)
    tops = np.cumsum(sizes + 0.02 * len(values)) - sizes
    ordered = values[np.lexsort((-values, clusters))]
    colours = _colours(names)
    for at, own in enumerate(np.split(ordered, np.cumsum(sizes)[:-1])):
        drawn = _thinned(own, 200)
        edges = tops[at] + np.linspace(0, len(own), len(drawn) + 1)
        ax.stairs(drawn, edges, orientation="horizontal", fill=True, color=colours[at])
    named = slice(None if len(names) <= _MOST_NAMED else 0)
    ax.set_yticks((tops + sizes / 2)[named], list(map(_short, names[named])), **_AS_TEXT)
    ax.axvline(float(values.mean()), color="black", linewidth=1, linestyle="--")
    ax.set(xlabel=f"Silhouette (dashed: the mean, {values.mean():.2f})", ylabel="Cluster")
    ax.yaxis.set_inverted(True)
    ax.tick_params(axis="y", length=0)
    return ax


def scores(found: Clustering, ax: Axes | None = None) -> Axes:
    """The score of each k that was tried.

    Parameters
    ----------
    found : Clustering
        From `gowerkit.cluster` with several k.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.scores(gk.kmedoids(table, range(2, 5)))
    """
    if not found.scores:
        raise GowerError("Only one k was tried. Give cluster several, as in k=range(2, 9).")
    ax = _axes(ax)
    ax.plot(list(found.scores), list(found.scores.values()), "o-", color=_FAINT)
    best = max(found.scores.values())
    ax.plot(found.k, found.scores.get(found.k, best), "o", color=_INK, markersize=11)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    score = "Score" if found.method == "latent" else "Mean silhouette"
    ax.set(xlabel=f"Number of clusters (chosen: {found.k})", ylabel=score)
    ax.set_ylim(min(0, *found.scores.values()), max(0.01, best) * 1.1)
    return ax


def dendrogram(
    merges: Floats,
    k: int | None = None,
    ax: Axes | None = None,
    *,
    names: Any = None,
    leaves: int = 30,
) -> Axes:
    """The top of a hierarchy. A leaf that stands for several rows says how many.

    Parameters
    ----------
    merges : ndarray
        From `gowerkit.linkage`.
    k : int, optional
        Colour and number the clusters of ``gowerkit.cut(merges, k)``.
    ax : Axes, optional
        To draw on; by default a new figure's.
    names : sequence, optional
        A name for each row; by default its position.
    leaves : int
        The most leaves to draw, unless k is more. Beyond 60 they go without their texts.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> ax = plot.dendrogram(gk.linkage(table), k=2, names=["p", "q", "r", "s", "t"])
    """
    merges = checked_merges(merges)
    rows, clusters = len(merges) + 1, None if k is None else gk.cut(merges, k)
    if names is not None and len(names := list(names)) != rows:
        given = "is 1 name" if len(names) == 1 else f"are {len(names):,} names"
        raise GowerError(f"There {given} for {rows:,} rows. Give one a row.")
    first = rows - min(rows, max(check_count("leaves", leaves, 2), k or 0))  # merge that is drawn
    tips = _leaf_order(merges, first)
    points = {node: (0.0, float(place)) for place, node in enumerate(tips)}
    owners = {node: -1 if clusters is None else clusters[_a_row(merges, node)] for node in tips}
    lines, colours = [], []
    for node, (a, b, height, _) in enumerate(merges[first:].tolist(), rows + first):
        points[node] = height, (points[a][1] + points[b][1]) / 2
        owners[node] = owners[a] if owners[a] == owners[b] else -1
        for child in a, b:
            lines.append([points[child], (height, points[child][1])])
            colours.append(owners[child])
        lines.append([(height, points[a][1]), (height, points[b][1])])
        colours.append(owners[node])
    ax, plain = _axes(ax), _INK if k is None else "black"
    ax.add_collection(
        LineCollection(lines, colors=[plain if c < 0 else colour(c) for c in colours])
    )
    texts = [
        f"{merges[node - rows, 3]:,.0f} rows"
        if node >= rows
        else (f"row {node}" if names is None else _short(names[node]))
        for node in tips[: len(tips) * (len(tips) <= _MOST_LEAVES_NAMED)]
    ]
    size = "small" if len(texts) <= 30 else "xx-small"
    ax.set_yticks(range(len(texts)), texts, fontsize=size, **_AS_TEXT)
    if k is not None and 1 < k <= _MOST_NAMED:
        keys = [Line2D([], [], color=colour(at), label=str(at)) for at in range(k)]
        ax.legend(
            handles=keys, title="Cluster", frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
        )
    ax.set(xlabel="Height", xlim=(0, 1.03 * merges[:, 2].max() or 1), ylim=(len(tips) - 0.4, -0.6))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def balance(result: Balance, ax: Axes | None = None) -> Axes:
    """The standardised differences before and after matching, of the 20 largest at most.

    Parameters
    ----------
    result : Balance
        From `gowerkit.balance`, with a matching.
    ax : Axes, optional
        To draw on; by default a new figure's.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from gowerkit import plot
    >>> cases, controls = {"age": [30, 40]}, {"age": [29, 41, 80]}
    >>> ax = plot.balance(gk.balance(cases, controls, gk.match(cases, controls)))
    """
    if "after" not in result.to_dict():
        raise GowerError("Nothing was matched. Give gowerkit.balance the result of match too.")
    names = [
        _short(row["column"]) + ("" if row["level"] is None else f": {_short(row['level'], 12)}")
        for row in result
    ]
    before, after = np.abs([result["before"], result["after"]])
    order, ax = np.argsort(-np.fmax(before, after), kind="stable")[:_MOST_BARS], _axes(ax)
    places = range(len(order))
    ax.plot(before[order], places, "o", color=_FAINT, fillstyle="none", label="Before matching")
    ax.plot(after[order], places, "o", color=_INK, label="After")
    ax.axvline(0.1, color="black", linewidth=1, linestyle="--")
    ax.set_yticks(places, [names[at] for at in order], **_AS_TEXT)
    ax.set(xlabel="Difference in standard deviations (dashed: 0.1)", ylim=(len(order) - 0.4, -0.6))
    ax.legend(frameon=False, loc="lower right")
    ax.tick_params(axis="y", length=0)
    return ax


def _leaf_order(merges: Floats, first: int) -> list[int]:
    """The nodes that the merges from the first on start from, so that no lines cross."""
    rows, tips, waiting = len(merges) + 1, [], [2 * len(merges)]
    while waiting:
        if (node := waiting.pop()) < rows + first:
            tips.append(node)
        else:
            waiting += map(int, merges[node - rows, 1::-1])
    return tips


def _a_row(merges: Floats, node: int) -> int:
    while node > len(merges):
        node = int(merges[node - len(merges) - 1, :2].min())
    return node


def colour(cluster: int) -> str:
    """The colour that a cluster has in every picture: ten strong ones, then their tints."""
    return to_hex(colormaps["tab20"](2 * (cluster % 10) + cluster // 10 % 2))


def _colours(names: list[Any]) -> list[str]:
    """The label -1 is for rows in no cluster, which are grey. Cluster numbers keep their colour."""
    numbered = all(type(name) is int and name >= -1 for name in names)
    return [
        _FAINT if name == -1 else colour(name if numbered else at) for at, name in enumerate(names)
    ]


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _bars(ax: Axes | None, names: list[str], values: Sequence[float], form: str) -> Axes:
    order = np.argsort(np.negative(values), kind="stable")
    names, lengths = [names[at] for at in order], [values[at] for at in order]
    if len(names) > _MOST_BARS:
        names[_MOST_BARS - 1 :] = [f"{len(names) - _MOST_BARS + 1:,} others"]
        lengths[_MOST_BARS - 1 :] = [sum(lengths[_MOST_BARS - 1 :])]
    ax = _axes(ax)
    ax.bar_label(ax.barh(range(len(names)), lengths, color=_INK), fmt=form, padding=3)
    ax.set_yticks(range(len(names)), names, **_AS_TEXT)
    ax.set(xlim=(0, 1.2 * max(lengths) or 1), ylim=(len(names) - 0.4, -0.6))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.tick_params(axis="y", length=0)
    return ax


def _thinned(values: Integers | Floats, most: int) -> Any:
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)]


def _short(value: Any, widest: int = 22) -> str:
    return cell_text(value, widest=widest)
