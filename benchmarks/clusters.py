"""The default clustering beside its peers, and how often `assess` is right."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import gowerkit as gk

from . import labelled, mixtures, scores, tables
from .kamila import kamila
from .timing import THREADS, at_least, at_most, race, seconds


def parts(table):
    """Standardised numbers, and labels as codes. For the peers, gaps get the mean or a label."""
    table = table.loc[:, table.nunique() > 1]
    numbers = table.select_dtypes("number").astype(float)
    numbers = numbers.loc[:, numbers.nunique() > 2]
    codes = [
        table[name].factorize(use_na_sentinel=False)[0] for name in table if name not in numbers
    ]
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    return scaled, np.array(codes, int).reshape(-1, len(table)).T


def flags(codes):
    return np.hstack([codes[:, :0], *(own[:, None] == np.unique(own) for own in codes.T)]) * 1.0


def one_hot_kmeans(table, k):
    numbers, codes = parts(table)
    return KMeans(k, n_init=10, random_state=0).fit_predict(np.hstack([numbers, flags(codes)]))


def famd_kmeans(table, k):
    """Factor analysis of mixed data (Pagès, 2004), then k-means on its first k axes."""
    numbers, dummies = parts(table)[0], flags(parts(table)[1])
    points = np.hstack([numbers, (dummies - dummies.mean(axis=0)) / np.sqrt(dummies.mean(axis=0))])
    axes = np.linalg.svd(points, full_matrices=False)[2][: max(2, k)]
    return KMeans(k, n_init=10, random_state=0).fit_predict(points @ axes.T)


def stepmix(table, k):
    from stepmix.stepmix import StepMix

    (numbers, codes), model = parts(table), {}
    for name, own in ("gaussian_diag", numbers), ("categorical", codes):
        if own.size:
            model[name] = {"model": name, "n_columns": own.shape[1]}
    data = pd.DataFrame(np.hstack([numbers, codes]))
    fitted = StepMix(k, measurement=model, n_init=10, random_state=0, verbose=0, progress_bar=0)
    return fitted.fit(data).predict(data)


def k_prototypes(table, k):
    from kmodes.kmodes import KModes
    from kmodes.kprototypes import KPrototypes

    numbers, codes = parts(table)
    if not codes.size:
        return one_hot_kmeans(table, k)
    if not numbers.size:
        return KModes(k, n_init=1).fit_predict(codes)
    columns = list(range(numbers.shape[1], numbers.shape[1] + codes.shape[1]))
    model = KPrototypes(k, n_init=2, max_iter=20, random_state=0)
    return model.fit_predict(np.hstack([numbers, codes]), categorical=columns)


METHODS = {
    "gowerkit": lambda table, k: gk.cluster(table, k, threads=THREADS).labels,
    "choosing k": lambda table, k: gk.cluster(table, threads=THREADS).labels,
    "k-medoids": lambda table, k: gk.kmedoids(table, k, threads=THREADS).labels,
    "StepMix": stepmix,
    "KAMILA": lambda table, k: kamila(*parts(table), k),
    "k-prototypes": k_prototypes,
    "FAMD": famd_kmeans,
    "One-hot k-means": one_hot_kmeans,
}


def agreement(table, truth):
    k = int(truth.max()) + 1
    return [adjusted_rand_score(truth, method(table, k)) for method in METHODS.values()]


def known_groups():
    """The adjusted Rand index against a known class in real tables, of 1,000 rows at most. It is 1
    for the same groups, and 0 by chance. The first three methods are gowerkit's, and all but the
    second are given k. KAMILA and FAMD are our own implementations."""
    for heading, listed in (scores.UNTUNED, labelled.UNTUNED), (scores.TUNED, labelled.TUNED):
        cases = ((own[1], agreement(*labelled.labelled(*own))) for own in listed)
        yield from scores.compared(heading, cases, METHODS, [".2f"])


def simulated_groups():
    """The same index on simulated groups. Each line is the mean of four tables of 800 rows. The
    method was tuned on tables of these kinds, with other seeds."""

    def mean(kind):
        return np.mean([agreement(*mixtures.mixture(kind, 1000 + at)) for at in range(4)], axis=0)

    cases = ((kind, mean(kind)) for kind in mixtures.KINDS)
    yield from scores.compared("Kinds tuned on", cases, METHODS, [".2f"])


def verdicts(repeats=20):
    """How often `assess` finds groups, after `cluster` has chosen k itself. Each entry is of 20
    simulated tables. Without groups it should do so at most 5% of the time, and with groups 3.5
    standard deviations apart at least 90%."""
    makers = {kind: partial(mixtures.continuum, kind) for kind in mixtures.CONTINUA}
    makers["unrelated columns"] = mixtures.unrelated
    makers |= {f"groups: {own}": partial(mixtures.separated, own, 3.5) for own in mixtures.SHAPES}
    for title, make in makers.items():
        row = {"Tables": title}
        for rows in 300, 1000:
            made = (make(1000 + seed, rows) for seed in range(repeats))
            found = [gk.assess(each, gk.cluster(each), resamples=1).finding for each in made]
            share = np.mean(np.equal(found, "groups"))
            is_missed = share < 0.9 if title.startswith("groups") else share > 0.05
            row[f"{rows:,} rows"] = f"{share:.0%}" + " (misses)" * bool(is_missed)
        yield row


def clustering_time():
    """Four clusters of 10,000 rows, against StepMix with ten starts; then of a million, against
    our k-medoids."""
    for name in "diamonds", "CPS1988", "hotel_rates":
        table = tables.sample(tables.real(name).select_dtypes(exclude="datetime"), 10_000)
        table = table.drop(columns=["arrival_date", "agent", "company"], errors="ignore")
        (ours,) = race(partial(METHODS["gowerkit"], table, 4))
        (theirs,) = race(partial(stepmix, table, 4), rounds=1)
        large = tables.grown(table, 1_000_000)
        latent, medoids = race(
            *(partial(METHODS[m], large, 4) for m in ("gowerkit", "k-medoids")), rounds=3
        )
        yield {
            "Table": name,
            "10,000 rows": seconds(ours),
            "StepMix": seconds(theirs),
            "Faster by": at_least(theirs / ours, 10),
            "A million": seconds(latent),
            "Over k-medoids": at_most(latent / medoids, 3),
        }


TABLES = [known_groups, simulated_groups, verdicts, clustering_time]
