"""Time gowerkit beside its peers, and optionally rewrite the tables in docs/performance.md."""

import argparse
import os
import platform
import re
import warnings
from importlib import import_module, metadata
from pathlib import Path

import llvmlite.binding

from .chart import draw_chart
from .timing import THREADS

SUITES = [
    "quality",
    "learning",
    "draws",
    "clusters",
    "findings",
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
    "analysis",
    "hierarchies",
    "matching",
    "cores",
    "corners",
    "estimators",
    "reading",
    "command",
    "dask",
    "survey",
]
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
PACKAGES = (
    "gowerkit numba numpy pandas polars scipy scikit-learn dask "
    "stepmix kmodes faiss-cpu scikit-bio fastcluster hdbscan kmedoids gower gower-exp mixdist"
)


def setting():
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES.split())
    python = f"{platform.system()}, Python {platform.python_version()}"
    return f"Measured on {THREADS} threads of an `{processor()}`; {python}; {versions}."


def processor():
    return os.environ.get("NUMBA_CPU_NAME") or llvmlite.binding.get_host_cpu_name()


def render(heading, rows):
    """Print a Markdown table as its rows arrive, and return it."""
    lines = []

    def add(*new):
        lines.extend(new)
        print(*new, sep="\n", flush=True)

    add(heading, "")
    for number, row in enumerate(rows):
        if number == 0:
            add(f"| {' | '.join(row)} |", "|---" * len(row) + "|")
        add(f"| {' | '.join(map(str, row.values()))} |")
    add("")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"default: all of {', '.join(SUITES)}; or gpu")
    parser.add_argument("--only", help="run only the tables whose function's name contains this")
    parser.add_argument("--write", action="store_true", help="update the tables that the docs show")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for suite in options.suites or SUITES:
        for table in import_module(f".{suite}", __package__).TABLES:
            if options.only and options.only not in table.__name__:
                continue
            heading = " ".join(table.__doc__.split())
            text = render(heading, table())
            if options.write:
                rewrite(f"{suite}.{table.__name__}", text)
    if options.write:
        rewrite("setting", setting() + "\n")
        draw_chart(PAGE)


def rewrite(key, text):
    """Replace what stands between two markers for this key, on any page that has them.

    Of a table with means, only those are kept.
    """
    marker, lines = f"<!-- {key} -->\n", text.split("\n")
    if any(line.startswith("| Mean") for line in lines):
        text = "\n".join(
            lines[:4] + [line for line in lines[4:] if not re.match(r"\| (?!Mean)", line)]
        )
    for page in PAGE.parent.glob("*.md"):
        if len(parts := page.read_text().split(marker)) == 3:
            page.write_text(f"{parts[0]}{marker}{text}\n{marker}{parts[2]}")


if __name__ == "__main__":
    main()
