"""The call that writes the report."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import gowerkit as gk

from .._internal import Table, declared_kinds, read_table, weight_column
from .._util.atomic_files import PathLike, replacing, require_writable
from ..errors import GowerError, GowerWarning, warn
from ..typing import MethodName, Options, Progress
from .findings import examine, other_choices

# Python's warning filters and Matplotlib's settings belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


class Page(NamedTuple):
    html: bytes
    clusters: gk.Clustering
    warnings: list[GowerWarning]  # which the page also shows


def report(
    table: Any,
    path: PathLike,
    k: int | Iterable[int] | None = None,
    *,
    method: MethodName | None = None,
    model: gk.Clustering | None = None,
    row_weights: Any = None,
    seed: int = 0,
    id: Any = None,
    title: str | None = None,
    metric: gk.Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> gk.Clustering:
    """Write one HTML page that explains a table's clusters and its most unusual rows.

    The page has no scripts and loads nothing. It quotes the values of the medoids, and the odd
    values of the unusual rows. It needs the extra `plot`.

    Parameters
    ----------
    table : table
        A pandas, Polars or Arrow frame, an array, a dict of columns or a list of records.
    path : str or path
        Where to write the page, ending in ".html". It appears whole or not at all.
    k : int or iterable of int, optional
        The number of clusters, or several to choose from. By default, 2 to 8.
    method : str, optional
        As for `cluster`. For a method's own options, pass its clusters as `model`.
    model : Clustering, optional
        Clusters found earlier, to describe as this table's rows fill them.
    row_weights : name or sequence, optional
        As for `cluster`, or with a `model` as for `Clustering.apply`.
    seed : int, default 0
        As for `cluster`.
    id : column name, optional
        A column that names the rows, and is left out of the fitted metric. By default, rows are
        named by position from 0.
    title : str, optional
        The page's heading.
    metric : Gower, optional
        A fitted metric. By default, one is fitted on the table.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable, default False
        True for a bar, or a function of `(done, total)`. Each stage of the work counts anew.
    **options
        The options of `fit`, in place of `metric`.

    Returns
    -------
    Clustering
        The clusters that the page shows.

    Examples
    --------
    >>> import gowerkit as gk
    >>> table = gk.read("examples/penguins.csv")
    >>> found = gk.report(table, "penguins.html", k=3, columns={"year": "ignore"})
    >>> found.k
    3
    """
    check_page_name(path)
    require_writable(path)
    table = read_table(table)
    name_of = None if id is None else table[id].cell
    job: dict[str, Any] = {"threads": threads, "progress": progress}
    if model is not None:
        if not isinstance(model, gk.Clustering) or k is not None or method or metric or options:
            raise GowerError(
                "model must come from gowerkit.cluster or load. It fixes the clusters and the "
                "distance, so leave out k, method, metric and the options of fit."
            )
    elif metric is None:
        for name in id, weight_column(table, row_weights):
            if name is not None and name not in declared_kinds(options.get("columns")):
                options["columns"] = {name: "ignore", **(options.get("columns") or {})}
        options.setdefault("literal", False)
        metric, options = gk.fit(table, **options, **job), {}
    title = "Clusters in the table" if title is None else title
    finding = {"k": k, "method": method or "latent", "seed": seed}
    page = make_page(
        table,
        model or finding,
        title,
        name_of,
        str,
        row_weights=row_weights,
        metric=metric,
        **job,
        **options,
    )
    for warning in page.warnings:
        warn(*warning.parts, category=type(warning))
    with replacing(path) as draft:
        draft.write_bytes(page.html)
    return page.clusters


def check_page_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm", ""):
        raise GowerError(f"Cannot write {path}: a report's name must end in '.html'.")


def make_page(
    table: Table,
    clusters: gk.Clustering | dict[str, Any],
    title: str,
    name_of: Callable[[int], Any] | None,
    worded: Callable[[GowerWarning], str],
    *,
    row_weights: Any,
    threads: int | None,
    progress: Progress,
    **distance: Any,
) -> Page:
    """`clusters` are earlier ones, or arguments for `cluster`. `name_of` identifies the row at a
    position, and `worded` gives the text of a warning."""
    from .rendering import render  # not above, so that help(report) needs no extra

    if table.rows < 2:
        raise GowerError("A report needs at least two rows.")
    with _ONE_AT_A_TIME:
        with _collecting_warnings() as collected:
            execution: dict[str, Any] = {"threads": threads, "progress": progress}
            if isinstance(clusters, gk.Clustering):
                shown, others = clusters.apply(table, row_weights=row_weights, threads=threads), []
            else:
                shown = gk.cluster(
                    table, **clusters, row_weights=row_weights, **execution, **distance
                )
                others = other_choices(table, shown, clusters["seed"], **execution)
            metric = distance.get("metric") or shown.metric
            found = examine(table, shown, others, metric, **execution)
        html = render(found, title, name_of, [worded(each) for each in collected])
    return Page(html, shown, collected)


@contextmanager
def _collecting_warnings() -> Iterator[list[GowerWarning]]:
    """Holds back this thread's `GowerWarning`s, and lets all others through."""
    collected: list[GowerWarning] = []
    thread, show = threading.get_ident(), warnings.showwarning

    def collect(message: Warning | str, *origin: Any, **more: Any) -> None:
        if isinstance(message, GowerWarning) and threading.get_ident() == thread:
            collected.append(message)
        else:
            show(message, *origin, **more)

    with warnings.catch_warnings(action="always", category=GowerWarning):
        warnings.showwarning = collect
        yield collected
