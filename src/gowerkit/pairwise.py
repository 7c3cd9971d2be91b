"""Distances between all pairs of rows, or between matching rows."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._util.machine import require_memory
from ._util.result_table import counted
from .engine.devices import Device, on_gpu
from .engine.fill import fill, fill_pairs
from .engine.layout import Packed, pack
from .engine.scheduler import Progress, Scheduler, spans
from .engine.terms import Integers
from .errors import UNDEFINED, GowerError, Option, check_count, warn
from .metric.fitting import Options, prepare_formula
from .metric.gower import Gower
from .table import Table, read_rows, read_table

Distances = NDArray[np.floating[Any]]

_BLOCK_BYTES = 32_000_000
_ALTERNATIVES = (
    "gowerkit.nearest finds similar rows without it, and gowerkit.blocks streams it. "
    "Or use dtype=float32, gowerkit.condensed, or a memory-mapped file as out=."
)


@overload
def matrix(
    x: Any,
    y: Any = None,
    dtype: DTypeLike | None = None,
    out: Distances | None = None,
    *,
    as_frame: Literal[False] = False,
    device: Device = "cpu",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Distances: ...
@overload
def matrix(
    x: Any,
    y: Any = None,
    dtype: DTypeLike | None = None,
    out: Distances | None = None,
    *,
    as_frame: bool,
    device: Device = "cpu",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Any: ...
def matrix(
    x: Any,
    y: Any = None,
    dtype: DTypeLike | None = None,
    out: Distances | None = None,
    *,
    as_frame: bool = False,
    device: Device = "cpu",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Any:
    """The distance from every row of x to every row of y, or of x itself.

    By default gaps are skipped, as in R. A metric is fitted on both tables together.

    Parameters
    ----------
    x : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    y : table or record, optional
        Its columns match by name. Without it, each row of x is at 0 from itself.
    dtype : {float64, float32}, optional
        The result's precision; float64 by default.
    out : ndarray, optional
        A C-contiguous array or memmap to fill.
    as_frame : bool
        Return a pandas frame, whose rows and columns are named by the index of x and of y.
    device : {"cpu", "cuda"}
        "cuda" computes on an NVIDIA GPU, and needs the extra `cuda`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    ndarray or pandas.DataFrame of shape (n, m)
        NaN, with a warning, where two rows have nothing to compare.

    Raises
    ------
    TooLargeError
        If the result would not fit in memory.

    Examples
    --------
    >>> table = {"size": [10, 20, 50], "colour": ["red", "red", "blue"]}
    >>> gk.matrix(table)
    array([[0.   , 0.125, 1.   ],
           [0.125, 0.   , 0.875],
           [1.   , 0.875, 0.   ]])
    """
    scheduler, tables = Scheduler(threads, progress), _read(x, y)
    out = _output((tables[0].rows, tables[-1].rows), dtype, out)
    _filled(_pack(tables, metric, options, scheduler, on_gpu(device)), out, scheduler)
    if not as_frame:
        return out
    import pandas as pd

    return pd.DataFrame(out, tables[0].index, tables[-1].index, copy=False)


def condensed(
    x: Any,
    dtype: DTypeLike | None = None,
    out: Distances | None = None,
    *,
    device: Device = "cpu",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Distances:
    """The matrix's upper triangle as a vector, in the order of SciPy's `pdist`.

    By default gaps are skipped, as in R.

    Parameters
    ----------
    x : table
        A frame, a 2-D or structured array, a dict of columns or a list of records.
    dtype : {float64, float32}, optional
        The result's precision; float64 by default.
    out : ndarray, optional
        A C-contiguous array or memmap to fill.
    device : {"cpu", "cuda"}
        "cuda" computes on an NVIDIA GPU, and needs the extra `cuda`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    ndarray of shape (n * (n - 1) / 2,)
        NaN, with a warning, where two rows have nothing to compare.

    Examples
    --------
    >>> table = {"size": [10, 20, 50], "colour": ["red", "red", "blue"]}
    >>> gk.condensed(table)
    array([0.125, 1.   , 0.875])
    """
    scheduler, table = Scheduler(threads, progress), read_table(x)
    out = _output((math.comb(table.rows, 2),), dtype, out)
    return _filled(_pack([table], metric, options, scheduler, on_gpu(device)), out, scheduler)


def paired(
    x: Any,
    y: Any,
    dtype: DTypeLike | None = None,
    out: Distances | None = None,
    *,
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Distances:
    """The distance from each row of x to the row of y in the same position.

    By default gaps are skipped, as in R. A metric is fitted on both tables together.

    Parameters
    ----------
    x, y : table or record
        Of equal length. Their columns match by name.
    dtype : {float64, float32}, optional
        The result's precision; float64 by default.
    out : ndarray, optional
        A C-contiguous array or memmap to fill.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> gk.paired({"size": [0, 10]}, {"size": [1, 4]})
    array([0.1, 0.6])
    """
    scheduler = Scheduler(threads, progress)
    tables = [read_table(x)] if y is x else [read_rows(x, "x"), read_rows(y, "y")]
    if tables[0].rows != tables[-1].rows:
        raise GowerError(
            f"x has {counted(tables[0].rows, 'row')} and y has {tables[-1].rows}, but paired "
            "needs equal numbers. Use gowerkit.matrix to compare every row with every other."
        )
    out = _output((tables[0].rows,), dtype, out)
    job = _pack(tables, metric, options, scheduler)
    distances = np.zeros(len(out)) if y is x else fill_pairs(job.x, job.y, scheduler)
    unknown = np.flatnonzero(np.isnan(distances))
    distances[unknown] = job.undefined
    job.warn_of(unknown, unknown)
    out[:] = distances
    return out


def blocks(
    x: Any,
    y: Any = None,
    dtype: DTypeLike | None = None,
    *,
    rows: int | None = None,
    device: Device = "cpu",
    metric: Gower | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Iterator[Distances]:
    """The matrix from top to bottom, in blocks that are computed as they are asked for.

    Parameters
    ----------
    x, y : table
        As for `gowerkit.matrix`.
    dtype : {float64, float32}, optional
        The result's precision; float64 by default.
    rows : int, optional
        In a block. By default a block takes about 32 MB.
    device : {"cpu", "cuda"}
        "cuda" computes on an NVIDIA GPU, and needs the extra `cuda`.
    metric : Gower, optional
        A fitted metric. Without one, `**options` fit it: `columns`, `weights`, `missing` and the
        other options of `gowerkit.fit`.
    threads : int, optional
        By default, all the processors that the process may use.
    progress : bool or callable
        True for a bar, or a function of ``(done, total)``.

    Yields
    ------
    ndarray of shape (rows, m)

    Examples
    --------
    >>> table = {"size": [10, 20, 50], "colour": ["red", "red", "blue"]}
    >>> [block.shape for block in gk.blocks(table, rows=2)]
    [(2, 3), (1, 3)]
    """
    scheduler, precision = Scheduler(threads, progress), checked_precision(dtype)
    job = _pack(_read(x, y), metric, options, scheduler, on_gpu(device))
    if rows is None:
        rows = max(1, _BLOCK_BYTES // (job.y.rows * precision.itemsize))
    return _stream(job, check_count("rows", rows), precision, scheduler)


class _Job(NamedTuple):
    x: Packed
    y: Packed
    undefined: float
    fill: Callable[..., NDArray[np.int64]]  # engine.fill.fill for x and y, on either device

    def warn_of(self, rows: Integers, partners: Integers) -> bool:
        """Warn if there are pairs whose distance is left as NaN."""
        if not len(rows) or not math.isnan(self.undefined):
            return False
        warn(
            f"Some distances are NaN: {undefined_pairs(rows, partners, self.x is self.y)}. Set ",
            UNDEFINED,
            " for another value, or ",
            Option("missing", "average"),
            " to count the gaps.",
        )
        return True


def undefined_pairs(rows: Integers, partners: Integers, one_table: bool) -> str:
    pairs = list(zip(rows[:6].tolist(), partners[:6].tolist(), strict=True))
    if one_table:
        pairs = sorted({(min(pair), max(pair)) for pair in pairs})
    form = "rows {} and {}" if one_table else "row {} of x and row {} of y"
    examples = "; ".join(form.format(*pair) for pair in pairs[:3])
    return f"no column can be compared for {examples}{'; and others' * (len(pairs) > 3)}"


def _read(x: Any, y: Any) -> list[Table]:
    return [read_table(x)] if y is None or y is x else [read_rows(x, "x"), read_rows(y, "y")]


def _pack(
    tables: list[Table],
    metric: Gower | None,
    options: Options,
    scheduler: Scheduler,
    gpu: bool = False,
) -> _Job:
    definition, values = prepare_formula(tables, metric, options, scheduler)
    x = y = pack(definition.encode(values[-1], None, scheduler), None, scheduler)
    if len(values) > 1:
        x = pack(definition.encode(values[0], values[1], scheduler), None, scheduler)
    if gpu:
        from .engine.cuda.fill import Filler

        return _Job(x, y, definition.fill_value, Filler(x, y))
    return _Job(x, y, definition.fill_value, partial(fill, x, y))


def _filled(job: _Job, out: Distances, scheduler: Scheduler) -> Distances:
    partners = job.fill(np.asarray(out), job.undefined, scheduler)
    (rows,) = (partners >= 0).nonzero()
    job.warn_of(rows, partners[rows])
    return out


def _stream(
    job: _Job, height: int, dtype: np.dtype[Any], scheduler: Scheduler
) -> Iterator[Distances]:
    warned = False
    with scheduler.reporting(job.x.rows) as report:
        for start, stop in spans(job.x.rows, height):
            block = _output((stop - start, job.y.rows), dtype, None, "Ask for fewer rows=.")
            partners = job.fill(block, job.undefined, scheduler.quiet(), start)
            rows = np.flatnonzero(partners >= 0)
            warned = warned or job.warn_of(start + rows, partners[rows])
            report(stop)
            yield block


def checked_precision(dtype: DTypeLike | None) -> np.dtype[Any]:
    for allowed in np.dtype(np.float64), np.dtype(np.float32):
        try:
            if np.dtype(dtype) == allowed:
                return allowed
        except TypeError:
            break
    raise GowerError(f"dtype must be float64 or float32, not {dtype!r}.")


def _output(
    shape: tuple[int, ...], dtype: DTypeLike | None, out: Any, remedy: str = _ALTERNATIVES
) -> Distances:
    if out is None:
        precision = checked_precision(dtype)
        what = f"A result of {' x '.join(f'{length:,}' for length in shape)} distances"
        require_memory(math.prod(shape) * precision.itemsize, what, remedy)
        return np.empty(shape, precision)
    if not isinstance(out, np.ndarray):
        raise GowerError(f"out must be a NumPy array or memmap, not a {type(out).__name__}.")
    precision = checked_precision(out.dtype if dtype is None else dtype)
    if out.shape != shape or out.dtype != precision:
        raise GowerError(
            f"out must be a {precision} array of shape {shape}, not {out.dtype} of {out.shape}."
        )
    if not (out.flags.c_contiguous and out.flags.writeable and out.flags.aligned):
        raise GowerError("out must be writable and C-contiguous, like the result of numpy.empty.")
    return out
