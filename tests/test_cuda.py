"""device="cuda", with and without a GPU."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import gowerkit as gk
from gowerkit.engine import devices

HAS_GPU = not devices._lacking()


def test_the_gpu_gives_the_processors_results():
    environment = os.environ | ({} if HAS_GPU else {"NUMBA_ENABLE_CUDASIM": "1"})
    line = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("cuda_checks.py")]
    done = subprocess.run(line, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_asking_for_a_gpu_that_is_not_there(command):
    for job in gk.matrix, gk.condensed, gk.blocks, gk.nearest:
        with pytest.raises(gk.GowerError, match=r"device='cuda' needs an NVIDIA GPU.*Leave it out"):
            job({"x": range(9)}, device="cuda")
    for job in "matrix", "neighbors":
        assert "--device cuda needs an NVIDIA" in command(f"{job} penguins.csv --device cuda", 1)[1]


@pytest.mark.parametrize(
    ("numpy", "numba_cuda", "works"),
    [("2.5.0", "0.30.4", False), ("2.10.1", "0.9.0", False), ("2.4.6", "0.30.4", True)],
)
def test_a_numpy_too_new_for_numba_cuda(numpy, numba_cuda, works, monkeypatch):
    config = SimpleNamespace(ENABLE_CUDASIM=False)
    cuda = SimpleNamespace(config=config, implementation="NVIDIA", is_available=lambda: True)
    monkeypatch.setattr("numba.cuda", cuda, raising=False)
    monkeypatch.setattr("numpy.__version__", numpy)
    monkeypatch.setattr("importlib.metadata.version", {"numba-cuda": numba_cuda}.get)
    if works:
        assert devices.on_gpu("cuda")
    else:
        with pytest.raises(gk.GowerError, match=r"pip install 'numpy<2\.5'"):
            devices.on_gpu("cuda")


def test_an_unknown_device():
    with pytest.raises(gk.GowerError, match="'cpu', 'cuda', not 'gpu'"):
        gk.matrix([[1]], device="gpu")
