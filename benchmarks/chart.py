"""The README's chart, from the ratios on the performance page."""

import re

from matplotlib.figure import Figure

JOBS = {
    "matrix.complete": "Matrix (SciPy)",
    "matrix.gaps": "Matrix with gaps (R)",
    "search.all_rows": "Neighbours (FAISS, SciPy, scikit-learn)",
    "analysis.medoids": "k-medoids (FasterPAM)",
    "analysis.silhouettes": "Silhouettes (scikit-learn)",
    "analysis.maps": "PCoA (SciPy)",
}


def ratios(page, key):
    lines = re.findall(r"^\| (.*) \|$", page.split(f"<!-- {key} -->")[1], re.MULTILINE)
    rows = [line.split(" | ") for line in lines]
    return [
        float(row[rows[0].index("Faster by")].split("×")[0].replace(",", "")) for row in rows[1:]
    ]


def draw_chart(path):
    figure = Figure((7.5, 2.9), layout="constrained")
    ax = figure.subplots()
    for at, key in enumerate(JOBS):
        found = sorted(ratios(path.read_text(), key))
        ax.plot(found, [at] * len(found), "o-", color="#35618f", linewidth=1, alpha=0.85)
    ticks = [1, 3, 10, 30, 100, 300, 1000]
    ax.set(xscale="log", xlabel="Times faster than the fastest peer; a dot for each table")
    ax.set_xticks(ticks, [f"{tick:,}×" for tick in ticks])
    ax.set_yticks(range(len(JOBS)), JOBS.values())
    ax.set(xlim=(1, None), ylim=(len(JOBS) - 0.5, -0.5))
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#e3e6ea")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path.parent / "images" / "speed.png", dpi=130)
