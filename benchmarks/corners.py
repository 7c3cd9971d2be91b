"""Tables of an awkward shape, each beside the plain table that it resembles."""

import time
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import gowerkit as gk

from . import tables
from .timing import THREADS, at_most, race, seconds, time_and_peak

nearest = partial(gk.nearest, threads=THREADS)
condensed = partial(gk.condensed, threads=THREADS)


def with_labels(table, count):
    codes = np.random.default_rng(0).permutation(len(table)) % count
    return table.assign(code=pd.Series(codes).map("c{}".format))


def tagged(rows, longest):
    random = np.random.default_rng(0)
    lists = [random.integers(rows * 5, size=size).tolist() for size in random.integers(1, 6, rows)]
    return pl.DataFrame({"tags": [*lists[1:], list(range(longest))], "x": random.random(rows)})


def shapes():
    """Each awkward table's time over the plain one's. The searches are on 300,000 rows of
    `diamonds`, and the others are `condensed` on 15,000 rows."""
    plain = tables.grown(tables.real("diamonds"), 300_000)
    present = np.random.default_rng(0).random((15_000, 200)) < 0.2
    species = pl.DataFrame(present)
    declared = dict.fromkeys(species.columns, "asymmetric")
    as_tags = pl.DataFrame({"species": [np.flatnonzero(row).tolist() for row in present]})
    cases = {
        "`nearest` with an identifier": (nearest, with_labels(plain, 300_000), {}, plain, 3),
        "`nearest` with 10,000 postcodes": (nearest, with_labels(plain, 10_000), {}, plain, 3),
        "`nearest` with 300 districts": (nearest, with_labels(plain, 300), {}, plain, 3),
        "One list of 5,000 tags among short ones": (
            condensed,
            tagged(15_000, 5000),
            {},
            tagged(15_000, 3),
            1.5,
        ),
        "200 species as columns, over tags": (
            condensed,
            species,
            {"columns": declared},
            as_tags,
            1.3,
        ),
    }
    for name, (job, table, options, other, target) in cases.items():
        awkward, usual = race(partial(job, table, **options), partial(job, other))
        yield {
            "Case": name,
            "Time": seconds(awkward),
            "Over plain": at_most(awkward / usual, target),
        }


def longest_silence(job, table):
    moments = [time.perf_counter()]
    job(table, threads=THREADS, progress=lambda *_: moments.append(time.perf_counter()))
    return np.diff([*moments, time.perf_counter()]).max()


def extremes():
    """A long table like `diamonds`, and a wide random one of 1,000 rows, each timed once. Memory is
    the whole process's peak."""
    long = "tables.grown(tables.as_categories(tables.real('diamonds')), 10**7)"
    wide = "tables.with_gaps(tables.random(1000, 2000), 0.1)"
    cases = {
        "`nearest`, ten million rows of 10 columns": (long, "gk.nearest(table)"),
        "`kmedoids` of those, k = 8": (long, "gk.kmedoids(table, 8)"),
        "Correlation weights, 2,000 columns with gaps": (
            wide,
            "gk.fit(table, weights='correlation')",
        ),
    }
    for name, (source, statement) in cases.items():
        taken, peak = time_and_peak(source, statement)
        yield {"Case": name, "Time": seconds(taken), "Memory": f"{peak / 1e9:.2f} GB"}


def progress():
    """The longest that progress stands still, on a million rows."""
    table = tables.grown(tables.real("diamonds"), 1_000_000)
    for job in gk.pcoa, gk.kmedoids:
        job(table[:20_000])
        yield {"Job": f"`{job.__name__}`", "Silence": seconds(longest_silence(job, table))}


TABLES = [shapes, extremes, progress]
