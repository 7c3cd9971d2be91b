"""The compile cache, tried on a small kernel of the tests' own."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import config

from gowerkit.engine import jit


@pytest.fixture
def start(tmp_path, monkeypatch):
    """A function that imports the kernel afresh, as a new run would."""
    package = tmp_path / "sample"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "callee.py").write_text(
        "from gowerkit.engine.jit import inline\n@inline\ndef factor():\n    return 2\n"
    )
    (package / "entry.py").write_text(
        "from gowerkit.engine.jit import kernel\nfrom .callee import factor\n"
        "@kernel\ndef scaled(values):\n    return values[1] * factor()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")

    def fresh():
        for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
            del sys.modules[name]
        jit._digest.cache_clear()
        jit._source_and_imports.cache_clear()
        return importlib.import_module("sample.entry").scaled

    return fresh


def outcome(kernel, dtype=np.float64):
    """The result, and whether it had to be compiled."""
    before = sum(kernel.stats.cache_misses.values())
    return kernel(np.array([1, 3], dtype)), sum(kernel.stats.cache_misses.values()) > before


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:500] + bytes(2000) + b[2500:]],
    ids=["empty", "cut short", "zeroed"],
)
def test_a_damaged_entry_is_compiled_again(start, tmp_path, damage):
    assert [outcome(start()), outcome(start())] == [(6, True), (6, False)]
    (entry,) = tmp_path.rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [outcome(start()), outcome(start())] == [(6, True), (6, False)]


def test_runs_at_once_keep_their_own_entries(start, tmp_path):
    one, other = start(), start()
    assert [outcome(one), outcome(other, np.float32)] == [(6, True)] * 2
    assert [outcome(start(), dtype) for dtype in (np.float32, np.float64)] == [(6, False)] * 2
    first, second = tmp_path.rglob("*.nbc")
    first.write_bytes(second.read_bytes())
    assert sorted(outcome(start(), t) for t in (np.float32, np.float64)) == [(6, False), (6, True)]


def test_an_upgrade_never_runs_stale_kernels(start, tmp_path):
    assert outcome(start()) == (6, True)
    callee = tmp_path / "sample" / "callee.py"
    callee.write_text(callee.read_text().replace("2", "5"))
    assert outcome(start()) == (15, True)


def test_a_cache_that_fills_up(start, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert outcome(start()) == (6, True)
    assert not list((tmp_path / "sample" / "__pycache__").iterdir())


def test_an_install_where_nothing_is_writable(start, tmp_path, monkeypatch):
    # A file in place of the folder stops even root.
    (blocked := tmp_path / "sample" / "__pycache__").touch()
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(blocked / "home"))
    assert [outcome(start()), outcome(start())] == [(6, True)] * 2
