"""The plots and the report."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import assert_close
from matplotlib.figure import Figure

import gowerkit as gk
from gowerkit import plot


@pytest.fixture
def ax():
    return Figure().subplots()


def test_bars_show_the_parts_largest_first(penguins, ax):
    metric = gk.fit(penguins)
    explained = metric.explain(penguins.iloc[0], penguins.iloc[200])
    assert plot.explanation(explained, ax) is ax
    assert_close([bar.get_width() for bar in ax.patches], sorted(explained["contribution"])[::-1])


def test_many_columns_are_gathered_in_one_bar(ax):
    plot.shares(gk.fit(np.random.default_rng(0).random((9, 50))), ax)
    assert ax.get_yticklabels()[-1].get_text() == "31 others"
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(1)


def test_the_matrix_is_ordered_by_cluster(ax):
    plot.matrix({"x": [0, 10, 1]}, ["a", "b", "a"], ax)
    assert_close(ax.images[0].get_array()[0], [0, 0.1, 1])


def test_the_map_and_the_scores(penguins, ax):
    space, found = gk.pcoa(penguins), gk.kmedoids(penguins, [2, 3, 4])
    plot.scores(found, plot.embedding(space, penguins["species"], ax))
    assert_close(np.sort(ax.collections[0].get_offsets(), 0), np.sort(space.coordinates, 0))
    assert {text.get_text() for text in ax.texts} == set(penguins["species"])
    assert list(ax.lines[0].get_ydata()) == list(found.scores.values())


def test_silhouettes_fall_within_each_cluster(ax):
    plot.silhouettes([0.1, -0.2, 0.7], [5, 6, 5], ax)
    assert [list(patch.get_data().values) for patch in ax.patches] == [[0.7, 0.1], [-0.2]]


def test_the_report_is_whole_and_keeps_users_text_as_text(command, penguins):
    attack = "<img src=x onerror=alert(1)>$\\oops$"
    table = penguins.rename(columns={"island": attack}).replace("Gentoo", "</td><script>企鵝")
    table.assign(name=[f"<b>{at}" for at in table.index]).to_csv("a<i>.csv", index=False)
    command("report a<i>.csv --id name -k 2-4 -o report.html")
    page = BeautifulSoup(Path("report.html").read_text(), "html.parser")
    assert not page.find_all(["script", "b", "i", "link", "a"])
    assert not re.search(r"url\(|@import", page.style.text)
    assert len(page.find_all("img")) == 5
    for image in page.find_all("img"):
        svg = base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"))
        assert not any("script" in node.tag for node in ElementTree.fromstring(svg).iter())
    assert attack in page.text
    assert "</td><script>企鵝" in page.text
    medoid = gk.cluster(penguins, range(2, 5)).medoids[0]
    assert page.find("td", string="row").find_next("td").text == f"<b>{medoid}"


@pytest.mark.parametrize("values", [[1, 2], [3] * 9, ["a", "b", "a"]])
def test_a_report_on_almost_nothing(command, values):
    pd.DataFrame({"x": values}).to_csv("a.csv", index=False)
    assert f"{len(values)} rows, compared on 1 column" in command("report a.csv")[0]


def test_the_balance_shows_the_largest_differences_first(ax):
    cases, controls = {"x": [0, 2], "y": [0, 2]}, {"x": [0, 2, 1], "y": [0, 2, 10]}
    plot.balance(gk.balance(cases, controls, [[0], [1]]), ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["y", "x"]
    assert_close([line.get_xdata() for line in ax.lines[:2]], [[3 / np.sqrt(2), 0], [0, 0]])
    with pytest.raises(gk.GowerError, match="Nothing was matched"):
        plot.balance(gk.balance(cases, controls))
