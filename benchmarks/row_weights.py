"""Row weights: surveys whose population is known, and what weights cost in time."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import gowerkit as gk
from gowerkit.sklearn import GowerKNeighborsRegressor

from . import tables
from .timing import THREADS, race, seconds, times

ROWS, REPEATS = 1000, 20
SHARES, SAMPLED = np.array([0.53, 0.41, 0.06]), np.array([0.33, 0.26, 0.41])
WAGES = np.array([600, 534, 1100])


def people(shares, random):
    """Three groups. Their ages and hours tell them apart, and their region barely does."""
    group = random.choice(3, ROWS, p=shares)
    table = {
        "age": random.normal(np.array([30, 60, 45])[group], 5),
        "hours": random.normal(np.array([40, 20, 55])[group], 5),
        "wage": random.normal(WAGES[group], 80),
        "region": np.where(random.random(ROWS) < 0.4 + 0.1 * group, "north", "south"),
        "height": random.normal(170, 9, ROWS),
    }
    return pd.DataFrame(table), group


def smallest_share(method, table, group, weights, _):
    own = {"min_cluster_size": 15} if method == "hdbscan" else {"k": 3}
    table = table[["age", "hours", "wage"]]
    found = gk.cluster(table, method=method, row_weights=weights, threads=THREADS, **own)
    labels = found.labels[(group == 2) & (found.labels >= 0)]
    return 100 * found.sizes[np.bincount(labels).argmax()] / found.sizes.sum() if len(labels) else 0


def fused_wage(how, table, _, weights, others):
    both = pd.concat([table[["region", "height", "wage"]], others[["region", "height"]]])
    weights = None if weights is None else np.append(weights, np.zeros(ROWS))
    filled = gk.impute(both, inapplicable="fill", row_weights=weights, threads=THREADS, **how)
    return filled["wage"][ROWS:].mean()


def predicted_wage(options, table, _, weights, others):
    regressor = GowerKNeighborsRegressor(n_jobs=THREADS, **options)
    known = ["region", "height"]
    return regressor.fit(table[known], table["wage"], weights).predict(others[known]).mean()


def oversampled():
    """20 surveys of 1,000 people, in which a group that is 6% of the population is 41% of the rows.
    Each entry is the mean and standard deviation over the surveys. Wages go to other people of the
    population, by two columns that say little about them."""
    jobs = {
        f"The group's cluster in %, by {method}": (6, partial(smallest_share, method))
        for method in ("latent", "kmedoids", "ward", "average", "complete", "hdbscan")
    }
    for name, job in {
        "`impute`": partial(fused_wage, {}),
        "`impute(draw=True)`": partial(fused_wage, {"draw": True}),
        "`impute(learn=False)`": partial(fused_wage, {"learn": False}),
        "the regressor": partial(predicted_wage, {}),
        "the supervised regressor": partial(predicted_wage, {"column_weights": "supervised"}),
    }.items():
        jobs[f"Mean wage, by {name}"] = SHARES @ WAGES, job
    for name, (truth, job) in jobs.items():
        found = []
        for seed in range(REPEATS):
            random = np.random.default_rng(seed)
            (table, group), others = people(SAMPLED, random), people(SHARES, random)[0]
            weights = 5000 * (SHARES / SAMPLED)[group]
            found.append([job(table, group, each, others) for each in (None, weights)])
        plain, weighted = (f"{own.mean():.1f} ± {own.std():.1f}" for own in np.transpose(found))
        yield {"Estimate": name, "True": f"{truth:.0f}", "Unweighted": plain, "Weighted": weighted}


def designs(score, random):
    """Which of a population's rows are drawn, and their weights."""
    anyone = np.arange(ROWS)
    yield "None", anyone, None
    yield "Whole, 1 to 3", anyone, random.integers(1, 4, ROWS)
    yield "Log-normal, near 5,000", anyone, random.lognormal(8.5, 1, ROWS)
    chances = 0.1 + 0.9 * special.expit(6 * (np.abs(score / score.std()) - 1.3))
    drawn = np.flatnonzero(random.random(len(score)) < chances)[:ROWS]
    yield "Both ends oversampled tenfold", drawn, 5000 / chances[drawn]


def certainty():
    """20 tables of 1,000 rows and six numbers for each entry: one continuum, or three groups that
    lie 4 standard deviations apart. The entries count the verdicts "groups", and the tables in
    which the default method chose 3 clusters; then give HDBSCAN's mean number of clusters."""
    counts = {}
    for seed in range(REPEATS):
        random = np.random.default_rng(seed)
        noise = random.normal(size=(10 * ROWS, 6))
        continuum = random.normal(size=(10 * ROWS, 1)) + 0.7 * noise
        groups = np.tile(2 * np.eye(3), 2)[random.integers(3, size=10 * ROWS)] + noise
        for kind, table in enumerate([continuum, groups]):
            for name, rows, weights in designs(table[:, 0] - table[:, 0].mean(), random):
                job = {"row_weights": weights, "threads": THREADS}
                found = gk.cluster(table[rows], **job)
                finding = gk.assess(table[rows], found, resamples=1, **job).finding
                dense = gk.hdbscan(table[rows], 15, **job)
                counts.setdefault(name, np.zeros((2, 3)))[kind] += [
                    finding == "groups",
                    found.k == 3,
                    dense.k / REPEATS,
                ]
    for name, (false, true) in counts.items():
        yield {
            "Weights": name,
            "Continuum called groups": f"{false[0]:.0f}",
            "Groups called groups": f"{true[0]:.0f}",
            "Three chosen": f"{true[1]:.0f}",
            "HDBSCAN, continuum": f"{false[2]:.1f}",
            "HDBSCAN, groups": f"{true[2]:.1f}",
        }


def weighted_time():
    """100,000 rows like `diamonds`, without weights and with a survey's."""
    table = tables.grown(tables.real("diamonds"), 100_000)
    weights = np.random.default_rng(0).lognormal(8, 1, len(table))
    for name, job in {
        "`cluster`": partial(gk.cluster, table),
        "`kmedoids`, k = 5": partial(gk.kmedoids, table, 5),
        "`hdbscan`": partial(gk.hdbscan, table),
        "`silhouette`": partial(gk.silhouette, table, "cut"),
        "`impute`, 1% gaps": partial(gk.impute, tables.with_gaps(table, 0.01)),
    }.items():
        calls = (partial(job, row_weights=each, threads=THREADS) for each in (None, weights))
        plain, weighted = race(*calls, rounds=3)
        yield {
            "Job": name,
            "Unweighted": seconds(plain),
            "Weighted": seconds(weighted),
            "Ratio": times(weighted / plain),
        }


TABLES = [oversampled, certainty, weighted_time]
