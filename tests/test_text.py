"""Text against PostgreSQL's pg_trgm, and in every job against its own trigrams as tags."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from helpers import allow_undefined, assert_close, assert_same
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import gowerkit as gk
from gowerkit.columns import trigrams
from gowerkit.sklearn import GowerKNeighborsRegressor

TEXT = {"columns": {"name": "text"}}


def distance(one, other):
    return gk.condensed({"name": [one, other]}, **TEXT)[0]


def people(rows=240):
    """Each person twice, the second time with a letter lost."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice([*"abcdefghijklmnop"], 6)) for _ in range(60)]
    names = [" ".join(random.choice(words, 3)) for _ in range(rows // 2)]
    names += [name[:7] + name[8:] for name in names]
    return pd.DataFrame({"name": names, "age": random.normal(40, 9, rows)})


def test_against_postgresql():
    stored = json.loads((Path(__file__).parent / "postgres" / "similarities.json").read_bytes())
    expected = np.eye(len(stored["texts"]))
    for one, other, similarity in stored["similar"]:
        expected[one, other] = expected[other, one] = similarity
    assert_close(1 - gk.matrix({"name": stored["texts"]}, **TEXT), expected, 1e-7)  # float32


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("word", "two words", 7 / 11),
        ("José Núñez", "jose nunez", 0),
        ("", "?!", 0),
        ("", "a", 1),
        ("a\0b", "a b", 0),
        ("\ud800a", "a", 0),
        ("soft\xadware", "software", 0),
        ("\uff21\uff22\uff11", "ab1", 0),  # at full width
        ("Νίκος", "ΝΙΚΟΣ", 0),
        ("أحمد", "احمد", 0),
        ("कल", "काल", 5 / 6),  # a vowel sign is no accent
        (60614, 60615, 4 / 8),
    ],
)
def test_known_distances(one, other, expected):
    assert distance(one, other) == expected


@given(st.lists(st.text(), min_size=2, max_size=5))
def test_a_pairs_distance_does_not_depend_on_other_texts(texts):
    assert gk.condensed({"name": texts}, **TEXT)[0] == distance(*texts[:2])


def test_texts_split_among_tasks(monkeypatch):
    table = people()
    whole = gk.matrix(table, **TEXT)
    monkeypatch.setattr(trigrams, "_CHARACTERS_A_TASK", 100)
    assert_same(gk.matrix(table, **TEXT), whole)


def test_a_gap_does_not_change_how_whole_numbers_are_spelt():
    assert gk.matrix({"name": [60614.0, np.nan]}, {"name": ["60614"]}, **TEXT, undefined=1)[0] == 0


def clusters(method):
    k = None if method == "hdbscan" else 3
    return lambda table, **options: gk.cluster(table, k, method=method, **options).labels


def without_some_ages(table):
    return table.assign(age=table["age"].where(table.index % 9 > 0), size=np.sin(table.index))


JOBS = {
    "matrix": gk.matrix,
    "nearest": lambda t, **o: gk.nearest(t, **o).indices,
    "pcoa": lambda t, **o: gk.pcoa(t, **o).coordinates,
    "silhouette": lambda t, **o: gk.silhouette(t, np.arange(len(t)) % 3, **o),
    "single": lambda t, **o: gk.linkage(t, "single", **o),
    **{name: clusters(name) for name in ("kmedoids", "ward", "average", "complete", "hdbscan")},
    "outliers": lambda t, **o: gk.outliers(t, weights={"name": 2, "age": 1}, **o).scores,
    "impute": lambda t, **o: gk.impute(without_some_ages(t), learn=False, **o)["age"],
    "match": lambda t, **o: gk.match(t[:100], t[100:], **o).distances,
    "regressor": lambda t, **o: GowerKNeighborsRegressor(**o).fit(t[9:], t["age"][9:]).predict(t),
}


