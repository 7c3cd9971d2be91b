"""Searches on latitudes and longitudes."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

import gowerkit as gk

from . import tables
from .timing import THREADS, at_least, at_most, race, seconds

K = 5
COLUMNS = {"place": gk.Location("lat", "lon")}


def uniform(rows, seed=0):
    random = np.random.default_rng(seed)
    north = np.degrees(np.arcsin(random.uniform(-1, 1, rows)))
    return pd.DataFrame({"lat": north, "lon": random.uniform(-180, 180, rows)})


def clumped(rows):
    """In 200 towns of very unequal sizes, from one to a hundred kilometres across."""
    random = np.random.default_rng(1)
    towns, widths = random.zipf(1.3, rows) % 200, 10 ** random.uniform(-2, 0, (200, 1))
    places = uniform(200).to_numpy()[towns] + widths[towns] * random.normal(size=(rows, 2))
    return pd.DataFrame({"lat": places[:, 0].clip(-90, 90), "lon": places[:, 1]})


def ball_tree(table):
    search = NearestNeighbors(n_neighbors=K, metric="haversine", algorithm="ball_tree")
    return search.set_params(n_jobs=THREADS).fit(np.radians(table[["lat", "lon"]])).kneighbors()


def beside_ball_tree():
    """Five neighbours for every place, from a frame, with fitting and building included. The peer
    is scikit-learn's ball tree with the haversine metric."""
    chosen = {
        "ames": tables.real("ames").rename(columns={"Latitude": "lat", "Longitude": "lon"}),
        **{
            f"{make.__name__}, {n:,}": make(n)
            for make in (uniform, clumped)
            for n in (5000, 50_000)
        },
    }
    for name, table in chosen.items():
        table = table[["lat", "lon"]]
        search = partial(gk.nearest, table, k=K, columns=COLUMNS, threads=THREADS)
        ours, theirs = race(search, partial(ball_tree, table), budget=2)
        yield {
            "Places": name,
            "gowerkit": seconds(ours),
            "Ball tree": seconds(theirs),
            "Faster by": at_least(theirs / ours, 3),
        }


def beside_other_columns():
    """Five neighbours for every row of a table with a place, two numbers and two labels. A scan of
    all pairs would take a hundred times as long for ten times the rows."""
    for make in uniform, clumped:
        calls = (
            partial(gk.nearest, table, k=K, columns=COLUMNS, threads=THREADS)
            for table in (make(rows).join(tables.random(rows, 2, 2)) for rows in (30_000, 300_000))
        )
        small, large = race(*calls, budget=2)
        yield {
            "Places": make.__name__,
            "30,000 rows": seconds(small),
            "300,000 rows": seconds(large),
            "Ratio": at_most(large / small, 20),
        }


TABLES = [beside_ball_tree, beside_other_columns]
