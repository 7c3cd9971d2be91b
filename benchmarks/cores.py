"""What each job gains from more threads. `python -m benchmarks.cores nearest` runs only some."""

import sys
import warnings
from functools import cache, partial

import gowerkit as gk

from . import tables
from .serial_share import serial_share
from .timing import at_least, race, seconds

MILLION = 1_000_000


@cache
def diamonds(rows):
    return tables.grown(tables.real("diamonds"), rows)


def parts(*sizes):
    """Tables of these sizes that share no row."""
    table, start = diamonds(sum(sizes)), 0
    return [table[start : (start := start + size)] for size in sizes]


def with_gaps(rows):
    return [tables.with_gaps(diamonds(rows), 0.05)]


def with_groups(rows):
    table = diamonds(rows)
    return table.drop(columns="cut"), table["cut"].factorize()[0]


# Each job's function, and a function that makes its arguments.
JOBS = {
    "`permanova`, 15,000 rows": (gk.permanova, partial(with_groups, 15_000)),
    "`matrix`, 15,000 rows": (gk.matrix, partial(parts, 15_000)),
    "`fit`": (gk.fit, partial(parts, MILLION)),
    "`nearest`": (gk.nearest, partial(parts, MILLION)),
    "`outliers`": (gk.outliers, partial(parts, MILLION)),
    "`drift`, halves": (gk.drift, partial(parts, 500_000, 500_000)),
    "`leaks`, 400,000 synthetic rows": (gk.leaks, partial(parts, 400_000, 400_000, 200_000)),
    "`hdbscan`": (gk.hdbscan, partial(parts, MILLION)),
    "`kmedoids`, k = 8": (partial(gk.kmedoids, k=8), partial(parts, MILLION)),
    "`cluster`": (gk.cluster, partial(parts, MILLION)),
    "`silhouette`": (gk.silhouette, partial(with_groups, MILLION)),
    "`pcoa`": (gk.pcoa, partial(parts, MILLION)),
    "`match`, 100,000 to 900,000": (gk.match, partial(parts, 100_000, 900_000)),
    "`match`, 10,000 to 10,000": (gk.match, partial(parts, 10_000, 10_000)),
    "`impute`, 300,000 rows with 5% gaps": (gk.impute, partial(with_gaps, 300_000)),
}


def job_of(name):
    """As a function of the number of threads."""
    function, make = JOBS[name]
    arguments = make()
    return lambda threads: function(*arguments, threads=threads)


def gains(names=JOBS):
    """A million rows like `diamonds` in all, unless stated. The serial share is the part of the
    work that 16 threads could not share, from the times of its tasks; 7% allows a gain of 8×. The
    targets are for jobs that take over a second."""
    for name in names:
        job = job_of(name)
        two, one = race(partial(job, 2), partial(job, 1), rounds=3, budget=2)
        share, is_long = serial_share(job), one > 1
        yield {
            "Job": name,
            "1 thread": seconds(one),
            "2 threads": seconds(two),
            "Gain": at_least(one / two, 1.75 * is_long),
            "Serial share": f"{share:.1%}" + " (misses 7%)" * bool(is_long and share >= 0.07),
        }


TABLES = [gains]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for row in gains([name for name in JOBS if any(word in name for word in sys.argv[1:])]):
        print(*row.values(), sep=" | ", flush=True)
