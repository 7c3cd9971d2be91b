"""Matching for studies and surveys. The peers in R need `Rscript` with MatchIt and optmatch."""

import subprocess
import tempfile
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import LogisticRegression

import gowerkit as gk

from . import tables
from .timing import THREADS, race, seconds, times

MATCHIT = """suppressMessages(library(MatchIt)); options(optmatch_max_problem_size = Inf)
given <- commandArgs(TRUE); x <- read.csv(given[1])
run <- function(x) matchit(treat ~ score, x, method = given[2], distance = x$score)
invisible(run(x[c(1:5, nrow(x) - 0:9), ]))
taken <- system.time(m <- run(x))[["elapsed"]]
cat(taken, sum(abs(x$score[x$treat == 1] - x$score[as.integer(m$match.matrix)])))"""


def scores(cases, controls):
    """Propensity scores of two groups whose logits are one standard deviation apart."""
    treat = np.repeat([1, 0], [cases, controls])
    logits = np.random.default_rng(0).normal(treat - 1.5)
    return pd.DataFrame({"treat": treat, "score": 1 / (1 + np.exp(-logits))})


def matchit(table, method):
    """Its seconds, without starting R, and its total distance."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, index=False)
        output = subprocess.check_output(["Rscript", "-e", MATCHIT, file.name, method])
    return map(float, output.split())


def one_score():
    """Matching on a propensity score. Each peer's time is over ours, and its total distance is
    given where that exceeds ours by 0.01%. The exact peers are left out where they take minutes."""
    for size in 1000, 8000, 100_000:
        table = scores(size, 3 * size)
        pair = table[:size][["score"]], table[size:][["score"]]
        ours, theirs = (each.to_numpy() for each in pair)
        (taken,) = race(lambda p=pair: gk.match(*p, threads=THREADS))
        least = abs(ours[:, 0] - theirs[gk.match(*pair).indices[:, 0], 0]).sum()
        peers = {"MatchIt, greedy": matchit(table, "nearest"), "optmatch": None, "SciPy": None}
        if size <= 1000:
            costs = abs(ours - theirs.T)
            (dense,) = race(lambda c=costs: linear_sum_assignment(c), rounds=2)
            peers["optmatch"] = matchit(table, "optimal")
            peers["SciPy"] = dense, costs[linear_sum_assignment(costs)].sum()
        row = {"Rows": f"{size:,} to {3 * size:,}", "gowerkit": seconds(taken)}
        yield row | {
            name: _beside(*peer, taken, least) if peer else "" for name, peer in peers.items()
        }


def _beside(their_time, total, our_time, least):
    excess = total / least - 1
    return times(their_time / our_time) + f", {excess:+.2%} distance" * int(abs(excess) > 1e-4)


def advice():
    """The worst standardised difference in public tables: before matching, after it, and after
    following the warning's first advice, if there is one."""
    for name, column, value, outcomes in (
        ("lalonde", "treat", 1, ["re78"]),
        ("CPS1988", "parttime", "yes", ["wage"]),
        ("credit_data", "Status", "bad", []),
        ("wa_churn", "churn", "Yes", []),
        ("attrition", "Attrition", "Yes", []),
        ("mlc_churn", "churn", "yes", []),
        ("stackoverflow", "Remote", "Remote", []),
        ("OJ", "Purchase", "MM", []),
        ("lending_club", "Class", "bad", []),
    ):
        table = tables.real(name).drop(columns=outcomes)
        pair = [
            table[(table[column] == value) == flag].drop(columns=column) for flag in (True, False)
        ]
        with warnings.catch_warnings(record=True, action="always") as caught:
            plain = gk.balance(*pair, gk.match(*pair))
        row = {"Table": name, "Before": _worst(plain["before"]), "Matched": _worst(plain["after"])}
        said = " ".join(str(each.message) for each in caught)
        if "reuse=None with weights='balanced'" in said:
            remedy, found = "reuse, balanced", gk.match(*pair, reuse=None, weights="balanced")
        elif "propensity score" in said:
            remedy, found = "a score", gk.match(*propensities(*pair))
        else:
            remedy, found = "none", gk.match(*pair)
        yield row | {"Advice": remedy, "As advised": _worst(gk.balance(*pair, found)["after"])}


def propensities(cases, controls):
    known = pd.get_dummies(pd.concat([cases, controls])).astype(float)
    known, is_case = (known - known.mean()) / known.std(), np.arange(len(known)) < len(cases)
    score = LogisticRegression().fit(known.fillna(0), is_case).decision_function(known.fillna(0))
    return {"score": score[is_case]}, {"score": score[~is_case]}


def _worst(differences):
    return f"{np.nanmax(np.abs(differences)):.2f}"


def fused_wages():
    """The mean wage that 5,000 rows of `CPS1988` get from donors among whom wages over 800 are
    five times too common, over ten samples."""
    people, random = tables.real("CPS1988"), np.random.default_rng(0)
    people = people.assign(weight=np.where(people.wage > 800, 1, 5))
    ways = {
        "No weights": {"reuse": None},
        "`row_weights`": {"row_weights": "weight"},
        'With `reuse="proportional"`': {"row_weights": "weight", "reuse": "proportional"},
    }
    for columns in ["ethnicity", "smsa", "region"], list(people.columns[1:-1]):
        means = {way: [] for way in ways}
        for _ in range(10):
            people = people.sample(frac=1, random_state=random)
            asked, pool = people[:5000][columns], people[5000:]
            donors = pool[random.random(len(pool)) < 1 / pool.weight]
            for way, options in ways.items():
                means[way].append(
                    donors.wage.to_numpy()[gk.match(asked, donors, **options).indices]
                )
        row = {"Columns": len(columns), "True": f"{people.wage.mean():.0f}"}
        yield row | {way: f"{np.mean(wages):.0f}" for way, wages in means.items()}


TABLES = [one_score, advice, fused_wages]
