"""Clustering, silhouettes and maps."""

from functools import partial

import kmedoids
import numpy as np
from scipy.sparse.linalg import eigsh
from sklearn.metrics import silhouette_samples

import gowerkit as gk
from gowerkit.analysis.clustering.kmedoids import faster_pam as own_pam

from . import tables
from .timing import THREADS, at_least, at_most, once, peak_memory, race, seconds

ROWS, K = 20_000, 8
NAMES = "diamonds", "lending_club", "TV16"


def with_matrices(dtype=np.float64):
    for name in NAMES:
        table = tables.sample(tables.real(name), ROWS)
        yield name, table, gk.matrix(table, dtype=dtype, missing="average")


def medoids():
    """k-medoids with k = 8 on 20,000 rows, ours from the frame. `kmedoids.fasterpam` is handed a
    float32 matrix in the memory order that it reads fastest; its time is the median of three
    seeds and its loss their best. Ours are the mean of five seeds."""
    for name, table, matrix in with_matrices(np.float32):
        peers = [
            partial(kmedoids.fasterpam, matrix.T, K, random_state=seed, n_cpu=THREADS)
            for seed in range(3)
        ]
        own = [partial(gk.kmedoids, table, K, seed, threads=THREADS) for seed in range(5)]
        taken, found = zip(*map(once, peers), strict=True)
        excess = np.array([call().loss for call in own]) / min(each.loss for each in found) - 1
        ours, theirs = np.mean(race(*own, rounds=3)), np.median(taken)
        yield {
            "Table": name,
            "gowerkit": seconds(ours),
            "FasterPAM": seconds(theirs),
            "Faster by": at_least(theirs / ours, 10),
            "Loss above it": f"{excess.mean():.2%}, worst {excess.max():.2%}",
        }


def faster_pam():
    """Our FasterPAM beside the `kmedoids` package's, on one thread, from the same start on a
    ready matrix of 1,500 rows of `diamonds`."""
    matrix = gk.matrix(tables.sample(tables.real("diamonds"), 1500))
    for k in 2, 8, 50:
        calls = (
            lambda k=k: own_pam.faster_pam(matrix, np.arange(k)),
            lambda k=k: kmedoids.fasterpam(matrix.T, np.arange(k), n_cpu=1).medoids,
        )
        losses = [matrix[call()].min(axis=0).sum() for call in calls]
        ours, theirs = race(*calls)
        yield {
            "k": k,
            "gowerkit": seconds(ours),
            "kmedoids": seconds(theirs),
            "Faster by": at_least(theirs / ours, 1),
            "Loss above it": f"{losses[0] / losses[1] - 1:.2%}",
        }


def silhouettes():
    """Silhouettes of 8 clusters on 20,000 rows, ours from the frame and scikit-learn's from a
    ready matrix."""
    for name, table, matrix in with_matrices():
        labels = gk.kmedoids(table, K).labels
        calls = (
            partial(gk.silhouette, table, labels, threads=THREADS),
            partial(silhouette_samples, matrix, labels, metric="precomputed"),
        )
        assert np.abs(calls[0]() - calls[1]()).max() < 1e-11
        ours, theirs = race(*calls)
        yield {
            "Table": name,
            "gowerkit": seconds(ours),
            "scikit-learn": seconds(theirs),
            "Faster by": at_least(theirs / ours, 10 if name == "TV16" else 50),
        }


def centre_and_solve(matrix):
    means = matrix.mean(axis=0)
    matrix -= means
    matrix -= (means - means.mean())[:, None]
    return -0.5 * eigsh(matrix, 2, which="SA")[0]


def maps():
    """Two PCoA axes of 20,000 rows, ours from the frame, against centring a ready matrix in place
    and calling SciPy's `eigsh`."""
    for name, table, matrix in with_matrices():
        call = partial(gk.pcoa, table, threads=THREADS)
        runs = [once(centre_and_solve, matrix) for _ in range(2)]
        theirs = min(taken for taken, _ in runs)
        assert np.allclose(call().eigenvalues, runs[0][1], rtol=1e-10)
        (ours,) = race(call)
        yield {
            "Table": name,
            "gowerkit": seconds(ours),
            "SciPy": seconds(theirs),
            "Faster by": at_least(theirs / ours, 20),
        }


def growth():
    """A table and a tenth of it. Memory is the whole process's peak, the table included."""
    chosen = {
        "flights": "tables.real('flights')",
        "diamonds, grown": "tables.grown(tables.real('diamonds'), 1_000_000)",
    }
    jobs = {
        "kmedoids": f"gk.kmedoids(table, {K}, threads={THREADS})",
        "silhouette": f"gk.silhouette(table, table.index % {K}, threads={THREADS})",
        "pcoa": f"gk.pcoa(table, threads={THREADS})",
    }
    for name, source in chosen.items():
        whole = eval(source)
        parts = tables.sample(whole, len(whole) // 10), whole
        for job, statement in jobs.items():
            small, large = race(*(partial(eval, statement, {"gk": gk, "table": t}) for t in parts))
            _, peak = peak_memory(f"table = {source}", statement)
            yield {
                "Table": f"{name}, {len(whole):,} rows",
                "Job": f"`{job}`",
                "A tenth": seconds(small),
                "All": seconds(large),
                "Ratio": at_most(large / small, 15),
                "Memory": f"{peak / 1e9:.2f} GB" + " (misses 2 GB)" * (peak > 2e9),
            }


TABLES = [medoids, faster_pam, silhouettes, maps, growth]
