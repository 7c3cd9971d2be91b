"""Multiple imputation beside predictive mean matching in R's mice, which `Rscript` must have."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, race, seconds

ROWS, DRAWS, REPEATS = 500, 5, 200
MICE = """
suppressMessages(library(mice))
paths <- commandArgs(TRUE)
all <- read.csv(paths[1], stringsAsFactors = TRUE, na.strings = "")
set.seed(1)
drawn <- function(one) complete(mice(one[-1], 5, "pmm", printFlag = FALSE), "long")
time <- system.time(out <- lapply(split(all, all$table), drawn))
write.csv(do.call(rbind, out), paths[2], row.names = FALSE)
cat(time[["elapsed"]])
"""


def mice(gappy):
    """Five draws of each table, and the seconds that R took for them."""
    with tempfile.TemporaryDirectory() as folder:
        given, drawn = Path(folder, "given.csv"), Path(folder, "drawn.csv")
        pd.concat(gappy, keys=range(len(gappy)), names=["table"]).droplevel(1).to_csv(given)
        done = subprocess.run(
            ["Rscript", "-e", MICE, given, drawn], capture_output=True, check=True
        )
        long = pd.read_csv(drawn)
    rows = len(gappy[0])
    draws = [long[at : at + rows] for at in range(0, len(long), rows)]
    return [draws[at : at + DRAWS] for at in range(0, len(draws), DRAWS)], float(done.stdout)


def ours(table):
    return [gk.impute(table, draw=True, seed=seed, threads=THREADS) for seed in range(DRAWS)]


def population(relation, rows, random):
    """z is always known. Everything else depends on it, or on x."""
    z, noise, *errors = random.normal(size=(4, rows))
    x = 0.5 * z + 0.87 * errors[0]
    kind = np.argmax(np.outer(z, [0, 0.8, -0.5]) + random.gumbel(size=(rows, 3)), axis=1)
    bend = {"linear": 0, "curved": 0.5 * x**2, "interaction": 0.5 * x * z, "skewed": 0}[relation]
    y = 0.2 * x + 0.6 * z + 0.4 * (kind == 1) + bend + errors[1]
    ill = random.random(rows) < special.expit(-0.5 + 0.7 * x + 0.4 * z)
    return pd.DataFrame(
        {
            "z": z,
            "noise": noise,
            "x": x,
            "y": np.exp(y / 1.5) if relation == "skewed" else y,
            "kind": np.array(list("abc"))[kind],
            "ill": np.where(ill, "yes", "no"),
        }
    )


def with_gaps(table, names, share, random):
    """Missing at random: the higher z, the likelier a gap."""
    offsets = np.linspace(-5, 5, 201)
    chances = special.expit(offsets[:, None] + table["z"].to_numpy())
    chance = chances[np.abs(chances.mean(axis=1) - share).argmin()]
    return table.assign(**{n: table[n].mask(random.random(len(table)) < chance) for n in names})


def analysis(table, relation):
    """Estimates and their variances, by name."""
    x, y, z = (table[name].to_numpy() for name in "xyz")
    ill, is_b = (table["ill"] == "yes").to_numpy() * 1.0, (table["kind"] == "b").to_numpy() * 1.0
    found = {name: (v.mean(), v.var(ddof=1) / len(v)) for name, v in (("mean", y), ("share", is_b))}
    bend = {"curved": [x**2], "interaction": [x * z]}.get(relation, [])
    inputs = np.column_stack([np.ones(len(x)), x, z, is_b, *bend])
    y = 1.5 * np.log(y) if relation == "skewed" else y
    inverse = np.linalg.inv(inputs.T @ inputs)
    slopes = inverse @ (inputs.T @ y)
    variances = np.diag(inverse) * np.sum((y - inputs @ slopes) ** 2) / (len(y) - len(slopes))
    found["slope"] = slopes[1], variances[1]
    if bend:
        found["bend"] = slopes[-1], variances[-1]
    inputs, odds = inputs[:, :3], np.zeros(3)
    for _ in range(6):
        chances = special.expit(inputs @ odds)
        inverse = np.linalg.inv(inputs.T * chances * (1 - chances) @ inputs)
        odds += inverse @ (inputs.T @ (ill - chances))
    return found | {"odds ratio": (odds[1], inverse[1, 1])}


def pooled(draws, relation):
    """By Rubin's rules: each estimate, and half the width of its 95% interval."""
    results = [analysis(table, relation) for table in draws]
    estimates, variances = np.array([list(each.values()) for each in results]).transpose(2, 0, 1)
    within, between = variances.mean(axis=0), (1 + 1 / DRAWS) * estimates.var(axis=0, ddof=1)
    freedom = (DRAWS - 1) * (1 + within / between.clip(1e-12)) ** 2
    return estimates.mean(axis=0), stats.t.ppf(0.975, freedom) * np.sqrt(within + between)


