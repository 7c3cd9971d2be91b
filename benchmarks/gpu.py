"""device="cuda". This suite needs an NVIDIA GPU and PyTorch, and runs only when it is named."""

import time
from functools import partial

import numpy as np
import torch
from numba import cuda

import gowerkit as gk

from . import tables
from .timing import at_least, race, seconds, times

K, BLOCK, PEER_QUERIES, CHECKED = 5, 2000, 16_000, 2000


def torch_seconds(table):
    """Encoding and transfer, plus the first queries' time scaled up to all of them."""
    start = time.perf_counter()
    rows = torch.from_numpy(tables.one_hot(table).astype(np.float32)).cuda()
    preparing = time.perf_counter() - start

    def search():
        for block in rows[:PEER_QUERIES].split(BLOCK):
            torch.cdist(block, rows, p=1).topk(K + 1, largest=False).indices.cpu()

    (taken,) = race(search, rounds=2)
    torch.cuda.empty_cache()
    return preparing + taken * len(table) / PEER_QUERIES


def neighbours():
    """Five neighbours for every row of 35 random numbers and 15 random labels, transfers included.
    The peer is a blocked `torch.cdist(p=1)` plus `topk` on one-hot float32 data, timed on 16,000
    queries and scaled. The results of 2,000 rows are checked against the processor's."""
    for rows, gaps in (10**5, 0), (10**6, 0), (10**6, 0.1):
        table = tables.with_gaps(tables.random(rows, 35, 15), gaps)
        found = gk.nearest(table, k=K, device="cuda")
        expected = gk.nearest(table, table[:CHECKED], K + 1)
        others = expected.indices != np.arange(CHECKED)[:, None]
        for ours, theirs in zip(found, expected, strict=True):
            assert np.array_equal(ours[:CHECKED], theirs[others].reshape(-1, K))
        (ours,) = race(partial(gk.nearest, table, k=K, device="cuda"), rounds=2)
        peer = None if gaps else torch_seconds(table)
        yield {
            "GPU": cuda.get_current_device().name,
            "Rows": f"{rows:,}" + f", {gaps:.0%} gaps" * bool(gaps),
            "gowerkit": seconds(ours) + " (misses 10 s)" * (ours > 10),
            "PyTorch": seconds(peer) if peer else "",
            "Faster by": at_least(peer / ours, 5) if peer else "",
        }


def matrices():
    """`matrix` of 30,000 rows into the host's memory, beside all of the host's processors."""
    for numbers, labels in (7, 3), (35, 15), (700, 300):
        table = tables.random(30_000, numbers, labels)
        gpu, cpu = race(*(partial(gk.matrix, table, device=d) for d in ("cuda", "cpu")), rounds=3)
        yield {
            "Columns": f"{numbers + labels:,}",
            "GPU": seconds(gpu),
            "Processors": seconds(cpu),
            "Faster by": times(cpu / gpu),
        }


TABLES = [neighbours, matrices]
