"""Timing, and the cells of a table of results."""

import subprocess
import sys
import time
from pathlib import Path

THREADS = 2


def race(*calls, rounds=7, budget=4.0):
    """Each call's best time in seconds, taking turns so that all meet the same noise.

    A call stops repeating once it has used its budget. The best of two or more rounds leaves
    out compiling.
    """
    times = [[] for _ in calls]
    for turn in range(rounds):
        for call, taken in zip(calls, times, strict=True):
            if turn < 2 or sum(taken) < budget:
                start = time.perf_counter()
                result = call()
                taken.append(time.perf_counter() - start)
                del result
    return [min(taken) for taken in times]


def once(call, *arguments):
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def peak_memory(setup, statement):
    """The bytes by which a statement raises a fresh process's peak, and that peak (Linux)."""
    script = f"""
import gowerkit as gk
from benchmarks import tables
def status(field):
    line = next(line for line in open("/proc/self/status") if line.startswith(field))
    return int(line.split()[1]) * 1024
{setup}
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
{statement}
print(status("VmHWM") - before, status("VmHWM"))
"""
    root = Path(__file__).parents[1]
    return tuple(
        map(int, subprocess.check_output([sys.executable, "-c", script], cwd=root).split())
    )


def time_and_peak(source, statement):
    """One run's seconds and a fresh process's peak, after a run on a few rows to compile."""
    setup = f"import time; whole = {source}; table = whole[:20_000]; {statement}; table = whole"
    timed = f"start = time.time_ns(); {statement}; print(time.time_ns() - start)"
    taken, _, peak = peak_memory(setup, timed)
    return taken / 1e9, peak


def seconds(value):
    if value < 0.9995e-3:
        return f"{value * 1e6:.0f} µs"
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:,.{int(value < 100)}f} s"


def times(ratio):
    return f"{ratio:,.{2 if ratio < 3 else int(ratio < 100)}f}×"


def at_least(ratio, target):
    return times(ratio) + ("" if ratio >= target else f" (misses {target}×)")


def at_most(ratio, target):
    return times(ratio) + ("" if ratio <= target else f" (misses {target}×)")
