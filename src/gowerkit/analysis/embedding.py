"""Principal coordinates: a map on which straight lines match the distances as well as can be.

Gower (1966), "Some distance properties of latent root and vector methods used in multivariate
analysis". New rows are placed as in Gower (1968), "Adding a point to vector diagrams in
multivariate analysis".
"""

from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, get_args

import numpy as np

from .._util.blas import one_blas_thread
from .._util.machine import require_memory
from .._util.result_table import counted
from .._util.sampling import fixed_generator
from ..engine.passes import LONG, by_rows
from ..engine.scheduler import Progress, Scheduler
from ..engine.terms import Floats, Term, stack_terms
from ..errors import GowerError, Option, Part, check_count, suggestion, warn
from ..metric.fitting import Options
from ..metric.gower import Gower, definition_of, metric_of
from ..sums import Sums
from ..table import Table, read_rows, read_table
from .corrections import Correction, Method, least_correction
from .lanczos import Product, Spectrum, basis_size, leading, working_bytes
from .row_weights import prepare_weighted
from .rows import Rows
from .weighting import as_counts

if TYPE_CHECKING:
    import polars as pl

_STEPS = 10_000  # of the progress
_SAMPLED_ROWS, _ROUGH = 8192, 1e-3  # saves two of eleven products on `diamonds` and `flights`
_NEGLIGIBLE = 1e-12  # of the largest eigenvalue


class _Placing(NamedTuple):
    """What takes a new row's distances from the rows of the map to its coordinates."""

    projection: Floats
    offset: Floats
    sqrt: bool
    correction: Correction

    def place(
        self, old: list[Term], new: list[Term], undefined: float | None, scheduler: Scheduler
    ) -> Floats:
        count, slope = len(self.projection), self.correction.slope
        sums = partial(Sums, stack_terms(old, new), undefined, "PCoA", first_new=count)
        # The correction's offset drops out, as each column of the projection adds up to 0.
        parts = [(1.0, sums(not self.sqrt))] + ([(slope, sums(rooted=self.sqrt))] if slope else [])
        found = -self.offset
        for stage, (factor, each) in zip(scheduler.stages(len(parts)), parts, strict=True):
            found = found + factor * each.times(self.projection, stage, np.arange(count))
        return found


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
    correction : str or None
        As it was asked for.
    constant : float
        The correction's constant. It is 0 if the distances needed none.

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
    correction: Method | None
    constant: float
    _table: Table = field(kw_only=True)
    _index: Any = field(kw_only=True)
    _placing: _Placing = field(kw_only=True)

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
        definition = definition_of(self.metric)
        old, new = definition.read(self._table), definition.read(read_rows(rows))
        terms = definition.encode(old), definition.encode(new, old)
        return self._placing.place(*terms, definition.undefined, Scheduler(threads, progress))

    def to_pandas(self) -> Any:
        """The coordinates as a pandas frame.

        Returns
        -------
        pandas.DataFrame
            The columns are axis1, axis2 and so on. The rows of a pandas frame keep their index.

        Examples
        --------
        >>> import pandas as pd
        >>> table = pd.DataFrame({"x": [0, 1, 5]}, index=["ash", "elm", "oak"])
        >>> gk.pcoa(table, dims=1, sqrt=False).to_pandas().round(2)
             axis1
        ash   -0.4
        elm   -0.2
        oak    0.6
        """
        import pandas as pd

        return pd.DataFrame(self._columns(), index=self._index)

    def to_polars(self) -> "pl.DataFrame":
        """The coordinates as a Polars frame.

        Returns
        -------
        polars.DataFrame
            The columns of `to_pandas`, with the rows in the table's order.

        Examples
        --------
        >>> gk.pcoa({"x": [0, 1, 5]}).to_polars().columns
        ['axis1', 'axis2']
        """
        import polars as pl

        return pl.DataFrame(self._columns())

    def _columns(self) -> dict[str, Floats]:
        return {f"axis{at}": axis.copy() for at, axis in enumerate(self.coordinates.T, 1)}

    def __repr__(self) -> str:
        rows, dims = self.coordinates.shape
        axes = counted(dims, "axis explains", "axes explain")
        return f"<gowerkit PCoA of {rows:,} rows: {axes} {self.explained.sum():.1%}>"


