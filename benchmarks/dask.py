"""Worker processes on this machine."""

import tempfile
from contextlib import contextmanager
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster

import gowerkit as gk
import gowerkit.dask as gkd

from . import tables
from .timing import THREADS, at_least, at_most, race, seconds


@contextmanager
def workers(count, **settings):
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=count, threads_per_worker=1, **local, **settings) as c, Client(c):
        yield


def search(frame):
    return dask.compute(*gkd.nearest(frame))


def scaling():
    """Five neighbours for each of 200,000 rows of 50 random columns, which no tree can prune, in
    four partitions. Workers have one thread each, and the single machine has two."""
    table, times = tables.random(200_000, 35, 15), {}
    gk.nearest(table[:5000])
    (alone,) = race(partial(gk.nearest, table, threads=THREADS), rounds=1)
    for count in 1, 2:
        with workers(count):
            search(dd.from_pandas(table[:9000], npartitions=4))
            (times[count],) = race(
                partial(search, dd.from_pandas(table, npartitions=4).persist()), rounds=1
            )
    yield {
        "Single machine": seconds(alone),
        "One worker": seconds(times[1]),
        "Two workers": seconds(times[2]),
        "Two over the single machine": at_most(times[2] / alone, 1.5),
        "Two faster than one by": at_least(times[1] / times[2], 1.7),
    }


def storing():
    """A matrix of `diamonds` rows written to Zarr by two workers limited to 1 GB each."""
    table = tables.sample(tables.real("diamonds"), 25_000)
    with workers(2, memory_limit="1GB"), tempfile.TemporaryDirectory() as folder:
        lazy = gkd.matrix(dd.from_pandas(table, npartitions=7))
        (taken,) = race(partial(lazy.to_zarr, folder), rounds=1)
        expected = gk.matrix(table[-3:], table, metric=gk.fit(table))
        assert np.array_equal(da.from_zarr(folder)[-3:].compute(), expected)
    yield {
        "Rows": f"{len(table):,}",
        "Matrix": f"{lazy.nbytes / 1e9:.1f} GB",
        "Time": seconds(taken),
    }


TABLES = [scaling, storing]
