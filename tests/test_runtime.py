"""Threads, forks, interrupts, progress, output arrays and clean endings."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import PENGUINS
from helpers import assert_same

import gowerkit as gk
from gowerkit._util.atomic_files import replacing
from gowerkit.engine.scheduler import Scheduler

ARRAY = np.random.default_rng(0).random((3000, 8))


def total(_=None):
    return gk.condensed(ARRAY, threads=2).sum()


def test_concurrent_callers():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(total, range(8))) == {total()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork():
    expected = total()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(total, range(2)).get(60) == [expected] * 2


def test_ctrl_c_stops_the_work_and_its_threads():
    out, threads = np.full((3000, 3000), -1.0), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        wide = np.tile(ARRAY, 200)
        gk.matrix(wide, out=out, threads=2, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert (out < 0).mean() > 0.5
    assert threading.active_count() == threads


def test_an_error_on_another_thread_reaches_the_caller():
    failed = threading.Event()

    def work(task):
        if threading.current_thread() is not threading.main_thread():
            failed.set()
            raise ZeroDivisionError
        failed.wait(30)

    with pytest.raises(ZeroDivisionError):
        Scheduler(2).run(work, range(10))


def test_tasks_within_tasks_borrow_only_idle_threads():
    job, lock, busy, counts = Scheduler(4), threading.Lock(), set(), []

    def inner(task):
        with lock:
            busy.add(task)
            counts.append((task[0], len(busy)))
        time.sleep(0.002)
        with lock:
            busy.remove(task)

    sizes = [2, 2, 2, 2, 2, 200]
    job.run(lambda at: job.quiet().run(inner, [(at, each) for each in range(sizes[at])]), range(6))
    assert len(counts) == sum(sizes)
    assert max(count for _, count in counts) == max(count for _, count in counts[-100:]) == 4


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_threads_default_to_the_allowed_processors():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert Scheduler().threads == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_progress_only_when_asked(capsys):
    seen = []
    gk.matrix(ARRAY, progress=lambda done, total: seen.append(done / total))
    assert seen == sorted(seen)
    assert seen[0] < seen[-1] == 1
    assert capsys.readouterr() == ("", "")
    gk.matrix(ARRAY, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_out_may_be_a_memmap(dtype, tmp_path):
    out = np.lib.format.open_memmap(tmp_path / "d.npy", "w+", dtype, (3000, 3000))
    assert gk.matrix(ARRAY, out=out) is out
    out.flush()
    assert_same(np.load(tmp_path / "d.npy"), gk.matrix(ARRAY, dtype=dtype))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


def run_python(script, *arguments, **settings):
    line = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, **settings)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_terminated_command_leaves_no_file(tmp_path):
    script = """
import os, signal, sys
from gowerkit.cli import start
os.replace = lambda *_: signal.raise_signal(signal.SIGTERM)
sys.exit(start())
"""
    done = run_python(script, "describe", PENGUINS, "-q", "-o", tmp_path / "out.xlsx")
    assert (done.returncode, done.stderr) == (143, "gowerkit: Stopped by SIGTERM.\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_gives_one_line_and_leaves_no_file(tmp_path):
    script = """
import resource, sys
from gowerkit.cli import main
for size in 5000, 500_000:
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, -1))
    for ending in "csv", "parquet", "xlsx", "npy":
        rest = ["--weight", "year=0.37", "-o", f"out.{ending}"]
        assert main(["matrix", sys.argv[1], "-q", *rest]) == 1
"""
    done = run_python(script, PENGUINS, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    named = [line.split(": ")[1] for line in done.stderr.splitlines()]
    assert named == ["out.csv", "out.parquet", "out.xlsx", "out.npy"] * 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("job", [gk.pcoa, gk.kmedoids])
def test_quiet_steps_keep_the_progress_moving(job, monkeypatch):
    def calls(patience):
        monkeypatch.setattr("gowerkit.engine.scheduler._LONGEST_STILL", patience)
        seen = []
        job(ARRAY, threads=1, progress=lambda done, total: seen.append(done / total))
        assert seen == sorted(set(seen)) and seen[-1] == 1
        return len(seen)

    assert calls(0) > 2 * calls(1000)
