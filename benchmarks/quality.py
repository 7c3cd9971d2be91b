"""How good the default answers are."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import gowerkit as gk

from . import tables


def damaged(table, seed):
    """A copy in which 5% of the rows have lost three quarters of their cells, and those rows."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(table)) < 0.05 * len(table)
    cells = random.random(table.shape).argsort(axis=1) < round(0.75 * table.shape[1])
    return table.mask(rows[:, None] & cells), rows


def sparse_rows():
    """5% of the rows lose three quarters of their cells, in five seeded draws. For each rule: the
    share of the sound rows whose nearest is a damaged one, the damaged rows among the 20 medoids
    at k = 4, and the adjusted Rand index of the sound rows' clusters against the undamaged
    table's."""
    for name in "credit_data", "TV16", "wa_churn", "penguins":
        table = tables.real(name)
        original, draws = gk.kmedoids(table, 4).labels, [damaged(table, seed) for seed in range(5)]
        for missing in "auto", "skip":
            options, captured, medoids, agreement = {"missing": missing, "undefined": 1}, [], 0, []
            for copy, rows in draws:
                found = gk.kmedoids(copy, 4, **options)
                captured.append(rows[gk.nearest(copy, k=1, **options).indices[~rows]].mean())
                medoids += rows[found.medoids].sum()
                agreement.append(adjusted_rand_score(original[~rows], found.labels[~rows]))
            is_default = missing == "auto"
            yield {
                "Table": name * is_default,
                "Rule": "default" if is_default else '`"skip"`',
                "Captured": f"{np.mean(captured):.1%}"
                + " (misses 3%)" * bool(is_default and max(captured) >= 0.03),
                "Medoids": f"{medoids}" + " (misses 0)" * bool(is_default and medoids),
                "Agreement": f"{min(agreement):.2f} to {max(agreement):.2f}",
            }


TABLES = [sparse_rows]
