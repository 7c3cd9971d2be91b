"""Principal coordinates: a map on which straight lines match the distances as well as can be.

Gower (1966), "Some distance properties of latent root and vector methods used in multivariate
analysis". New rows are placed as in Gower (1968), "Adding a point to vector diagrams in
multivariate analysis".
"""

from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from .._util.blas import one_blas_thread
from .._util.machine import require_memory
from .._util.result_table import counted
from ..engine.scheduler import Progress, Scheduler
from ..engine.terms import Floats, stack_terms
from ..errors import GowerError, Option, Part, check_count, warn
from ..metric.fitting import Options, prepare
from ..metric.gower import Gower, definition_of, metric_of
from ..sums import Sums
from ..table import Table, read_rows, read_table
from .lanczos import basis_size, leading

_STEPS = 10_000  # of the progress
_NEGLIGIBLE = 1e-12  # of the largest eigenvalue


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """The result of `pcoa`.

    Attributes
    ----------
    coordinates : ndarray of shape (rows, dims)
    eigenvalues, explained : ndarray of shape (dims,)
        `explained` is each eigenvalue over the sum of all of them, negative ones included.
    lowest_eigenvalue : float
        Below 0 if no map in any number of dimensions has these distances. On a large table it is
        an estimate, and the true one is no higher.
    metric : Gower
        The metric that was used.
    sqrt : bool
        Whether square roots were embedded.

    Examples
    --------
    >>> table = {"x": [0, 1, 2, 9, 10], "kind": ["a", "a", "a", "b", "b"]}
    >>> gk.pcoa(table).coordinates.shape
    (5, 2)
    """

    coordinates: Floats
    eigenvalues: Floats
    explained: Floats
    lowest_eigenvalue: float
    metric: Gower
    sqrt: bool
    _table: Table = field(kw_only=True)
    _projection: Floats = field(kw_only=True)
    _offset: Floats = field(kw_only=True)

    def transform(
        self, rows: Any, *, threads: int | None = None, progress: Progress = False
    ) -> Floats:
        """Coordinates for new rows, from their distances to the fitted rows.

        Parameters
        ----------
        rows : table or record
            Their columns match by name.
        threads, progress
            As for `pcoa`.

        Returns
        -------
        ndarray of shape (rows, dims)

        Examples
        --------
        >>> gk.pcoa({"x": [0, 1, 5]}, dims=1, sqrt=False).transform({"x": 3}).round(2)
        array([[0.2]])
        """
        definition, count = definition_of(self.metric), len(self.coordinates)
        old, new = definition.read(self._table), definition.read(read_rows(rows))
        terms = stack_terms(definition.encode(old), definition.encode(new, old))
        sums = Sums(terms, definition.undefined, "PCoA", not self.sqrt, count)
        stages = Scheduler(threads, progress).stages(1)
        (found,) = (sums.times(self._projection, stage, np.arange(count)) for stage in stages)
        return found - self._offset

    def __repr__(self) -> str:
        rows, dims = self.coordinates.shape
        axes = counted(dims, "axis explains", "axes explain")
        return f"<gowerkit PCoA of {rows:,} rows: {axes} {self.explained.sum():.1%}>"


def pcoa(
    table: Any,
    dims: int = 2,
    sqrt: bool = True,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Embedding:
    """Principal coordinates: a map on which straight lines match the distances as well as can be.

    By default gaps are averaged. On each axis, the coordinate of greatest size is positive.

    Parameters
    ----------
    table : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    dims : int
        The number of axes.
    sqrt : bool
        Embed the square roots of the distances. False embeds the distances themselves, as R's
        cmdscale does, and scores every pair.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    Embedding

    Examples
    --------
    >>> gk.pcoa({"x": [0, 1, 5]}, dims=1, sqrt=False).coordinates.round(2).ravel()
    array([-0.4, -0.2,  0.6])
    """
    scheduler, table = Scheduler(threads, progress), read_table(table)
    rows = table.rows
    if check_count("dims", dims) >= rows:
        have, room = counted(rows, "row has", "rows have"), counted(rows - 1, "axis", "axes")
        raise GowerError(Option("dims"), f" is {dims}, but {have} at most {room}. Lower it.")
    block, most = basis_size(rows, dims)
    size = 8 * rows * min(2 * most + 6 * block, 6 * rows)
    require_memory(size, f"Finding {dims:,} axes for {rows:,} rows", "Ask for fewer axes.")

    def times(vectors: Floats) -> Floats:
        """Gower's centred matrix times each row of `vectors`."""
        centred = vectors - vectors.mean(axis=1, keepdims=True)
        product = np.multiply(distances_times(centred.T).T, -0.5, order="C")
        product -= product.mean(axis=1, keepdims=True)
        return product

    with scheduler.reporting(_STEPS) as report, one_blas_thread():
        definition, values = prepare(table, metric, options, scheduler)
        sums = Sums(definition.encode(values), definition.undefined, "PCoA", squared=not sqrt)
        distances_times = sums.for_many_products(scheduler.quiet())
        means = distances_times(np.full((rows, 1), 1 / rows))[:, 0]
        eigenvalues, axes, lowest = leading(times, rows, dims, lambda x: report(int(_STEPS * x)))
        report(_STEPS)
    negligible = _NEGLIGIBLE * max(eigenvalues[0], 0)
    eigenvalues = np.where(abs(eigenvalues) > negligible, eigenvalues, 0.0)
    lowest = float(lowest) if lowest < -negligible else 0.0
    _warn_of_distortion(eigenvalues, lowest, sqrt)
    # The first of the largest, so that rounding cannot choose between mirror images.
    extremes = (abs(axes) > (1 - 1e-6) * abs(axes).max(axis=1, keepdims=True)).argmax(axis=1)
    axes = (axes - axes.mean(axis=1, keepdims=True)).T * np.sign(axes[np.arange(dims), extremes])
    coordinates = np.ascontiguousarray(axes * np.sqrt(eigenvalues.clip(0))) + 0.0
    projection = -0.5 * coordinates / np.where(eigenvalues > 0, eigenvalues, np.inf)
    return Embedding(
        coordinates,
        eigenvalues,
        eigenvalues / (means.sum() / 2 or 1),
        lowest,
        metric_of(definition),
        bool(sqrt),
        _table=definition.align(table).copy(definition.weighed_sources),
        _projection=projection,
        _offset=means @ projection,
    )


def _warn_of_distortion(eigenvalues: Floats, lowest: float, sqrt: bool) -> None:
    if empty := int((eigenvalues <= 0).sum()):
        warn(
            f"Only {counted(len(eigenvalues) - empty, 'axis has', 'axes have')} a positive "
            f"eigenvalue, of {len(eigenvalues)}. Coordinates on the others are 0."
        )
    elif -lowest > eigenvalues[-1]:
        cause: list[Part] = ["Gaps are the usual cause."]
        if not sqrt:
            cause = ["Leaving out ", Option("sqrt", False), " usually avoids this."]
        warn(
            f"An eigenvalue of {lowest:.4g} outweighs the last axis's {eigenvalues[-1]:.4g}, so "
            "that axis says little about the distances. ",
            *cause,
        )
