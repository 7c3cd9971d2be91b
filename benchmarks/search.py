"""Nearest neighbours."""

import time
from functools import partial

import faiss
import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, peak_memory, race, seconds

K = 5
PEER_SECONDS = 1.5

faiss.omp_set_num_threads(THREADS)


def for_faiss(table):
    """METRIC_GOWER takes numbers scaled to [0, 1] and labels as negative codes."""
    numbers, codes = tables.split(table)
    return np.hstack([numbers, -1 - codes]).astype(np.float32)


def faiss_index(rows, metric):
    index = faiss.IndexFlat(rows.shape[1], metric)
    index.add(rows)
    return rows, partial(index.search, k=K + 1)


def kd_tree(table):
    rows = tables.one_hot(table)
    return rows, partial(cKDTree(rows).query, k=K + 1, p=1, workers=THREADS)


def scikit_learn(table):
    rows = tables.one_hot(table)
    return rows, NearestNeighbors(n_neighbors=K + 1, p=1, n_jobs=THREADS).fit(rows).kneighbors


PEERS = {
    "FAISS Gower": lambda table: faiss_index(for_faiss(table), faiss.METRIC_GOWER),
    "FAISS L1": lambda table: faiss_index(tables.one_hot(table).astype("f4"), faiss.METRIC_L1),
    "cKDTree": kd_tree,
    "scikit-learn": scikit_learn,
}


def time_peer(build, table):
    """Seconds to build, plus those for a sample of the queries scaled up to all of them."""
    start = time.perf_counter()
    rows, search = build(table)
    building, count = time.perf_counter() - start, 256
    while True:
        queries = rows[:: max(1, len(rows) // count)].copy()
        (taken,) = race(partial(search, queries), rounds=2)
        if taken > PEER_SECONDS / 4 or len(queries) == len(rows):
            return building + taken * len(rows) / len(queries)
        count *= 4


def all_rows():
    """Five neighbours for every row, index building included. A peer that needs more than a
    second or so is timed on an even sample of the queries, and scaled. Only FAISS's Gower metric
    skips gaps. For the one-hot peers, `flights` is its complete rows without `tailnum`, whose
    4,043 labels they could not hold."""
    flights, tv = tables.real("flights"), tables.real("TV16")
    chosen = {
        "diamonds": (tables.real("diamonds"), 20),
        "flights": (flights, 20),
        "flights, complete": (flights.dropna().drop(columns="tailnum"), 20),
        "lending_club": (tables.real("lending_club"), 8),
        "TV16, complete": (tv.dropna(), 8),
        "TV16": (tv, 30),
        "50 random columns": (tables.random(30_000, 35, 15), 15),
        "3 random numbers": (tables.random(500_000, 3), 2),
    }
    for name, (table, target) in chosen.items():
        (ours,) = race(partial(gk.nearest, table, k=K, threads=THREADS))
        usable = ["FAISS Gower"] if table.isna().any(axis=None) else PEERS
        peers = {peer: time_peer(PEERS[peer], table) for peer in usable}
        yield {
            "Table": name,
            "Rows": f"{len(table):,}",
            "gowerkit": seconds(ours),
            **{peer: seconds(peers[peer]) if peer in peers else "" for peer in PEERS},
            "Faster by": at_least(min(peers.values()) / ours, target),
        }


def one_record():
    """One record, as a dict, against a built index of a million rows: the mean of 20."""
    chosen = {
        "diamonds, grown": tables.grown(tables.real("diamonds"), 1_000_000),
        "flights, grown": tables.grown(tables.real("flights"), 1_000_000),
    }
    for name, table in chosen.items():
        index, (rows, search) = gk.Index(table, threads=THREADS), PEERS["FAISS Gower"](table)
        records = table[:20].to_dict("records")
        ours, theirs = race(
            lambda index=index, records=records: [index.nearest(each, K) for each in records],
            lambda rows=rows, search=search: [search(row[None]) for row in rows[:20]],
        )
        yield {
            "Table": name,
            "gowerkit": seconds(ours / 20),
            "FAISS Gower": seconds(theirs / 20),
            "Faster by": at_least(theirs / ours, 20),
        }


def growth():
    """Ten times the rows. Memory is the rise in the peak at 1,500,000 rows."""
    chosen = {
        "diamonds, grown": "tables.grown(tables.real('diamonds'), {})",
        "100 distinct rows": "tables.sample(tables.real('diamonds')[::540], {})",
    }
    for name, source in chosen.items():
        calls = (
            partial(gk.nearest, eval(source.format(rows)), k=K, threads=THREADS)
            for rows in (150_000, 1_500_000)
        )
        small, large = race(*calls, budget=8)
        setup = f"table = {source.format(1_500_000)}; gk.nearest(table[:999])"
        grown, _ = peak_memory(setup, f"gk.nearest(table, k={K}, threads={THREADS})")
        yield {
            "Table": name,
            "150,000 rows": seconds(small),
            "1,500,000 rows": seconds(large),
            "Ratio": at_most(large / small, 15),
            "Memory": f"{grown / 1e6:.0f} MB",
        }


TABLES = [all_rows, one_record, growth]
