import gc
import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from gowerkit.cli import main

gc.set_threshold(50_000)  # compiling makes millions of objects
settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("EXAMPLES", 60)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


def pytest_addoption(parser):
    parser.addoption("--rewrite", action="store_true", help="renew the docs' outputs and pictures")


@pytest.fixture
def penguins():
    return pd.read_csv(PENGUINS)


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Run the command in a scratch folder, expect a status, and get its output and messages."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "penguins.csv").write_bytes(PENGUINS.read_bytes())

    def run(line, status=0):
        found = main(line.split() if isinstance(line, str) else line)
        output, messages = capfd.readouterr()
        assert found == status, messages
        return output, messages

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Read-only arrays need kernels of their own, which one worker should compile alone."""
    for item in items:
        if "readonly_memmap" in item.name:
            item.add_marker(pytest.mark.xdist_group("read-only"))
