"""Columns from the series of data frames.

Narwhals reads any library's types and values. It has no way to get a column's codes, and going
through Python strings would cost more than a whole search, so each library is asked for those.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_series, is_polars_series

from ..errors import Place
from .arrays import from_array, from_cells, from_codes, unusable
from .column import Column, Labels, Lists, Numbers
from .values import ZONED_DATE

_SHORT = 500  # rows; below this, Python strings are quicker than a library's own codes
_MANY_OBJECTS, _GLANCE = 20_000, 2000  # rows; rules of thumb


def from_series(place: Place, native: Any) -> Column:
    # Wrapping a series takes longer than reading a short one, so the usual types go without.
    if is_pandas_series(native):
        if isinstance(native.dtype, np.dtype):
            return _from_pandas_array(place, native)
        if native.dtype.name in ("str", "string", "category"):
            return _pandas_labels(place, native)
    elif is_polars_series(native):
        if native.dtype.base_type().__name__ == "Extension":
            raise unusable(place, native.dtype)
        if native.dtype.to_python() is str:
            return _polars_labels(place, native)
        if native.dtype.is_float() or (native.dtype == _polars().Int64 and not native.has_nulls()):
            return from_array(place, native.to_numpy())
    series = nw.from_native(native, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_narwhals(place, series)
    return from_cells(place, native.to_pylist() if hasattr(native, "to_pylist") else list(native))


def short_pandas_columns(frame: Any, names: list[Any]) -> Callable[[Any], Any] | None:
    """Columns by name, as plain arrays where they are: making a Series would take far longer."""
    if len(frame) > _SHORT or not hasattr(frame, "_iter_column_arrays"):
        return None
    arrays = dict(zip(names, frame._iter_column_arrays(), strict=True))
    return lambda name: arrays[name] if type(arrays[name]) is np.ndarray else frame[name]


def _from_narwhals(place: Place, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        array = series.to_native() if series.implementation.is_pyarrow() else series.to_arrow()
        return _arrow_labels(place, array, categorical=dtype != nw.String)
    if dtype in (nw.Struct, nw.Binary):
        raise unusable(place, dtype)
    if dtype == nw.List and series.implementation.is_polars():
        native = series.to_native()
        sizes = native.list.len().cast(int).fill_null(-1).to_numpy()
        if sizes.max() > 0:
            return Lists(
                place, sizes, from_series(place, native.filter(sizes > 0).explode()).labels()
            )
    if dtype == nw.Date:
        series, dtype = series.cast(nw.Datetime("ms")), nw.Datetime("ms")
    if dtype in (nw.Datetime, nw.Duration):
        return _from_times(place, series, getattr(dtype, "time_zone", None) is not None)
    if dtype.is_float() or dtype == nw.Boolean or _is_machine_integer(dtype):
        if not series.null_count():
            return from_array(place, series.to_numpy())
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return from_array(place, filled.to_numpy(), series.is_null().to_numpy())
    return from_cells(place, series.to_list())


def _is_machine_integer(dtype: Any) -> bool:
    return bool(dtype.is_integer()) and dtype not in (nw.Int128, nw.UInt128)


def _from_times(place: Place, series: nw.Series[Any], zoned: bool) -> Column:
    if zoned:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    column = from_array(place, series.to_numpy())
    if zoned and isinstance(column, Numbers):
        column.unit = ZONED_DATE
    return column


def _from_pandas_array(place: Place, series: Any) -> Column:
    array = series.values
    if array.dtype.kind == "O" and len(array) > _SHORT and str in map(type, array[:_SHORT]):
        with contextlib.suppress(TypeError):  # an unhashable cell, which from_array reports
            return _object_labels(place, series)
    return from_array(place, array)


def _object_labels(place: Place, series: Any) -> Labels:
    """Equal strings are mostly one object. Their addresses are then coded six times as fast as
    their text, and without the GIL."""
    addresses = np.frombuffer(np.ascontiguousarray(series.values), np.intp)
    glance = addresses[:_GLANCE]
    if len(series) < _MANY_OBJECTS or 4 * len(np.unique(glance)) > len(glance):
        return _pandas_labels(place, series)
    objects, distinct = nw.dependencies.get_pandas().factorize(addresses, size_hint=_GLANCE)
    examples = np.empty(len(distinct), np.intp)
    examples[objects] = np.arange(len(objects))
    return _pandas_labels(place, series.iloc[examples]).take(objects)


def _pandas_labels(place: Place, series: Any) -> Labels:
    array = series.array
    if series.dtype.name == "category":
        labels, ordered = array.categories.tolist(), bool(array.ordered)
        return from_codes(place, array.codes, labels, ordered=ordered, categorical=True)
    codes, labels = array.factorize()
    codes = codes.astype(np.min_scalar_type(-1 - len(labels)))
    return from_codes(place, codes, labels.to_numpy(object).tolist())


def _polars() -> Any:
    return nw.dependencies.get_polars()


def _polars_labels(place: Place, series: Any) -> Labels:
    pl = _polars()
    ordered, categorical = isinstance(series.dtype, pl.Enum), series.dtype != pl.String
    if not ordered:
        if len(series) < _SHORT and not categorical:
            return from_cells(place, series.to_list()).labels()
        labels = series.unique(maintain_order=True).drop_nulls().cast(pl.String)
        series = series.cast(pl.Enum(labels))
    codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return Labels(place, codes, series.dtype.categories.to_list(), ordered, categorical)


def _arrow_labels(place: Place, array: Any, categorical: bool) -> Labels:
    """Each chunk has a dictionary of its own, in which a value may repeat or be missing."""
    array, positions, parts = array.dictionary_encode(), dict[Any, int](), []
    dictionary, renumbered = None, np.empty(0, np.int32)
    for chunk in getattr(array, "chunks", [array]):
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary = chunk.dictionary
            if getattr(dictionary.type, "extension_name", "").startswith("pandas."):
                labels = dictionary.to_pandas().tolist()  # the intervals of pd.cut, or periods
            elif dictionary.type.num_fields:
                raise unusable(place, array.type)
            else:
                labels = dictionary.to_pylist()
            found = [positions.setdefault(each, len(positions)) for each in labels]
            renumbered = np.array([*found, -1], np.int32)
        parts.append(np.take(renumbered, chunk.indices.cast("int32").fill_null(-1).to_numpy()))
    traits = {"ordered": array.type.ordered, "categorical": categorical}
    return from_codes(place, np.concatenate(parts), list(positions), **traits)
