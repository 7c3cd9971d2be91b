"""The subcommands on a Dask cluster. No table or result is ever whole in one place."""

from argparse import Namespace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from .. import dask as on_dask
from .._util.atomic_files import new_folder
from ..analysis.medoids.clustering import Clustering
from ..dask.partitions import Partitions, task
from ..errors import GowerError, needing
from ..metric.gower import Gower
from .commands.cluster import find_clusters, note_profile, saved_clusters
from .commands.neighbors import class_columns, listed
from .job import Job
from .passing import require_free
from .reading import Source
from .reading.opening import UNNAMED_INDEXES, scan_folder
from .writing import TEXT_FORMATS, format_of, write_table

with needing("dask"):
    import dask
    import dask.dataframe as dd
    from distributed import Client, KilledWorker


class RemoteJob(Job):
    """Its `source` and `table` hold no rows, only the columns' names and types."""

    def _read(self, path: str) -> Source:
        try:
            cells = scan_folder(path).head(0).collect()
        except pl.exceptions.PolarsError:
            raise GowerError(
                f"--scheduler reads a folder of Parquet files, unlike {path}."
            ) from None
        return Source(path, cells, index=next((n for n in UNNAMED_INDEXES if n in cells), None))

    @cached_property
    def pieces(self) -> Partitions:
        return _open(self.options.file)

    @property
    def rows(self) -> int:
        return self.pieces.rows

    @property
    def execution(self) -> dict[str, Any]:
        return {"threads": self.options.threads or 1}

    def _fit(self, options: Any) -> Gower:
        columns = options["columns"].items()
        declared = {name: kind for name, kind in columns if name not in UNNAMED_INDEXES}
        return on_dask.fit(self.pieces, **options | {"columns": declared})

    def kmedoids(self, k: Any, seed: int) -> Clustering:
        return on_dask.kmedoids(self.pieces, k, seed, metric=self.metric, **self.execution)


def _open(path: str) -> Partitions:
    frame = dd.read_parquet(Path(path).resolve(), index=False, dtype_backend="pyarrow")
    return Partitions.of(
        frame.drop(columns=[name for name in UNNAMED_INDEXES if name in frame.columns])
    )


def run_remotely(options: Namespace) -> None:
    job = RemoteJob(options)
    if options.command != "matrix":
        format_of(options.output, (*TEXT_FORMATS, ".parquet"))
    elif not str(options.output).lower().endswith(".zarr"):
        raise GowerError("With --scheduler, a matrix is written to Zarr. Give -o NAME.zarr.")
    job.source  # noqa: B018  (a faulty path is reported before connecting)
    try:
        client = Client(options.scheduler, timeout=10)
    except (OSError, ValueError):
        raise GowerError(f"No Dask scheduler answers at {options.scheduler}.") from None
    with client:
        if not client.nthreads():
            job.note("Waiting for a worker to join the scheduler.")
        try:
            {"matrix": _matrix, "neighbors": _neighbors, "cluster": _cluster}[options.command](
                job, client
            )
        except KilledWorker:
            raise GowerError("Workers keep dying. Use smaller partitions or more memory.") from None


def _matrix(job: RemoteJob, client: Any) -> None:
    with new_folder(job.options.output) as draft:
        distances = on_dask.matrix(
            job.pieces, None, job.options.dtype, metric=job.metric, **job.execution
        )
        distances.to_zarr(str(draft))
    job.note(f"Wrote {job.rows:,} x {job.rows:,} distances to {job.options.output}.")


def _neighbors(job: RemoteJob, client: Any) -> None:
    options = job.options
    by, queries = class_columns(job, options), options.query and _open(options.query)
    found: Any = on_dask.nearest(
        job.pieces, queries, options.k, by=by, metric=job.metric, **job.execution
    )
    names = [task(_names)(piece.frame, piece.start, options.id) for piece in job.pieces]
    blocks = (array.to_delayed(optimize_graph=False)[:, 0] for array in found)
    parts = []
    for piece, distances, indices in zip(queries or job.pieces, *blocks, strict=True):
        pairs = zip(names, job.pieces, strict=True) if options.id else ()
        looked_up = [task(_look_up)(own, each.start, indices) for own, each in pairs]
        own = task(_names)(piece.frame, piece.start, options.id)
        parts.append(task(_listed)(distances, indices, own, looked_up))
    _write(parts, options.output, client)


def _names(frame: Any, start: int, column: str | None) -> pl.Series:
    if column in frame.columns:
        return pl.Series(frame[column])
    return pl.Series(start + np.arange(len(frame)))


def _look_up(names: pl.Series, start: int, indices: Any) -> tuple[Any, pl.Series]:
    """Which of the neighbours found lie in one partition, and their names."""
    rows = indices[indices >= 0] - start
    places = np.flatnonzero((rows >= 0) & (rows < len(names)))
    return places, names.gather(rows[places])


def _listed(distances: Any, indices: Any, names: pl.Series, looked_up: list[Any]) -> Any:
    if not looked_up:
        return listed(distances, indices, names, indices[indices >= 0])
    places, found = zip(*looked_up, strict=True)
    return listed(
        distances, indices, names, pl.concat(found).gather(np.concatenate(places).argsort())
    )


def _cluster(job: RemoteJob, client: Any) -> None:
    options = job.options
    require_free(job, [options.column])
    found = saved_clusters(job, options) if options.model else find_clusters(job, options)
    if not options.model:
        note_profile(job, found)
    labels = on_dask.predict(found, job.pieces, **job.execution).to_delayed(optimize_graph=False)
    pairs = zip(job.pieces, labels, strict=True)
    _write(
        [task(_labelled)(p.frame, options.column, own) for p, own in pairs], options.output, client
    )
    if options.save:
        found.save(options.save)


def _labelled(frame: Any, column: str, labels: Any) -> Any:
    return pl.from_pandas(frame).with_columns(pl.Series(column, labels))


def _write(parts: list[Any], path: str | None, client: Any) -> None:
    """Parquet goes from the workers into a folder. Text passes through here, a part at a time."""
    if path is None or format_of(path) in TEXT_FORMATS:
        write_table((future.result() for future in client.compute(parts)), path)
        return
    with new_folder(path) as draft:
        digits = len(str(len(parts)))
        files = (draft / f"part.{at:0{digits}}.parquet" for at in range(len(parts)))
        dask.compute(*map(task(pl.DataFrame.write_parquet), parts, files))
