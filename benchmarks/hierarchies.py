"""Hierarchies and HDBSCAN."""

from functools import partial

import fastcluster
import hdbscan
import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, once, peak_memory, race, seconds, time_and_peak

ROWS = 20_000
METHODS = "average", "ward"  # "complete" takes the path of "average", and about its time


def gigabytes(peak):
    return f"{peak / 1e9:.2f} GB" + " (misses 2 GB)" * (peak > 2e9)


def density():
    """HDBSCAN of `diamonds` with clusters of five or more, ours from the frame. The peers are
    timed once. Agreement is the adjusted Rand index, which ties keep below 1."""
    whole = tables.real("diamonds")
    part = tables.sample(whole, ROWS)
    # The hdbscan package leaves a row itself out of min_samples.
    boruvka = hdbscan.HDBSCAN(
        5, 4, metric="manhattan", algorithm="boruvka_kdtree", core_dist_n_jobs=THREADS
    )
    on_a_matrix = HDBSCAN(metric="precomputed", copy=False)
    for table, name, peer, prepare, target in (
        (whole, "`hdbscan`'s Borůvka, on one-hot data", boruvka, tables.one_hot, 100),
        (part, "scikit-learn, on a ready matrix", on_a_matrix, gk.matrix, 50),
    ):
        call = partial(gk.hdbscan, table, threads=THREADS)
        (ours,), (theirs, labels) = race(call), once(partial(peer.fit_predict, prepare(table)))
        yield {
            "Rows": f"{len(table):,}",
            "Peer": name,
            "gowerkit": seconds(ours),
            "The peer": seconds(theirs),
            "Faster by": at_least(theirs / ours, target),
            "Agreement": f"{adjusted_rand_score(call().labels, labels):.3f}",
        }


def spanning_growth():
    """A million rows like those of `diamonds`, and a tenth of them. Memory is the whole process's
    peak, the table included."""
    source = "tables.grown(tables.real('diamonds'), 1_000_000)"
    whole = eval(source)
    parts = tables.sample(whole, len(whole) // 10), whole
    for job, statement in {
        "HDBSCAN": f"gk.hdbscan(table, threads={THREADS})",
        "Single linkage": f"gk.linkage(table, 'single', threads={THREADS})",
    }.items():
        small, large = race(*(partial(eval, statement, {"gk": gk, "table": t}) for t in parts))
        yield {
            "Job": job,
            "A tenth": seconds(small),
            "All": seconds(large),
            "Ratio": at_most(large / small, 15),
            "Memory": gigabytes(peak_memory(f"table = {source}", statement)[1]),
        }


def beside_fastcluster():
    """20,000 rows, ours from the frame. fastcluster is handed a ready condensed matrix, which it
    copies, and is timed once. The last table has nothing to prune."""
    chosen = {name: tables.real(name) for name in ("diamonds", "flights", "TV16")}
    chosen = {name: tables.sample(table, ROWS) for name, table in chosen.items()}
    for name, table in (chosen | {"50 random columns": tables.random(ROWS, 50)}).items():
        for method in METHODS:
            matrix = gk.condensed(table, missing="average")
            if method == "ward":
                np.sqrt(matrix, out=matrix)
            theirs, _ = once(partial(fastcluster.linkage, matrix, method, preserve_input=False))
            del matrix
            (ours,) = race(partial(gk.linkage, table, method, threads=THREADS), rounds=4, budget=2)
            yield {
                "Table": name,
                "Method": method,
                "gowerkit": seconds(ours),
                "fastcluster": seconds(theirs),
                "Faster by": at_least(theirs / ours, 5),
            }


def large_linkages():
    """200,000 rows like those of `diamonds`, each method run once. A pass over all pairs is 100
    times what `condensed` takes to write those of 20,000 rows to a ready float32 array. Memory is
    the whole process's peak."""
    source = "tables.grown(tables.real('diamonds'), 200_000)"
    part = tables.sample(eval(source), ROWS)
    out = np.zeros(ROWS * (ROWS - 1) // 2, np.float32)
    one_pass = 100 * race(partial(gk.condensed, part, out=out, threads=THREADS))[0]
    for method in METHODS:
        statement = f"gk.linkage(table, {method!r}, threads={THREADS})"
        taken, peak = time_and_peak(source, statement)
        yield {
            "Method": method,
            "Time": seconds(taken),
            "One pass": seconds(one_pass),
            "Passes": at_most(taken / one_pass, 5),
            "Memory": gigabytes(peak),
        }


TABLES = [density, spanning_growth, beside_fastcluster, large_linkages]