def pcoa(
    table: Any,
    dims: int = 2,
    sqrt: bool | None = None,
    *,
    correction: Method | None = None,
    row_weights: Any = None,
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
    sqrt : bool, optional
        Embed the square roots of the distances, which is the default unless there is a
        `correction`. False embeds the distances themselves, as R's cmdscale does, and scores
        every pair.
    correction : {"cailliez", "lingoes"}, optional
        Remove the negative eigenvalues, by adding the least constant that does so to the
        distances (Cailliez), or twice it to their squares (Lingoes).
    row_weights : name or sequence, optional
        How many rows each stands for, or a column that holds that, which is then not compared.
        A row of weight 0 is placed on the map, and does not shape it.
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
    if correction not in (None, *get_args(Method)):
        hint = suggestion(correction, get_args(Method))
        raise GowerError(Option("correction"), f" cannot be {correction!r}. {hint}")
    sqrt = correction is None if sqrt is None else bool(sqrt)
    _check_size(table.rows, check_count("dims", dims))
    with scheduler.reporting(_STEPS) as report, one_blas_thread():
        definition, values, weights = prepare_weighted(
            table, row_weights, metric, options, scheduler
        )
        if correction and weights is not None:
            weights = as_counts(weights)  # a correction also sets the copies of a row apart
        everyone = Rows.of(definition.encode(values, None, scheduler), weights=weights)
        rows, quiet = everyone.counting(), scheduler.quiet()
        _check_size(len(rows), dims)
        roots, reserved = _roots(rows), working_bytes(len(rows), dims)
        times, corrected = _squares(rows, definition.undefined, sqrt, correction, reserved, quiet)
        totals = times(roots[:, None])[:, 0] * roots / (roots @ roots)
        spectrum = leading(
            times,
            -0.5,
            roots,
            dims,
            quiet,
            report=lambda share: report(int(_STEPS * share)),
            guess=_guess(rows, definition.undefined, sqrt, dims, quiet),
        )
        eigenvalues, coordinates, lowest = _principal_coordinates(spectrum, roots)
        projection = coordinates * (-0.5 / np.where(eigenvalues > 0, eigenvalues, np.inf))
        offset = totals @ projection
        if rows.weights is not None:
            projection *= rows.weights[:, None]
        placing = _Placing(projection, offset, sqrt, corrected)
        if len(rows) < table.rows:
            idle = everyone.take(np.delete(everyone.positions, rows.positions))
            coordinates = rows.scatter(coordinates, table.rows, 0)
            coordinates[idle.positions] = placing.place(
                rows.terms, idle.terms, definition.undefined, quiet
            )
        report(_STEPS)
    _warn_of_distortion(eigenvalues, lowest, sqrt)
    shaping = definition.align(table)
    shaping = shaping.take(rows.positions) if len(rows) < table.rows else shaping
    return Embedding(
        coordinates,
        eigenvalues,
        eigenvalues / (totals.sum() / 2 or 1),
        lowest,
        metric_of(definition),
        sqrt,
        correction,
        corrected.constant,
        _table=shaping.copy(definition.weighed_sources),
        _index=table.index,
        _placing=placing,
    )


def _check_size(rows: int, dims: int) -> None:
    if dims >= rows:
        have, room = counted(rows, "row has", "rows have"), counted(rows - 1, "axis", "axes")
        raise GowerError(Option("dims"), f" is {dims}, but {have} at most {room}. Lower it.")
    what = f"Finding {dims:,} axes for {rows:,} rows"
    require_memory(working_bytes(rows, dims), what, "Ask for fewer axes.")


def _squares(
    rows: Rows,
    undefined: float | None,
    sqrt: bool,
    method: Method | None,
    reserved: int,
    scheduler: Scheduler,
) -> tuple[Product, Correction]:
    """The product with the squares of what is embedded, each times the root of its two weights."""
    sums = partial(Sums, rows.terms, undefined, "PCoA", positions=rows.positions)
    squares = _weighted_product(sums(not sqrt), rows, reserved, scheduler)
    if not method:
        return squares, Correction()
    prepared = cache(lambda: _weighted_product(sums(rooted=sqrt), rows, reserved, scheduler))

    def distances(vectors: Floats) -> Floats:
        return prepared()(vectors)

    correction = least_correction(method, squares, distances, _roots(rows), scheduler)
    return correction.applied(squares, distances, _roots(rows)), correction


def _guess(
    rows: Rows, undefined: float | None, sqrt: bool, dims: int, scheduler: Scheduler
) -> Floats | None:
    """A sample's axes. The first product extends them to all rows, as in Nyström's method."""
    if len(rows) < 2 * LONG:
        return None
    random, (block, _) = fixed_generator(), basis_size(len(rows), dims)
    places = random.choice(len(rows), max(_SAMPLED_ROWS, 2 * block), replace=False)
    sample, reserved = rows.take(places), working_bytes(len(rows), dims)
    times, _ = _squares(sample, undefined, sqrt, None, reserved, scheduler)
    axes = leading(times, -0.5, _roots(sample), block, scheduler, tolerance=_ROUGH).vectors
    guess = random.random((len(rows), block))  # or an axis that the sample lacks could be missed
    guess[places] += np.sqrt(len(rows)) * axes.T
    return guess


def _roots(rows: Rows) -> Floats:
    return np.ones(len(rows)) if rows.weights is None else np.sqrt(rows.weights)


def _weighted_product(sums: Sums, rows: Rows, reserved: int, scheduler: Scheduler) -> Product:
    times = sums.for_many_products(scheduler, reserved)
    if rows.weights is None:
        return times
    roots, own = _roots(rows)[:, None], sums.own_distances
    # Copies of a row whose gaps are averaged are some way apart.
    copies = None if own is None else ((rows.weights - 1).clip(0) * own)[:, None]

    def weighted(vectors: Floats) -> Floats:
        scaled = np.empty(vectors.shape)
        by_rows(lambda at: np.multiply(vectors[at], roots[at], scaled[at]), len(rows), scheduler)
        product = times(scaled)

        def weigh(at: slice) -> None:
            product[at] *= roots[at]
            if copies is not None:
                product[at] += copies[at] * vectors[at]

        by_rows(weigh, len(rows), scheduler)
        return product

    return weighted


def _principal_coordinates(spectrum: Spectrum, roots: Floats) -> tuple[Floats, Floats, float]:
    """The eigenvalues, the coordinates and the lowest eigenvalue, cleared of rounding."""
    eigenvalues, axes, lowest = spectrum
    negligible = _NEGLIGIBLE * max(eigenvalues[0], 0)
    eigenvalues = np.where(abs(eigenvalues) > negligible, eigenvalues, 0.0)
    coordinates = np.zeros(axes.shape[::-1])
    for at in np.flatnonzero(eigenvalues > 0):
        axis = axes[at] / roots
        sizes = abs(axis)
        # The first of the largest, so that rounding cannot choose between mirror images.
        sign = np.sign(axis[(sizes > (1 - 1e-6) * sizes.max()).argmax()])
        np.multiply(axis, sign * np.sqrt(eigenvalues[at]), out=coordinates[:, at])
    coordinates += 0.0
    return eigenvalues, coordinates, float(lowest) if lowest < -negligible else 0.0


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
