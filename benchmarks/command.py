"""The command, start-up and single records."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import gowerkit as gk

from . import tables
from .timing import THREADS, at_most, race, seconds


def run(*arguments, cold=False):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
        subprocess.run(
            [sys.executable, *map(str, arguments)], env=environment, check=True, capture_output=True
        )


def command(*arguments, **settings):
    return partial(run, "-m", "gowerkit", *arguments, "--threads", THREADS, **settings)


def start_up():
    """`gowerkit neighbors` on 200 rows, beside `python -c "import numba, polars"`."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        tables.sample(tables.real("GSSvocab"), 200).to_csv(file.name, index=False)
        floor, warm, cold = race(
            partial(run, "-c", "import numba, polars"),
            command("neighbors", file.name),
            command("neighbors", file.name, cold=True),
        )
    for name, taken, target in ("Compiled", warm, 2.5), ("The first ever", cold, 15):
        yield {
            "Run": name,
            "Time": seconds(taken),
            "Over the imports": at_most(taken / floor, target),
        }


def first_runs():
    """Each subcommand's first run ever, which compiles, on the penguins. The ratio is to
    `python -c "import numba, polars"`."""
    penguins, row = Path(__file__).parents[1] / "examples" / "penguins.csv", {}
    (floor,) = race(partial(run, "-c", "import numba, polars"))
    further = {"match": [penguins], "test": ["species"]}
    plain = "matrix", "neighbors", "cluster", "embed", "outliers", "impute", "report"
    for name in (*plain, *further):
        (taken,) = race(command(name, penguins, *further.get(name, ()), cold=True), rounds=1)
        row[f"`{name}`"] = f"{seconds(taken)}, {at_most(taken / floor, 10)}"
    yield row


def plain_loop(a, b, ranges):
    total = 0.0
    for name, width in ranges.items():
        total += abs(a[name] - b[name]) / width if width else a[name] != b[name]
    return total / len(ranges)


def two_records():
    """`metric.distance` on two dicts of `diamonds`' ten columns, beside a plain Python loop."""
    table = tables.real("diamonds")
    metric, (a, b) = gk.fit(table), table[:2].to_dict("records")
    ranges = {name: getattr(kind, "range", None) for name, kind in metric.columns.items()}
    assert abs(metric.distance(a, b) - plain_loop(a, b, ranges)) < 1e-12
    ours, loop = race(
        lambda: [metric.distance(a, b) for _ in range(10_000)],
        lambda: [plain_loop(a, b, ranges) for _ in range(10_000)],
    )
    yield {
        "gowerkit": f"{ours * 100:.1f} µs",
        "Loop": f"{loop * 100:.1f} µs",
        "Ratio": at_most(ours / loop, 10),
    }


def large_file():
    """Each subcommand on `flights` as CSV (`matrix` on 10,000 of its rows). The allowance is 1.5
    times a Polars read, plus the library call, plus the same subcommand's time on 200 rows. For
    `report` it is twice the clustering, embedding and neighbour calls."""
    with tempfile.TemporaryDirectory() as folder:
        folder, frame = Path(folder), tables.real("flights")
        for rows in 200, 10_000, None:
            frame[:rows].to_csv(folder / f"{rows}.csv", index=False)
        calls = {
            "describe": ([], gk.fit),
            "compare": ([0, 1], gk.fit),
            "matrix": (["-o", folder / "out.npy"], gk.matrix),
            "neighbors": (["-o", folder / "out.csv"], gk.nearest),
            "cluster": (["-o", folder / "out.csv"], partial(gk.kmedoids, k=range(2, 9))),
            "embed": (["-o", folder / "out.csv"], gk.pcoa),
            "impute": (["-o", folder / "out.csv"], gk.impute),
        }
        library = {}
        for name, (arguments, call) in calls.items():
            path = folder / f"{10_000 if name == 'matrix' else None}.csv"
            taken, start, read, library[name] = race(
                command(name, path, *arguments),
                command(name, folder / "200.csv", *arguments),
                partial(pl.read_csv, path),
                partial(call, pl.read_csv(path), threads=THREADS),
                rounds=3,
            )
            yield row(name, taken, 1.5 * read + library[name] + start)
        (taken,) = race(command("report", path, "-o", folder / "out.html"), rounds=2)
        yield row(
            "report", taken, 2 * sum(library[name] for name in ("cluster", "embed", "neighbors"))
        )


def row(name, taken, allowance):
    cells = f"`{name}`", seconds(taken), seconds(allowance), at_most(taken / allowance, 1)
    return dict(zip(("Subcommand", "Time", "Allowance", "Ratio"), cells, strict=True))


TABLES = [start_up, first_runs, two_records, large_file]