@allow_undefined
@pytest.mark.parametrize("job", JOBS)
def test_jobs_give_what_the_trigrams_as_tags_do(job):
    table = people()
    tagged = table.assign(name=[sorted(reference.trigrams(name)) for name in table["name"]])
    assert_close(JOBS[job](table, **TEXT), JOBS[job](tagged), 1e-9)


def test_match_pairs_the_misspelt_copies():
    names = people()[["name"]]
    assert gk.match(names[:120], names[120:], **TEXT).indices.ravel().tolist() == [*range(120)]


@allow_undefined
def test_clusters_learning_and_drift_see_a_shared_word(tmp_path):
    table = people()
    is_firm = np.arange(len(table)) % 3 == 0
    table["name"] += np.where(is_firm, " Holdings Limited", " Junior")
    found = gk.cluster(table[["name"]], 2, **TEXT)
    assert_same(found.labels == 1, is_firm)
    assert "name: holdings in 100%" in str(found.profile())
    weights = gk.fit(table.assign(firm=is_firm), target="firm", **TEXT).weights
    assert weights["name"] > 3 * weights["age"]
    assert gk.drift(table[is_firm], table[~is_firm], **TEXT).changed == ["name"]
    gk.report(table[["name"]], tmp_path / "report.html", k=2, **TEXT)
    assert "holdings" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_words_that_go_together_make_clusters_beside_noise():
    random = np.random.default_rng(0)
    topics, words = random.integers(4, size=600), np.arange(100, 120).reshape(4, 5).astype(str)
    names = [" ".join(random.choice(words[topic], 2, replace=False)) for topic in topics]
    table = pd.DataFrame({"name": names, "noise": random.normal(size=600)})
    assert adjusted_rand_score(topics, gk.cluster(table, 4, **TEXT).labels) > 0.9
    # But they do not outvote columns that go together.
    groups = random.integers(3, size=600)
    table[["x", "y", "z"]] = random.normal(3 * groups[:, None], size=(600, 3))
    assert adjusted_rand_score(groups, gk.cluster(table, 3, **TEXT).labels) > 0.9


@pytest.mark.parametrize("draw", [False, True])
def test_impute_fills_a_job_title_but_gives_nobody_anothers_name(draw):
    table = people()
    jobs = np.where(table["age"] > 40, "Senior nurse", "Junior nurse")
    table = table.assign(name=table["name"].where(table.index % 9 > 0), job=jobs)
    table.loc[(table.index % 4 == 0) & (abs(table["age"] - 40) > 9), "job"] = None
    with pytest.warns(gk.GowerNote, match="Kept the gaps in 'name',"):
        filled = gk.impute(table, draw=draw, columns={"name": "text", "job": "text"})
    assert filled["name"].equals(table["name"])
    assert table["job"].isna().sum() > 10 and (filled["job"] == jobs).all()


def test_leaks_finds_misspelt_copies():
    names = people(600)[["name"]]
    training, held_out, synthetic = names[:150], names[150:300], names[300:450]
    assert gk.leaks(synthetic, training, held_out, **TEXT).p_value < 0.01


def test_a_saved_metric(tmp_path):
    table = people()
    table.loc[::7, "name"] = None
    metric = gk.fit(table, missing="average", **TEXT)
    metric.save(tmp_path / "metric.json")
    loaded = gk.load(tmp_path / "metric.json")
    assert loaded == metric and table["name"][1] not in (tmp_path / "metric.json").read_text()
    assert_same(gk.matrix(table, metric=loaded), gk.matrix(table, metric=metric))


def test_a_note_names_the_kind_and_the_command_takes_it(command):
    table = people()
    with pytest.warns(gk.GowerNote, match="columns={'name': 'text'} brings it back"):
        gk.nearest(table)
    table.to_csv("people.csv", index=False)
    assert "--kind name=text" in command("neighbors people.csv")[1]
    command("neighbors people.csv -k 1 --kind name=text -o found.csv")
    assert_close(
        pd.read_csv("found.csv")["distance"], gk.nearest(table, k=1, **TEXT)[0][:, 0], 1e-6
    )
