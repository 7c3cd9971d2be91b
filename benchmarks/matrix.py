"""All pairs."""

import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, peak_memory, race, seconds, times

ROWS = 15_000
PEER_ROWS = 2_000


def by_hand(table):
    numbers, codes = tables.split(table)
    total = pdist(numbers, "cityblock")
    if codes.size:
        differences = pdist(codes, "hamming")
        differences *= codes.shape[1]
        total += differences
    total /= table.shape[1]
    return total


def allocate_and_fill(size):
    out = np.empty(size)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda part: part.fill(0.5), np.array_split(out, 8 * THREADS)))
    return out


def complete():
    """Complete tables of 15,000 rows (resampled where a table has fewer), against SciPy by hand:
    `pdist` with cityblock plus hamming, then `squareform` for the matrix. The last column is our
    time over that of only allocating and filling the output; its target holds up to 12 columns."""
    chosen = {
        name: tables.sample(tables.real(name), ROWS)
        for name in ("diamonds", "lending_club", "ames")
    }
    chosen |= {"random numbers": tables.random(ROWS, 20), "random mixed": tables.random(ROWS, 8, 4)}
    for name, table in chosen.items():
        part = table[:PEER_ROWS]
        assert np.abs(gk.condensed(part) - by_hand(part)).max() < 1e-12
        for job, shape, size in (
            (gk.condensed, np.asarray, ROWS * (ROWS - 1) // 2),
            (gk.matrix, squareform, ROWS**2),
        ):
            ours, floor = race(
                partial(job, table, threads=THREADS), partial(allocate_and_fill, size)
            )
            (scipy,) = race(lambda shape=shape, table=table: shape(by_hand(table)))
            yield {
                "Table": f"{name}, {table.shape[1]} columns",
                "Job": f"`{job.__name__}`",
                "gowerkit": seconds(ours),
                "SciPy": seconds(scipy),
                "Faster by": at_least(scipy / ours, 10),
                "Over filling": at_most(ours / floor, 1.5 if table.shape[1] <= 12 else np.inf),
            }


def time_r(table):
    """Seconds for daisy and gowdis, without starting R or reading the table."""
    if not shutil.which("Rscript"):
        return {}
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.loc[:, table.nunique() > 1].to_csv(file.name, index=False)
        script = f"""x <- read.csv("{file.name}", stringsAsFactors = TRUE, na.strings = "")
        best <- function(f) min(replicate(3, system.time(suppressWarnings(f(x)))[["elapsed"]]))
        cat(best(function(x) cluster::daisy(x, "gower")), best(FD::gowdis))"""
        output = subprocess.check_output(["Rscript", "-e", script], stderr=subprocess.DEVNULL)
    return dict(zip(("daisy", "gowdis"), map(float, output.split()), strict=True))


def time_python(table):
    """Seconds for each package, and the names of those that come within 1e-5 of the distance."""
    import gower
    import gower_exp
    import mixdist

    labels = (table.dtypes == "object").to_numpy()
    peers = {
        "gower": lambda: gower.gower_matrix(table, cat_features=labels),
        "gower-exp": lambda: gower_exp.gower_matrix(table, cat_features=labels, n_jobs=THREADS),
        "mixdist": lambda: mixdist.gower_matrix(table),
    }
    expected = gk.matrix(table)
    right = {name for name, call in peers.items() if np.abs(call() - expected).max() < 1e-5}
    return dict(zip(peers, race(*peers.values(), rounds=1), strict=True)), right


def gaps():
    """Tables with gaps, `condensed` on 15,000 rows. Peers ran on 2,000 of the rows and their times
    are scaled by the number of pairs; † marks a peer whose distances differ by more than 1e-5,
    which is left out of the ratio."""
    chosen = {
        name: tables.sample(tables.real(name), ROWS) for name in ("credit_data", "TV16", "flights")
    }
    chosen["random, 10% gaps"] = tables.with_gaps(tables.random(ROWS, 20), 0.1)
    for name, table in chosen.items():
        ours, without = race(
            *(
                partial(gk.condensed, each, threads=THREADS)
                for each in (table, tables.filled(table))
            ),
        )
        in_r, (in_python, right) = time_r(table[:PEER_ROWS]), time_python(table[:PEER_ROWS])
        peers = {peer: time * (ROWS / PEER_ROWS) ** 2 for peer, time in (in_r | in_python).items()}
        fastest = min((peers[peer] for peer in [*in_r, *right]), default=np.nan)
        yield {
            "Table": name,
            "gowerkit": seconds(ours),
            "Over no gaps": at_most(ours / without, 2),
            **{
                peer: seconds(time) + " †" * (peer not in {*in_r, *right})
                for peer, time in peers.items()
            },
            "Faster by": at_least(fastest / ours, 50),
        }


def memory():
    """Peak memory beyond the output, for 15,000 rows of `flights`."""
    setup = f"table = tables.sample(tables.real('flights'), {ROWS}); gk.matrix(table[:9])"
    for job, size in ("matrix", ROWS**2), ("condensed", ROWS * (ROWS - 1) // 2):
        grown, _ = peak_memory(setup, f"gk.{job}(table, threads={THREADS})")
        yield {
            "Job": f"`{job}`",
            "Output": f"{size * 8e-6:,.0f} MB",
            "Beyond it": f"{grown / 1e6 - size * 8e-6:.0f} MB",
        }


def small():
    """`matrix` on small samples of `diamonds`, where preparing the table is much of the work."""
    for rows in 10, 200, 2000:
        table = tables.sample(tables.real("diamonds"), rows)
        ours, scipy = race(
            partial(gk.matrix, table, threads=THREADS),
            lambda table=table: squareform(by_hand(table)),
            rounds=100,
        )
        yield {
            "Rows": rows,
            "gowerkit": seconds(ours),
            "SciPy": seconds(scipy),
            "Faster by": times(scipy / ours),
        }


TABLES = [complete, gaps, memory, small]
