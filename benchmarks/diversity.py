"""Functional diversity beside dbFD of R's package FD, which `Rscript` must have."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gowerkit as gk

from .timing import THREADS, at_least, race, seconds

DBFD = """
suppressMessages(library(FD)); data(aravo, package = "ade4"); set.seed(0)
given <- list(tussock = tussock, aravo = unname(aravo[c("traits", "spe")]))[["{name}"]]
a <- as.matrix(given[[2]])
rows <- sample(nrow(a), {count}, TRUE)
a <- t(apply(a[rows, ], 1, sample)); dimnames(a) <- list(NULL, rownames(given[[1]]))
write.csv(given[[1]], "traits.csv"); write.csv(a, "counts.csv")
cat(system.time(found <- dbFD(
    given[[1]], a, corr = "cailliez", m = {dims}, calc.CWM = FALSE, messages = FALSE
))[["elapsed"]])
write.csv(data.frame(found[c("RaoQ", "FDis", "FRic", "FEve", "FDiv")]), "found.csv")
"""


def dbfd(name, count, dims):
    """R's seconds, its two tables and its results."""
    with tempfile.TemporaryDirectory() as folder:
        script = DBFD.format(name=name, count=count, dims=dims or '"max"')
        taken = subprocess.check_output(["Rscript", "-e", script], cwd=folder)
        read = partial(pd.read_csv, index_col=0, keep_default_na=False, na_values="NA")
        frames = [read(Path(folder, f"{part}.csv")) for part in ("traits", "counts", "found")]
    return float(taken), *frames


def communities():
    """All five indices for the communities of a published table, with their species shuffled.
    dbFD's time leaves out starting R. With many axes, both spend their time in Qhull."""
    for name, count, dims in ("aravo", 1000, None), ("tussock", 1000, 4), ("tussock", 60, None):
        theirs, traits, counts, expected = dbfd(name, count, dims)
        if name == "tussock":
            traits["lifespan"] = pd.Categorical(traits["lifespan"], ordered=True)
        call = partial(gk.diversity, traits, counts, dims=dims, threads=THREADS)
        found, (ours,) = call(), race(call)
        errors = found.to_pandas().iloc[:, 2:].to_numpy() / expected.to_numpy() - 1
        yield {
            "Table": name,
            "Communities": f"{count:,}",
            "Axes": found.dims,
            "gowerkit": seconds(ours),
            "dbFD": seconds(theirs),
            "Faster by": at_least(theirs / ours, 20),
            "Largest relative difference": f"{np.abs(errors).max():.0e}",
        }


TABLES = [communities]
