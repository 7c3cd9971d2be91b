"""Columns from data frames.

Narwhals reads types and numbers. It has no way to get a column's codes, and going through
Python strings would cost more than a whole search, so each library is asked for those itself.
"""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .arrays import from_array, from_cells, from_codes, unusable
from .column import Column, Labels, Lists, Numbers
from .values import ZONED_DATE


def from_series(place: str, series: nw.Series[Any]) -> Column:
    native = series.to_native()
    if series.implementation.is_pandas_like() and isinstance(native.dtype, np.dtype):
        array = native.to_numpy()
        if array.dtype.kind == "O" and type(array[0]) is str:
            try:
                return _from_labels(place, series)
            except TypeError:  # an unhashable cell, which is reported below
                pass
        return from_array(place, array)
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _from_labels(place, series)
    if dtype in (nw.Struct, nw.Binary):
        raise unusable(place, dtype)
    if dtype == nw.List and series.implementation.is_polars():
        sizes = native.list.len().cast(int).fill_null(-1).to_numpy()
        members = native.filter(sizes > 0).explode()
        if len(members):
            members = from_series(place, nw.from_native(members, series_only=True))
            return Lists(place, sizes, members.labels())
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


def _from_times(place: str, series: nw.Series[Any], zoned: bool) -> Column:
    if zoned:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    column = from_array(place, series.to_numpy())
    if zoned and isinstance(column, Numbers):
        column.unit = ZONED_DATE
    return column


def _from_labels(place: str, series: nw.Series[Any]) -> Labels:
    native = series.to_native()
    if series.implementation.is_polars():
        import polars as pl

        ordered = isinstance(native.dtype, pl.Enum)
        if not ordered:
            native = native.cast(pl.Enum(native.unique().drop_nulls().cast(pl.String).sort()))
        codes = native.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return Labels(place, codes, native.dtype.categories.to_list(), ordered)
    if series.implementation.is_pandas_like():
        if native.dtype == "category":
            array = native.array
            labels, ordered = array.categories.tolist(), bool(array.ordered)
            return from_codes(place, array.codes, labels, ordered=ordered, categorical=True)
        if series.dtype != nw.Categorical:
            codes, labels = native.factorize()
            return from_codes(place, codes, labels.tolist())
        native = native.array.__arrow_array__()
    array = native.dictionary_encode().unify_dictionaries().combine_chunks()
    codes = array.indices.cast("int32").fill_null(-1).to_numpy()
    return from_codes(place, codes, array.dictionary.to_pylist(), ordered=array.type.ordered)
