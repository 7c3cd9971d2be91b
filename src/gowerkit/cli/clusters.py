"""What `cluster` and `report` share: their options, and their notes on a clustering."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from ..errors import GowerError, Option
from .options import add_search_options
from .paths import InputPath

if TYPE_CHECKING:
    import gowerkit as gk

    from .job import Job

# Not taken from `analysis.clustering.methods`, which would make --help wait for Numba.
METHOD_NAMES = "latent", "kmedoids", "ward", "average", "complete", "hdbscan"
_FINDING_OPTIONS = "k", "method", "min_cluster_size", "min_samples"
_MOST_PROFILED = 12
_LOPSIDED = 0.9  # of the rows in one cluster


def add_clustering_options(parser: ArgumentParser, model_help: str) -> None:
    add_search_options(parser)
    parser.add_argument(
        "--method",
        choices=METHOD_NAMES,
        help="default: latent; hdbscan takes no -k, and labels noise -1",
    )
    parser.add_argument("--min-cluster-size", metavar="N", type=int, help="for hdbscan; default: 5")
    parser.add_argument(
        "--min-samples", metavar="N", type=int, help="for hdbscan; default: the least size"
    )
    parser.add_argument("--model", metavar="JSON", type=InputPath, help=model_help)


def clustering_arguments(options: Namespace) -> dict[str, Any]:
    """Those of `gowerkit.cluster` that the options give."""
    given = {name: getattr(options, name) for name in (*_FINDING_OPTIONS, "seed")}
    return {name: value for name, value in given.items() if value is not None}


def saved_clusters(job: "Job", options: Namespace) -> Any:
    for name in *_FINDING_OPTIONS, "save":
        if getattr(options, name, None) is not None:
            raise GowerError("--model applies saved clusters, so it takes no ", Option(name), ".")
    if not hasattr(job.saved, "predict"):
        raise GowerError(f"{options.model} holds a metric and no clusters. Pass it as --metric.")
    column = job.saved.weight_column
    if not options.scheduler and not options.row_weights and column in job.source.cells.columns:
        job.set_apart([column])
    job.metric_for_rows  # noqa: B018  (it says how the columns and gaps were read)
    return job.saved


def note_choice(job: "Job", found: "gk.Clustering") -> None:
    from .._util.result_table import counted

    if found.scores:
        scores = ", ".join(f"{count}: {score:.3f}" for count, score in found.scores.items())
        by = "its score" if found.method == "latent" else "mean silhouette"
        job.note(f"Chose k = {found.k} by {by} ({scores}).")
    if found.method == "hdbscan":
        noise = counted(int((found.labels < 0).sum()), "row")
        job.note(f"Found {counted(found.k, 'cluster')}, and {noise} of noise (-1).")
        if not found.k:
            job.note(
                "No two dense groups stand apart. Try a lower --min-cluster-size or --min-samples."
            )
        elif found.k > _MOST_PROFILED:
            job.note("A higher --min-cluster-size gives fewer clusters.")
    is_lopsided = found.k > 1 and found.sizes[0] > _LOPSIDED * found.sizes.sum()
    if found.method in ("average", "complete") and is_lopsided:
        job.note("One cluster holds nearly all rows. --method ward tends to give more even ones.")


def note_profile(job: "Job", found: "gk.Clustering", names: Any = None) -> None:
    from .._util.result_table import counted

    rows = list(found.profile())
    if found.method == "hdbscan" and found.k > _MOST_PROFILED:
        job.note(f"These are the {_MOST_PROFILED} largest of {found.k:,}:")
        rows = rows[:_MOST_PROFILED]
    for row in rows:
        medoid = row["medoid"] if names is None else names[row["medoid"]]
        size, traits = counted(row["size"], "row"), "; ".join(row["traits"])
        size = f"{row['share']:.1%} of the weight," if found.is_weighted else size
        job.note(f"Cluster {row['cluster']}: {size} around row {medoid}. {traits}")


def note_sizes(job: "Job", before: Any, now: Any) -> None:
    """How a saved clustering's sizes have moved in this table."""
    from .._util.result_table import counted

    for cluster, (old, new) in enumerate(zip(before[:_MOST_PROFILED], now, strict=False)):
        shares = new / (now.sum() or 1), old / (before.sum() or 1)
        size = f"{counted(int(new), 'row')}, {shares[0]:.1%}"
        size = f"{shares[0]:.1%} of the weight" if now.dtype.kind == "f" else size
        job.note(f"Cluster {cluster}: {size} (was {shares[1]:.1%}).")
