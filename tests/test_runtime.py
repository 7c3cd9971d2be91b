"""Threads, forks, interrupts, progress, output arrays and the compile cache."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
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


@pytest.fixture
def installed_copy(tmp_path):
    """A copy of the package, and a function that prints a distance of 0.25 with it."""
    package = tmp_path / "gowerkit"
    shutil.copytree(Path(gk.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def run(**environment):
        script = "import gowerkit; print(gowerkit.condensed([[0], [1], [4]])[0])"
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert done.stderr == ""
        return float(done.stdout)

    return package, run


def test_an_upgrade_never_runs_stale_kernels(installed_copy):
    package, run = installed_copy
    assert run() == 0.25
    callee = package / "engine" / "kernel.py"
    callee.write_text(callee.read_text().replace("y[1]), 1.0)", "y[1]), 0.125)"))
    assert run() == 0.125


def test_an_install_where_nothing_is_writable(installed_copy):
    # Files in place of the cache folders stop even root.
    package, run = installed_copy
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    nowhere = str(package / "__pycache__" / "home")
    assert run(HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR=nowhere) == 0.25
