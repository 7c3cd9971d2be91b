import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import allow_undefined, assert_close

import gowerkit as gk

R = json.loads((Path(__file__).parent / "r" / "fd.json").read_text())
LIFE = ["annual", "biennial", "perennial"]
NUMBERS = ["height", "area", "seed"]

pytestmark = pytest.mark.filterwarnings("ignore:The square roots of the distances")


def traits(name="mixed"):
    table = pd.DataFrame(R["traits"][name], index=R["names"])
    return table.astype({"life": pd.CategoricalDtype(LIFE, ordered=True)})


def counts(name="rich"):
    return pd.DataFrame(R["abundances"][name], index=list("abcdefgh"), columns=R["names"])


def long_counts():
    table = counts().rename_axis("plot").reset_index()
    return table.melt("plot", var_name="taxon", value_name="cover")


def assert_as_in_r(found, expected):
    for field, values in expected.items():
        if field != "explained":
            np.testing.assert_allclose(found[field], np.array(values, float), 1e-9, 0, True, field)
    if found.dims:
        assert_close(found.explained, expected["explained"], 1e-9)


def assert_equal(found, expected):
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas(), rtol=1e-9, atol=0)


@allow_undefined
@pytest.mark.parametrize(
    ("case", "table", "options"),
    [
        ("roots", traits().drop(columns="life"), {}),
        ("three_axes", traits().drop(columns="life"), {"dims": 3}),
        ("poor", traits().drop(columns="life"), {}),
        ("ordered", traits(), {}),
        ("cailliez", traits("gappy"), {"correction": "cailliez"}),
        ("lingoes", traits("gappy"), {"correction": "lingoes"}),
        ("numbers", traits()[NUMBERS], {}),
        ("zeros_and_ones", traits()[[*NUMBERS, "fixes"]], {}),
        ("weighted", traits()[NUMBERS], {"weights": [1, 2, 4]}),
        ("asymmetric", traits(), {"columns": {"fixes": "asymmetric"}, "correction": "lingoes"}),
        ("one_number", traits()[["height"]], {}),
    ],
)
def test_indices_are_those_of_dbfd(case, table, options):
    found = gk.diversity(table, counts("poor" if case == "poor" else "rich"), **options)
    assert_as_in_r(found, R["dbfd"][case])


@pytest.mark.parametrize(
    ("case", "table"),
    [("labels", traits()[["form", "pollen", "life"]]), ("twins", traits("twins"))],
)
def test_where_branches_tie_evenness_ignores_the_order(case, table):
    found = gk.diversity(table, counts())
    # In dbFD, rounding chooses among them.
    assert_as_in_r(found, {k: v for k, v in R["dbfd"][case].items() if k != "evenness"})
    assert_equal(gk.diversity(table[::-1], counts()), found)


@allow_undefined
@pytest.mark.parametrize(
    ("name", "package", "parts"),
    [("tussock", "FD", ("trait", "abun")), ("aravo", "ade4", ("traits", "spe"))],
)
def test_published_tables(name, package, parts, tmp_path):
    """Their licence is the GPL, so they are read from R's own packages, where those exist."""
    script = f"data({name}, package = '{package}');"
    script += "".join(f"write.csv({name}${part}, '{part}');" for part in parts)
    run = shutil.which("Rscript") and subprocess.run(["Rscript", "-e", script], cwd=tmp_path)
    if not run or run.returncode:
        pytest.skip(f"needs R with the package {package}")
    options = {"index_col": 0, "keep_default_na": False, "na_values": "NA"}  # "None" is a label
    table, cover = (pd.read_csv(tmp_path / part, **options) for part in parts)
    if name == "tussock":
        table["lifespan"] = pd.Categorical(table["lifespan"], ordered=True)
    assert_as_in_r(gk.diversity(table, cover), R["dbfd"][name])


def test_distinctiveness_is_the_mean_distance_to_the_others():
    found = gk.diversity(traits(), counts())
    matrix = gk.matrix(traits(), columns={"life": gk.Ordinal(LIFE, "podani")})
    assert found.distinctiveness["species"] == R["names"]
    assert_close(found.distinctiveness["distinctiveness"], matrix.sum(axis=1) / 19)
    assert len(found.local_distinctiveness) == np.count_nonzero(counts())
    for row in found.local_distinctiveness:
        others = counts().loc[row["community"]].mask(counts().columns == row["species"], 0)
        expected = np.average(matrix[R["names"].index(row["species"])], weights=others)
        assert_close(row["distinctiveness"], expected)


