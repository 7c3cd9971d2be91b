"""The examples in the pages and docstrings give the outputs that they show."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import pytest
from helpers import assert_close, assert_same
from matplotlib import pyplot
from pages import WIDTH, run_page
from sklearn.base import clone
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score

import gowerkit as gk
from gowerkit import dask, plot, sklearn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A folder to work in that holds the example files, in a terminal of a fixed size."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", str(WIDTH))
    monkeypatch.setenv("LINES", "100")


@pytest.fixture
def check_page(scratch, request):
    def check(page):
        rewrite = request.config.getoption("rewrite")
        text, names = run_page(page, draw=rewrite)
        if rewrite:
            page.write_text(text, encoding="utf-8")
        assert page.read_text(encoding="utf-8") == text, "Renew the outputs with --rewrite."
        for target in re.findall(r"\]\((?!https://)([^)#]+)", text):
            assert (page.parent / target).exists()
        return names

    return check


@pytest.mark.parametrize("page", [p for p in PAGES if p.stem != "recipes"], ids=lambda p: p.name)
def test_pages_show_real_outputs_and_their_links_lead_somewhere(page, check_page):
    check_page(page)


def test_stale_outputs_are_renewed(tmp_path):
    page = tmp_path / "page.md"
    left_alone = "\n<!-- not run -->\n```python\n1 / 0\n```\n"
    template = "```python\nprint(1 + 1)\n```\n{}" + left_alone
    for stale in "", "\n```text\n3\n```\n":
        page.write_text(template.format(stale))
        assert run_page(page)[0] == template.format("\n```text\n2\n```\n")


def test_the_page_of_recipes(check_page):
    made = check_page(ROOT / "docs" / "recipes.md")
    matrix = gk.matrix(made["table"])
    assert (len(set(made["groups"])), len(made["tree"]["leaves"])) == (3, 30)
    assert_same(made["dbscan"].labels_, clone(made["dbscan"]).fit(matrix).labels_)
    assert (
        adjusted_rand_score(made["hdbscan"].labels_, clone(made["hdbscan"]).fit(matrix).labels_)
        == 1
    )
    expected = clone(made["outliers"]).fit(matrix).negative_outlier_factor_
    assert_close(made["outliers"].negative_outlier_factor_, expected, 1e-9)
    assert trustworthiness(matrix, made["points"], metric="precomputed") > 0.95


def public_callables():
    """Every public function and class, and the methods of the library's own result classes."""
    for module in gk, dask, plot, sklearn:
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)
    yield "GowerKNeighborsRegressor.explain", sklearn.GowerKNeighborsRegressor.explain
    for owner in gk.Gower, gk.Index, gk.Clustering, gk.Embedding, gk.Outliers:
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_"):
                yield f"{owner.__name__}.{name}", method


@pytest.mark.parametrize("name", PUBLIC := dict(public_callables()))
def test_docstrings_name_every_parameter_and_their_examples_run(name, scratch):
    public, text = PUBLIC[name], inspect.getdoc(PUBLIC[name])
    if inspect.isfunction(public) or "Parameters\n" in text:
        fitted = {"self", "basis", "labels" * (public is gk.Binary), "counts", "by_value"}
        listed = set(re.findall(r"\w+", text.partition("Parameters\n")[2]))
        assert set(inspect.signature(public).parameters) - fitted <= listed
    if inspect.isfunction(public) and not name.endswith("save"):
        assert re.search(r"^(Returns|Yields)$", text, re.MULTILINE)
    example = doctest.DocTestParser().get_doctest(text, {"gk": gk}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    pyplot.close("all")
    assert (failed, attempted > 0) == (0, True)
