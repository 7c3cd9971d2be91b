"""The compile cache, tried on a small kernel of the tests' own, and other releases of Numba."""

import ast
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from numba import config

import gowerkit
from gowerkit.engine import cache, compiler, jit, sources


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
    monkeypatch.setattr(jit, "KERNELS", [])

    def fresh():
        for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
            del sys.modules[name]
        for remembering in sources.source_digest, sources._read, sources._files_of:
            remembering.cache_clear()
        return importlib.import_module("sample.entry").scaled

    yield fresh
    cache.failures.clear()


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


@pytest.mark.parametrize(
    "importing",
    [
        "from .callee import factor",
        "from sample.callee import factor",
        "import sample.callee\nfactor = sample.callee.factor",
        "from . import (  # (the helpers)\n    callee as own,\n)\nfactor = own.factor",
        "if True:\n    from .callee import *",
    ],
)
def test_an_upgrade_never_runs_stale_kernels(start, tmp_path, importing):
    entry = tmp_path / "sample" / "entry.py"
    entry.write_text(entry.read_text().replace("from .callee import factor", importing))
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


@pytest.mark.parametrize("named", [False, True], ids=["beside the package", "NUMBA_CACHE_DIR"])
@pytest.mark.parametrize("has_home", [False, True])
def test_a_read_only_cache_is_used(start, tmp_path, monkeypatch, named, has_home):
    monkeypatch.setattr(config, "CACHE_LOCATOR_CLASSES", "", raising=False)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "named") * named)
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert outcome(start()) == (6, True)
    temporary_file = tempfile.TemporaryFile

    def refuse(dir):  # as permissions would not stop root
        if has_home and Path(dir).is_relative_to(tmp_path / "home"):
            return temporary_file(dir=dir)
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    assert outcome(start()) == (6, False)
    assert [outcome(start(), np.float32) for _ in range(2)] == [(6, True), (6, not has_home)]
    if not has_home:
        with pytest.raises(gowerkit.GowerError, match=r"cannot be saved: Read-only.*CACHE_DIR"):
            jit.check_cache()


def test_a_kernel_depends_on_all_that_its_file_imports_and_not_on_the_command():
    package = Path(gowerkit.__file__).parent
    reached = sources.source_files(package / "neighbors" / "traversal.py")
    assert package / "engine" / "forms" / "arc.py" in reached
    assert not any(package / "cli" in file.parents for file in reached)
    for file in reached:
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.level and node.module:
                target = file.parents[node.level - 1].joinpath(*node.module.split("."))
                assert {target.with_suffix(".py"), target / "__init__.py"} & set(reached)


def test_this_numba_takes_our_compiler_and_cache(start, tmp_path):
    assert compiler._works() and "_nrt" in compiler.KERNEL_OPTIONS
    assert outcome(start()) == (6, True)
    assert not list(tmp_path.rglob("*.nbi"))  # Numba's own index


def test_hooks_that_fail_give_way_to_numbas_own(start, tmp_path, monkeypatch, request):
    monkeypatch.setattr(compiler._KernelLibrary, "_optimize_final_module", lambda own: own._gone)
    monkeypatch.setattr(cache._Entries, "load", lambda other_signature: None)
    compiler._works.cache_clear()
    request.addfinalizer(compiler._works.cache_clear)
    assert [outcome(start()), outcome(start())] == [(6, True), (6, False)]
    assert not compiler._works() and list(tmp_path.rglob("*.nbi"))


WITHOUT_HOOKS = """
from numba.core import caching, ccallback, codegen  # while Numba can still find the names
del codegen.JITCodeLibrary, caching.FunctionCache
import gowerkit as gk
from gowerkit.engine.fill import _fill
print(gk.condensed({"x": [0, 1, 4], "kind": list("aab")}).tolist(), len(_fill.stats.cache_hits))
"""


def test_a_numba_without_the_private_hooks_still_compiles_and_caches(tmp_path):
    arguments = [sys.executable, "-c", WITHOUT_HOOKS]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    outputs = [subprocess.check_output(arguments, env=environment, text=True) for _ in range(2)]
    assert outputs == [f"[0.125, 1.0, 0.875] {hits}\n" for hits in (0, 1)]
    assert list(tmp_path.rglob("*.nbi"))
