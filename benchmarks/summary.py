"""The headline, the overview and the chart of speed, from the ratios on the performance page."""

import re
from statistics import median

from matplotlib.figure import Figure

from .pages import ROOT, blocks, pages, rewrite, table_lines, table_rows
from .timing import times

# For each job, the table that times it beside a peer: its key, the job and the peer.
JOBS = {
    "matrix.complete": ("All pairs", "SciPy"),
    "matrix.gaps": ("All pairs, with gaps", "R"),
    "search.all_rows": ("Neighbours", "FAISS or SciPy"),
    "places.beside_ball_tree": ("Nearest places", "scikit-learn"),
    "text.beside_sparse_products": ("Similar names", "sparse_dot_topn"),
    "duplicates.beside_splink": ("Duplicates", "Splink"),
    "matching.beside_scipy": ("Matching", "SciPy"),
    "clusters.clustering_time": ("Latent classes", "StepMix"),
    "analysis.medoids": ("k-medoids", "FasterPAM"),
    "hierarchies.beside_fastcluster": ("Hierarchies", "fastcluster"),
    "hierarchies.density": ("HDBSCAN", "hdbscan or scikit-learn"),
    "analysis.silhouettes": ("Silhouettes", "scikit-learn"),
    "findings.stability": ("Checking clusters", "R's fpc"),
    "analysis.maps": ("PCoA", "SciPy"),
    "permanova.one_way": ("PERMANOVA", "scikit-bio"),
    "diversity.communities": ("Functional diversity", "R's FD"),
    "learning.predicting_time": ("Prediction", "scikit-learn's trees"),
    "learning.imputing_time": ("Filling gaps", "our own missForest"),
    "draws.drawing_time": ("Multiple imputation", "R's mice"),
    "leaks.against_sdmetrics": ("Finding copies", "SDMetrics"),
}


def ratios(text):
    """Those in a column headed "faster by", and those that are followed by "faster"."""
    cells = (cell for row in table_rows(text) for cell in row.items())
    found = (
        re.search(r"(\d[\d,.]*)×", cell)
        for heading, cell in cells
        if "faster by" in heading.lower() or "faster" in cell
    )
    return [float(ratio[1].replace(",", "")) for ratio in found if ratio]


def summarise():
    shown = blocks(*pages())
    found = {job: own for key, job in JOBS.items() if (own := ratios(shown[key]))}
    found = dict(sorted(found.items(), key=lambda item: -median(item[1])))
    rows = (
        {"Job": job, "Peer": peer, "Cases": len(own)}
        | {"Median": times(median(own)), "Lowest": times(min(own)), "Highest": times(max(own))}
        for (job, peer), own in found.items()
    )
    rewrite({"headline": headline(found), "overview": "\n".join(table_lines(rows)) + "\n\n"})
    draw_chart(found).savefig(ROOT / "docs" / "images" / "speed.png", dpi=130)


def headline(found):
    typical = median(map(median, found.values()))
    lowest, job = min((min(own), job) for (job, _), own in found.items())
    return (
        f"The typical job runs **{typical:.0f} times as fast** as the best peer that we timed. "
        f"That is the median of the {len(found)} jobs below.\n"
        f"The lowest of all their cases is {times(lowest)}, under “{job}”.\n\n"
    )


def draw_chart(found):
    figure = Figure((7.5, 0.7 + 0.27 * len(found)), layout="constrained")
    ax = figure.subplots()
    for at, own in enumerate(found.values()):
        ax.plot(sorted(own), [at] * len(own), "o-", color="#9db4cf", linewidth=1, markersize=5)
        ax.plot(median(own), at, "|", color="#17365c", markersize=13, markeredgewidth=2.5)
    ax.axvline(1, color="#17365c", linewidth=1)
    ax.set_xscale("log")
    ax.set_xlabel("Times as fast as the peer: each case, and their median")
    ax.xaxis.set_major_formatter("{x:,g}×")
    ax.set_yticks(range(len(found)), [f"{job} ({peer})" for job, peer in found])
    ax.set_ylim(len(found) - 0.5, -0.5)
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#e3e6ea")
    ax.spines[["top", "right", "left"]].set_visible(False)
    return figure