def test_species_match_by_name_in_any_layout():
    expected, shuffled = gk.diversity(traits(), counts()), traits().sample(frac=1, random_state=0)
    named = shuffled.rename_axis("name").reset_index()
    wide = counts().rename_axis("plot").reset_index()
    assert_equal(gk.diversity(shuffled, counts().iloc[:, ::-1].replace(0, np.nan)), expected)
    assert_equal(gk.diversity(named, pl.DataFrame(wide.to_dict("list")), threads=3), expected)
    assert_equal(gk.diversity(named, long_counts()), expected)
    extra = long_counts().assign(year=2020, by="me")
    assert_equal(gk.diversity(named, extra, community="plot", abundance="cover"), expected)


def test_a_list_of_species_counts_each_once():
    listed = long_counts().query("cover > 0").sort_values("plot").drop(columns="cover")
    assert_equal(gk.diversity(traits(), listed), gk.diversity(traits(), counts() > 0))


def test_a_species_that_occurs_nowhere_changes_nothing():
    giant = traits()[:1].assign(height=900.0).set_axis(["giant"])
    with pytest.warns(gk.GowerNote, match="Left out 1 species"):
        found = gk.diversity(pd.concat([giant, traits()]), counts().assign(giant=0))
    assert_equal(found, gk.diversity(traits(), counts()))


def test_poor_communities_are_named():
    table = counts("poor")
    table.loc["none"] = 0
    with pytest.warns(gk.GowerWarning) as caught:
        found = gk.diversity(traits(), table)
    assert "'none'" in str(caught[-2].message)
    assert "'g', 'h'" in str(caught[-1].message)
    assert found.to_pandas().iloc[-1, 2:].isna().all()


def test_decisions_are_told():
    with pytest.warns(gk.GowerNote, match="Cailliez"):
        assert gk.diversity(traits("gappy"), counts()).correction == "cailliez"
    with pytest.warns(gk.GowerNote, match="Euclidean"):
        assert gk.diversity(traits()[NUMBERS], counts()).distance == "euclidean"
    found = gk.diversity(traits()[NUMBERS], counts(), distance="gower")
    shares = counts().to_numpy() / counts().to_numpy().sum(axis=1)[:, None]
    assert_close(found["rao"], (shares @ gk.matrix(traits()[NUMBERS]) ** 2 * shares).sum(1) / 2)


def test_hulls_that_would_never_end_are_avoided():
    names = [f"sp{at}" for at in range(80)]
    table = pd.DataFrame(np.random.default_rng(0).random((80, 6)), index=names)
    cover = pd.DataFrame(np.tri(55, 80, 25), columns=names)
    with pytest.warns(gk.GowerWarning, match="richness and divergence use 4"):
        assert gk.diversity(table, cover, distance="gower").dims == 4
    with pytest.raises(gk.TooLargeError, match="20 axes"):
        gk.diversity(table, cover, distance="gower", dims=20)


@pytest.mark.parametrize(
    ("table", "abundances", "options", "message"),
    [
        (traits(), counts().rename(columns={"sp03": "sp3"}), {}, "traits lack: 'sp3'"),
        (traits(), counts().T, {}, "transposed"),
        (traits(), counts().to_numpy(), {}, "no column names"),
        (traits().reset_index(drop=True), counts(), {}, "No species is named in both"),
        (traits().rename({"sp02": "sp01"}), counts(), {}, "'sp01' is there twice"),
        (traits(), counts().assign(sp04=-1), {}, "'sp04' of abundances, row 0.*negative"),
        (traits(), counts().assign(sp04="+"), {}, "'sp04' of abundances, row 0.*no abundance"),
        (traits(), counts() * 0, {}, "Every abundance is 0"),
        (traits(), pd.concat([long_counts()] * 2), {}, "listed twice"),
        (traits(), long_counts().assign(year=1), {}, "which of 'cover', 'year'"),
        (traits("gappy"), counts(), {"correction": "sqrt"}, "not Euclidean"),
        (traits(), counts(), {"correction": "caillez"}, "cailliez"),
        (traits("gappy")[["height"]], counts(), {}, "No trait is known for both 'sp"),
    ],
)
def test_bad_input(table, abundances, options, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.diversity(table, abundances, **options)


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_the_command_gives_the_librarys_answer(command, layout):
    traits().to_csv("traits.csv")
    if layout == "wide":
        counts().to_csv("plots.csv")
    else:
        long_counts().to_csv("plots.csv", index=False)
    line = f"diversity traits.csv plots.csv --levels life={','.join(LIFE)} --kind life=podani"
    _, messages = command(f"{line} --dims 3 -o out.csv --distinctiveness species.csv")
    expected = gk.diversity(traits(), counts(), dims=3)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected.to_pandas())
    pd.testing.assert_frame_equal(pd.read_csv("species.csv"), expected.distinctiveness.to_pandas())
    assert expected.method in messages
