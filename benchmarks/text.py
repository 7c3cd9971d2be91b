"""Searches on names and titles."""

from functools import cache, partial

import numpy as np
import pandas as pd
from faker import Faker
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

import gowerkit as gk

from . import tables
from .timing import THREADS, at_most, race, seconds, times

K = 5


def invented(rows, fields):
    """Three records of each thing on average, with a slip in a fifth of the cells."""
    random = np.random.default_rng(0)
    things = [fields() for _ in range(rows // 3)]

    def copied(text):
        at = random.integers(len(text))
        return text[:at] + text[at + 1 :] if random.random() < 0.2 else text

    records = (things[at] for at in random.integers(len(things), size=rows))
    return pd.DataFrame([{name: copied(text) for name, text in each.items()} for each in records])


@cache
def people(rows):
    Faker.seed(0)
    fake = Faker("en_GB", use_weighting=False)
    fields = "first_name", "last_name", "date", "city", "postcode"
    table = invented(rows, lambda: {field: fake.format(field) for field in fields})
    return tables.with_gaps(table, 0.05)


@cache
def long_titles(rows):
    Faker.seed(0)
    fake = Faker()
    pattern = "{{company}} {{catch_phrase}} - {{color_name}} {{license_plate}}"
    return invented(rows, lambda: {"title": fake.parse(pattern)})


def search(table):
    return gk.nearest(table, k=K, columns=dict.fromkeys(table, "text"), threads=THREADS)


def sparse_product(table):
    trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    rows = sparse.hstack([trigrams.fit_transform(table[name].fillna("")) for name in table], "csr")
    return sp_matmul_topn(rows, rows.T.tocsr(), top_n=K + 1, sort=True, n_threads=THREADS)


def beside_sparse_products():
    """Five neighbours for each of 25,000 rows of text, from a frame, with fitting and building
    included. The peer is sparse_dot_topn on scikit-learn's TF-IDF of trigrams, which gives the
    nearest by cosine and not by Jaccard's distance."""
    chosen = {
        "People, five columns": people(25_000),
        "Film titles": tables.sample(tables.real("movies")[["title"]], 25_000),
        "Long titles": long_titles(25_000),
    }
    for name, table in chosen.items():
        ours, theirs = race(partial(search, table), partial(sparse_product, table), budget=2)
        yield {
            "Table": name,
            "gowerkit": seconds(ours),
            "sparse_dot_topn": seconds(theirs),
            "Faster by": times(theirs / ours),
        }


def growth():
    """Five neighbours for every row of text. Time that grew with the square of the rows would
    give a ratio of 16."""
    for name, make in {"People, five columns": people, "Long titles": long_titles}.items():
        calls = [partial(search, make(rows)) for rows in (25_000, 100_000)]
        small, large = race(*calls, budget=2)
        yield {
            "Table": name,
            "25,000 rows": seconds(small),
            "100,000 rows": seconds(large),
            "Ratio": at_most(large / small, 6),
        }


TABLES = [beside_sparse_products, growth]
