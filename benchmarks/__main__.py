"""Time gowerkit beside its peers, and optionally rewrite the tables in docs/performance.md."""

import argparse
import os
import platform
import sys
import time
import warnings
from importlib import import_module, metadata
from pathlib import Path

import llvmlite.binding

import gowerkit

from .pages import blocks, pages, rewrite, table_lines
from .summary import summarise
from .timing import THREADS

SUITES = [
    "quality",
    "learning",
    "draws",
    "clusters",
    "findings",
    "row_weights",
    "outliers",
    "drift",
    "leaks",
    "meanings",
    "matrix",
    "kinds",
    "gaps",
    "search",
    "filters",
    "places",
    "text",
    "analysis",
    "hierarchies",
    "duplicates",
    "matching",
    "studies",
    "cores",
    "permanova",
    "diversity",
    "corners",
    "estimators",
    "reading",
    "command",
    "dask",
    "survey",
]
PACKAGES = (
    "numba numpy pandas polars scipy scikit-learn dask miceforest pyod sdmetrics "
    "stepmix kmodes faiss-cpu scikit-bio fastcluster hdbscan kmedoids gower gower-exp mixdist "
    "sparse-dot-topn"
)


def setting():
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES.split())
    python = f"{platform.system()} and Python {platform.python_version()}"
    return f"The latest run had {THREADS} threads, {python}, with {versions}.\n\n"


def lines(table):
    """Each table says where it was measured, so that one can be renewed without the others."""
    processor = os.environ.get("NUMBA_CPU_NAME") or llvmlite.binding.get_host_cpu_name()
    yield " ".join(table.__doc__.split())
    yield from table_lines(table())
    yield from ("", f"*Measured with gowerkit {gowerkit.__version__} on `{processor}`.*", "")


def run(key, table):
    """Print a table's block as its rows arrive, and return its text."""
    text, start = "", time.perf_counter()
    print(f"<!-- {key} -->")
    for line in lines(table):
        print(line, flush=True)
        text += line + "\n"
    print(f"<!-- {key} -->\n", flush=True)
    print(f"{key} took {time.perf_counter() - start:.0f} s.\n", file=sys.stderr)
    return text


def chosen(names, only):
    """The tables of each suite that is named, or those named as `suite.table`."""
    for suite, _, name in (each.partition(".") for each in names):
        module = import_module(f".{suite}", __package__)
        for table in [getattr(module, name)] if name else module.TABLES:
            if only in table.__name__:
                yield f"{suite}.{table.__name__}", table


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"suite or suite.table; default: {', '.join(SUITES)}; or gpu")
    add("--only", default="", help="run only the tables whose function's name contains this")
    add("--write", action="store_true", help="run only tables that the docs show, and update them")
    add("--saved", nargs="+", type=Path, help="run nothing: update the docs from runs' output")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.saved:
        rewrite(blocks(*options.saved))
        return summarise()
    shown = blocks(*pages())
    for key, table in list(chosen(options.names or SUITES, options.only)):
        if not options.write:
            run(key, table)
        elif key in shown:
            rewrite({key: run(key, table)})
    if options.write:
        rewrite({"setting": setting()})
        summarise()


if __name__ == "__main__":
    main()
