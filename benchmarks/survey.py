"""Every job on awkward tables of every size, to find the worst gaps."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import gowerkit as gk

from . import tables
from .timing import THREADS, race, seconds, times

OPTIONS = {"threads": THREADS, "undefined": 1.0}
LARGEST_MATRIX = 20_000
JOBS = {
    "fit": gk.fit,
    "matrix": gk.matrix,
    "paired": lambda table, **options: gk.paired(table, table[::-1], **options),
    "nearest": gk.nearest,
    "kmedoids": partial(gk.kmedoids, k=4),
    "silhouette": lambda table, **options: gk.silhouette(
        table, np.arange(len(table)) % 4, **options
    ),
    "pcoa": gk.pcoa,
    "linkage": gk.linkage,
    "impute": gk.impute,
    "outliers": gk.outliers,
    "hdbscan": gk.hdbscan,
    "match": lambda table, **options: gk.match(table[: len(table) // 4], table, **options),
    "permanova": lambda table, **options: gk.permanova(
        table, np.arange(len(table)) % 2, 99, sqrt=True, **options
    ),
}


def time_jobs(table):
    skipped = ("matrix", "linkage") if len(table) > LARGEST_MATRIX else ()
    return {
        f"`{name}`": ""
        if name in skipped
        else seconds(*race(partial(job, table, **OPTIONS), budget=0.5))
        for name, job in JOBS.items()
    }


def sizes():
    """Samples of public tables that nothing was tuned to: carData's `GSSvocab` (8 columns, with
    gaps) and openintro's `military` (6 columns). The NumPy arrays hold objects."""
    for name, rows in (
        ("GSSvocab", 10),
        ("GSSvocab", 200),
        ("GSSvocab", 5000),
        ("military", 500_000),
    ):
        table = tables.sample(tables.real(name), rows)
        forms = {"pandas": table, "Polars": pl.from_pandas(table), "NumPy": table.to_numpy(object)}
        for form, each in forms.items():
            yield {"Table": name, "Rows": f"{rows:,}", "From": form, **time_jobs(each)}


def shapes():
    """Awkward shapes, from pandas."""
    random, labour = np.random.default_rng(0), tables.real("Fertility")
    many = pd.Series(random.integers(100_000, size=500_000)).astype(str)
    chosen = {
        "1,000 random columns": tables.random(5000, 700, 300),
        "10 random text columns": tables.random(50_000, 0, 10),
        "a label of 100,000 levels": tables.sample(tables.real("military"), 500_000).assign(
            id=many
        ),
        "half the cells missing": tables.with_gaps(
            tables.sample(tables.real("GSSvocab"), 50_000), 0.5
        ),
        "the same, 20 random columns": tables.with_gaps(tables.random(5000, 15, 5), 0.5),
        "mostly duplicates (Fertility)": labour,
    }
    for name, table in chosen.items():
        yield {"Table": name, "Rows": f"{len(table):,}", **time_jobs(table)}


def typical_times():
    diamonds, tv = tables.real("diamonds"), tables.real("TV16")
    calls = {
        "`condensed`, 15,000 rows of diamonds": partial(
            gk.condensed, tables.sample(diamonds, 15_000)
        ),
        "`condensed`, 15,000 rows of TV16": partial(gk.condensed, tables.sample(tv, 15_000)),
        "`nearest`, diamonds": partial(gk.nearest, diamonds),
        "`nearest`, TV16": partial(gk.nearest, tv),
        "`nearest`, 50 random columns": partial(gk.nearest, tables.random(30_000, 35, 15)),
        "`kmedoids`, diamonds": partial(gk.kmedoids, diamonds, 8),
        "`pcoa`, diamonds": partial(gk.pcoa, diamonds),
    }
    return {name: race(partial(call, threads=THREADS), budget=2)[0] for name, call in calls.items()}


def narrower_registers():
    """The kernels compiled for this processor, and for AVX2 alone (x86 only)."""
    script = "import json; from benchmarks.survey import *; print(json.dumps(typical_times()))"
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2"}
    native, narrow = (
        json.loads(subprocess.check_output([sys.executable, "-c", script], env=os.environ | extra))
        for extra in ({}, avx2)
    )
    for name, taken in native.items():
        yield {
            "Job": name,
            "Native": seconds(taken),
            "AVX2": seconds(narrow[name]),
            "Ratio": times(narrow[name] / taken),
        }


TABLES = [sizes, shapes, narrower_registers]