SEVERAL = "x", "y", "kind", "ill"
SETTINGS = [
    ("linear", ("x",), 0.3),
    ("linear", ("y",), 0.5),
    ("linear", SEVERAL, 0.1),
    ("linear", SEVERAL, 0.3),
    ("linear", SEVERAL, 0.5),
    ("curved", ("y",), 0.3),
    ("curved", SEVERAL, 0.3),
    ("interaction", SEVERAL, 0.3),
    ("skewed", SEVERAL, 0.3),
]


def simulated(relation, names, share):
    random = np.random.default_rng(0)
    truths = analysis(population(relation, 2_000_000, random), relation)
    whole = (population(relation, ROWS, random) for _ in range(REPEATS))
    return truths, [with_gaps(table, names, share, random) for table in whole]


def judged(draws, relation, truths):
    """For each estimate: the share of intervals that cover the truth, the bias and its error."""
    estimates, widths = np.array([pooled(each, relation) for each in draws]).transpose(1, 0, 2)
    misses = estimates - [truth for truth, _ in truths.values()]
    error = misses.std(axis=0) / np.sqrt(len(misses))
    return (np.abs(misses) <= widths).mean(axis=0), misses.mean(axis=0), error


def coverage():
    """200 simulated tables of 500 rows for each line, with five draws pooled by Rubin's rules. Each
    entry is the share of 95% intervals that cover the truth and the bias, first ours and then
    mice's. A share is good to about 2 points. A bias counts as worse if it exceeds mice's by two
    standard errors. "Bend" is the coefficient of the square or the product."""
    for relation, names, share in SETTINGS:
        truths, gappy = simulated(relation, names, share)
        with ThreadPoolExecutor(1) as pool:  # R works meanwhile, as nothing is timed here
            in_r = pool.submit(mice, gappy)
            own = judged(map(ours, gappy), relation, truths)
        theirs = judged(in_r.result()[0], relation, truths)
        row = {"Relation, gaps": f"{relation}, {share:.0%} of {', '.join(names)}"}
        row |= dict.fromkeys(["Mean", "Share", "Slope", "Bend", "Odds ratio"], "")
        for name, cover, bias, error, peer, peer_bias, _ in zip(truths, *own, *theirs, strict=True):
            misses = " (misses)" * bool(
                cover < min(0.9, peer) or abs(bias) > abs(peer_bias) + 2 * error
            )
            row[name.capitalize()] = f"{cover:.0%} {bias:+.3f}; {peer:.0%} {peer_bias:+.3f}{misses}"
        yield row


def drawing_time():
    """Five draws of 5,000 rows with 20% of the cells masked, against mice's default five rounds."""
    real = ["diamonds", "CPS1988", "GSSvocab", "credit_data", "mlc_churn"]
    whole = {name: tables.sample(tables.real(name).dropna(), 5000) for name in real}
    for name, table in (whole | {"six random numbers": tables.random(5000, 6)}).items():
        gappy = tables.with_gaps(table, 0.2)
        (own,), theirs = race(lambda gappy=gappy: ours(gappy), rounds=3), mice([gappy])[1]
        yield {
            "Table": name,
            "gowerkit": seconds(own),
            "mice": seconds(theirs),
            "Faster by": at_least(theirs / own, 10),
        }


TABLES = [coverage, drawing_time]
