import datetime as dt
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import gowerkit as gk
from gowerkit.analysis.duplicates import candidates, groups, levels
from gowerkit.analysis.duplicates.partners import exclusive_log_odds
from gowerkit.analysis.duplicates.reading import read_comparisons
from gowerkit.cli.program import main
from gowerkit.engine.scheduler import Scheduler
from gowerkit.table import read_table

SYLLABLES = [a + b + c for a in "bdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r")]


def words(random, count, distinct):
    known = np.array(["".join(random.choice(SYLLABLES, 3)) for _ in range(distinct)], object)
    return known[(distinct * random.random(count) ** 2).astype(int)]


def households(count, seed=0):
    """Two people a home on average, who share all but their first name and birth date."""
    random = np.random.default_rng(seed)
    homes = random.integers(count // 2, size=count)
    numbers = random.integers(1, 300, count).astype(str).astype(object)
    return pd.DataFrame(
        {
            "first_name": words(random, count, 800),
            "surname": words(random, count, count)[homes],
            "born": np.datetime64("1940-01-01") + random.integers(25_000, size=count),
            "address": (numbers + " " + words(random, count, 200) + " road")[homes],
            "town": words(random, count, 30)[homes],
        }
    )


def with_copies(table, count, seed=0):
    random = np.random.default_rng(seed)
    originals = random.choice(len(table), count, replace=False)
    copies = table.iloc[originals].reset_index(drop=True)
    for name in copies.select_dtypes(exclude=["number", "datetime"]):
        hit = random.random(count) < 0.25
        copies.loc[hit, name] = copies.loc[hit, name].str[:3] + copies.loc[hit, name].str[4:]
    copies = copies.mask(random.random(copies.shape) < 0.05)
    return pd.concat([table, copies], ignore_index=True), np.append(range(len(table)), originals)


def f1(found, truth):
    ours, true = (squareform(own[:, None] == own, checks=False) for own in (found, truth))
    return 2 * (ours & true).sum() / (ours.sum() + true.sum())


def level(values, **options):
    """Of the first two values."""
    (own,) = read_comparisons([read_table({"x": values})], None, options, Scheduler(1))
    return own.levels(np.array([0]), np.array([1]))[0]


@pytest.mark.parametrize("whole", [10_000, 100], ids=["whole", "in blocks"])
def test_damaged_copies_are_found_and_households_stay_apart(monkeypatch, whole):
    monkeypatch.setattr(candidates, "_MOST_SEARCHED_WHOLE", whole)
    monkeypatch.setattr(candidates, "_RECORDS_A_TASK", 512)
    table, truth = with_copies(households(1500), 200)
    found = gk.duplicates(table, threads=3)
    assert f1(found.groups, truth) > 0.96
    assert "alike except in 'born', 'first_name'" in found.verdict
    assert np.array_equal(gk.duplicates(table, threads=1).groups, found.groups)


def test_lists_without_duplicates_come_back_as_they_are():
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.integers(1, 4, (500, 4)))  # equal rows, by chance
    for table in households(1000), pd.read_csv("examples/penguins.csv"), answers:
        found = gk.duplicates(table)
        assert found.groups.tolist() == found.kept.tolist() == list(range(len(table)))
        assert found.verdict.startswith("No duplicates")


def test_people_who_were_entered_hundreds_of_times():
    people, random = households(1000), np.random.default_rng(0)
    truth = np.append(range(1000), np.arange(600) % 2)
    table = people.iloc[truth[1000:]].copy()
    for name in "first_name", "surname", "address":
        cuts = random.integers(3 * table[name].str.len())  # most are past the end
        table[name] = [
            text[:cut] + "x" * int(cut < len(text)) + text[cut:]
            for text, cut in zip(table[name], cuts, strict=True)
        ]
    assert f1(gk.duplicates(pd.concat([people, table])).groups, truth) > 0.98


def test_a_short_list_with_duplicates_is_linked_to_itself():
    table = households(8).iloc[[0, 1, 2, 3, 0, 4, 3, 5]].reset_index(drop=True)
    table.loc[[4, 6], "surname"] += "e"
    assert gk.duplicates(table, table).groups.tolist() == [0, 1, 2, 3, 0, 4, 3, 5] * 2


@pytest.mark.parametrize("count", [12, 50])
def test_households_are_linked_to_a_copy_of_their_list(count):
    table = households(count)
    assert gk.duplicates(table, table).groups.tolist() == [*range(count)] * 2


def test_a_code_for_each_row_is_not_taken_for_a_name():
    table, truth = with_copies(households(600), 100)
    table = table.set_axis([*"abcde"], axis=1).assign(f=[f"C{at:05}" for at in range(700)])
    assert f1(gk.duplicates(table).groups, truth) > 0.9


def test_each_list_may_write_its_dates_in_its_own_way():
    ours = households(50)
    for written in "%Y-%m-%d", "%Y%m%d":
        born = ours["born"].dt.strftime(written)
        found = gk.duplicates(ours, ours.assign(born=born if "-" in written else born.astype(int)))
        assert len(found.pairs) == 50 and min(found.pairs["born_evidence"]) > 3
    with pytest.raises(gk.GowerError, match="'born' of other holds dates with a time zone"):
        gk.duplicates(ours, ours.assign(born=ours["born"].dt.tz_localize("UTC")))


def test_a_few_repeats_of_rare_names_are_joined_and_of_common_answers_are_counted():
    random = np.random.default_rng(0)
    names = pd.Series(words(random, 1300, 9000) + " " + words(random, 1300, 9000))
    names = pd.concat([names, pd.Series(["Quixote Lyxen", "Zygmunt Oczko"] * 2)])
    assert gk.duplicates(names.to_frame()).groups[-4:].tolist() == [1300, 1301] * 2
    answers = pd.DataFrame(random.integers(1, 4, (500, 4)))
    assert f"Kept apart {answers.duplicated().sum()} exact" in gk.duplicates(answers).verdict


def test_probabilities_are_about_right():
    table, truth = with_copies(households(2000)[["first_name", "surname", "town"]], 600)
    pairs = gk.duplicates(table).pairs.to_pandas()
    are_true = truth[pairs["row"]] == truth[pairs["other"]]
    assert pairs["probability"].sum() == pytest.approx(are_true.sum(), rel=0.08)
    assert are_true[pairs["probability"] > 0.9].mean() > 0.95


def test_the_order_of_rows_and_columns_does_not_matter():
    table = with_copies(households(300), 60)[0]
    found, turned = gk.duplicates(table), gk.duplicates(table.iloc[::-1, ::-1])
    assert f1(found.groups, turned.groups[::-1]) == 1


def test_pairs_give_evidence_by_column_and_kept_rows_are_the_fullest():
    table = households(200)
    table.loc[200] = table.loc[5]
    table.loc[5, "town"], table.loc[200, "address"] = None, "9 quixotic lane"
    table.loc[201] = table.loc[7]
    found = gk.duplicates(table)
    moved, same = (pair for pair in found.pairs if pair["joined"])
    assert (moved["row"], moved["other"], same["row"], same["other"]) == (5, 200, 7, 201)
    assert moved["address_evidence"] < moved["town_evidence"] == 0 < moved["born_evidence"]
    assert set(range(202)) - set(found.kept) == {5, 201}
    assert found.pairs.to_polars().shape == found.pairs.to_pandas().shape == (len(found.pairs), 9)


def test_numbers_that_are_only_near_count():
    table, random = households(600)[["first_name", "surname"]], np.random.default_rng(1)
    table = table.assign(height=random.normal(170, 10, 600), pay=random.lognormal(10, 1, 600))
    table, truth = with_copies(table, 150)
    table.loc[600:, ["height", "pay"]] *= random.normal(1, 0.001, (150, 2))
    found = gk.duplicates(table)
    assert f1(found.groups, truth) > 0.93
    assert np.median(found.pairs["pay_evidence"]) > 3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["José O'Neil", "JOSE ONEIL"], levels.EQUAL),
        (["Martha", "Marhta"], levels.LETTER_SLIP),
        (["N911DE", "N911DL"], levels.DIGIT_SLIP),
        (["J Smithson", "Smithson, John"], levels.CONTAINED),
        (["Martha", "---"], levels.MISSING),
        (["Martha", "Quentin"], levels.LEVELS - 1),
        ([48213, 84213, 60000], levels.DIGIT_SLIP),
        ([12.75, 983.5, 300.0], levels.LEVELS - 1),
        ([dt.date(1984, 3, 11), dt.date(1984, 11, 3)], levels.DIGIT_SLIP),
        ([dt.date(1984, 3, 11), dt.date(1948, 3, 11)], levels.DIGIT_SLIP),
    ],
)
def test_levels_of_agreement(values, expected):
    assert level(values) == expected


def edits(word):
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    changed = {a + new + b[skip:] for a, b in cuts for new in ("", *"abc") for skip in (0, 1)}
    return changed | {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}


@pytest.mark.kernels
@given(st.text("abc", min_size=4, max_size=6), st.text("abc", min_size=3, max_size=6))
def test_a_slip_is_one_edit(one, other):
    assert (level([one, other]) == levels.LETTER_SLIP) == (other in edits(one) - {one})


@given(st.integers(2, 12), st.integers(0, 10**6))
def test_groups_are_those_of_average_linkage(count, seed):
    chances = np.random.default_rng(seed).random(count * (count - 1) // 2) ** 4
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "LEAST_FOR_A_PAIR", groups._LEAST_FOR_GROUPS)
        found = groups.average_linkage(count, *np.triu_indices(count, 1), chances)
    tree = hierarchy.linkage(1 - chances, "average")
    expected = hierarchy.fcluster(tree, 1 - groups._LEAST_FOR_GROUPS, "distance")
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)


def test_rivals_share_their_chances_as_in_a_sum_over_all_matchings():
    links, odds = [(0, 2), (0, 3), (1, 3)], np.array([4.0, 9.0, 0.5])
    sides = np.append([False, False, True, True], np.arange(10**5) % 2 == 0)
    chosen = np.array([c for c in itertools.product([0, 1], repeat=3) if not c[1] * (c[0] + c[2])])
    weights = np.prod(odds**chosen, axis=1)
    found = np.exp(exclusive_log_odds(*np.transpose(links), np.log(odds), sides))
    assert found / (1 + found) == pytest.approx(weights @ chosen / weights.sum(), abs=1e-3)


def test_two_lists_are_linked_on_the_columns_that_they_share():
    table, truth = with_copies(households(800), 300)
    with pytest.warns(gk.GowerNote, match="'extra', which only one"):
        found = gk.duplicates(table[:700], pl.from_pandas(table[700:].assign(extra=1)))
    assert f1(found.groups, truth) > 0.96
    assert "of the first table's 700 rows are in the other too" in found.verdict


def shops(count):
    """Two shops' titles for the same products, which come in families of three models."""
    random, family = np.random.default_rng(0), np.arange(count) // 3
    brand, sort, line, ours, theirs = (words(random, count, n) for n in (15, 20, 900, 40, 40))
    codes = [f"{'KXTG'[at % 4]}M{number}" for at, number in enumerate(random.permutation(9000))]
    stem = brand[family] + " " + line[family]
    return (
        pd.DataFrame(
            {"title": stem + " " + ours[family] + " " + sort[family] + " " + codes[:count]}
        ),
        pd.DataFrame({"title": stem + " " + codes[:count] + " " + theirs + " new"}),
    )


@pytest.mark.kernels
@pytest.mark.parametrize("whole", [10_000, 10], ids=["whole", "in blocks"])
def test_reworded_titles_are_linked_only_if_the_lists_overlap(monkeypatch, whole):
    monkeypatch.setattr(candidates, "_MOST_SEARCHED_WHOLE", whole)
    ours, theirs = shops(300)
    found = gk.duplicates(ours, theirs).groups
    assert (found[:300] == found[300:]).mean() > 0.95
    assert gk.duplicates(ours[::2], theirs[1::2]).groups.tolist() == list(range(300))


def test_a_column_that_counts_the_rows_is_left_out():
    table = with_copies(households(200), 30)[0]
    with pytest.warns(gk.GowerNote, match="'id', which only numbers the rows"):
        found = gk.duplicates(table.assign(id=range(230)))
    assert np.array_equal(found.groups, gk.duplicates(table).groups)


def test_declared_kinds_and_a_fitted_metric_are_used():
    table, random = households(300), np.random.default_rng(0)
    table = table.assign(lat=random.uniform(50, 55, 300), lon=random.uniform(0, 5, 300), pay=2.0)
    table, truth = with_copies(table, 60)
    table = table.rename(columns={"town": ("home", 1)})
    columns = dict.fromkeys(["first_name", "surname", "address"], "text")
    columns |= {"place": gk.Location("lat", "lon"), "pay": gk.Numeric(log=True), "born": "ignore"}
    for options in {"columns": columns}, {"metric": gk.fit(table, columns=columns)}:
        found = gk.duplicates(table, **options)
        assert {"place", ("home", 1)} <= set(found.columns) and "born" not in found.columns
        assert f1(found.groups, truth) > 0.85


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"name": ["Ada King"]}, [0]),
        ({"name": ["Ada King", "Alan Kay"], "born": [1815, 1940]}, [0, 1]),
        ({"name": ["Ada King", "ada king"], "born": [1815, 1815]}, [0, 0]),
        ({"name": ["Ada King", "ada king", "Alan Kay"]}, [0, 0, 1]),
        ({"name": ["Ada King", "Ada Knig", "Al Kay"], "born": [1815, 1815, 1940]}, [0, 0, 1]),
        ({"name": [f"Flat {at}" for at in range(9)], "rooms": [2] * 9}, list(range(9))),
        (
            {
                "first": ["Anna", "Lisa", "Tom", "Tom"],
                "last": ["Berg", "Berg", "Hill", "Hill"],
                "born": ["1990-01-02", "1990-01-02", "1970-05-06", "1970-05-06"],
                "address": ["1 Elm St", "1 Elm St", "9 Oak Rd", "9 Oak Road"],
            },
            [0, 1, 2, 2],
        ),
        ({"name": ["Ada King"] * 3, "born": [1815] * 3}, [0, 0, 0]),
        (
            {"name": [None, "Ada King", None, "Alan Kay"], "born": [None, 1815, None, 1]},
            [0, 1, 2, 3],
        ),
    ],
)
def test_tiny_tables(table, expected):
    found = gk.duplicates(table)
    assert found.groups.tolist() == expected
    assert sum(found.pairs["joined"]) == len(expected) - len(set(expected))
    assert "probability" in str(found.pairs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"other": {"title": ["a"]}}, "share no column"),
        ({"columns": {"name": "ignore"}}, "at least one"),
        ({"weights": "balanced"}, "learns what each column"),
        ({"row_weights": [1, 2]}, "counts every row once"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.duplicates({"name": ["Ada", "Alan"]}, **arguments)


def test_the_command_agrees_with_the_library_and_keeps_the_cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = with_copies(households(300), 60)[0]
    table.rename(index="p{}".format).to_csv("all.csv", index_label="key")
    assert not main(["duplicates", "all.csv", "--id", "key", "-o", "out.csv", "--pairs", "p.csv"])
    found, out = gk.duplicates(table), pd.read_csv("out.csv", dtype=str)
    assert out.pop("duplicate_group").astype(int).tolist() == found.groups.tolist()
    assert out.equals(pd.read_csv("all.csv", dtype=str))
    assert pd.read_csv("p.csv")["other"].tolist() == [f"p{row}" for row in found.pairs["other"]]
    assert not main(["duplicates", "all.csv", "--id", "key", "--unique", "-o", "out.csv"])
    assert pd.read_csv("out.csv")["key"].tolist() == [f"p{row}" for row in found.kept]


def test_the_command_takes_a_second_file_with_a_mistyped_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, truth = with_copies(households(300), 100)
    table["born"] = table["born"].dt.strftime("%d/%m/%Y")
    table.loc[350, "born"] = "31/13/19x4"
    table[:300].to_csv("a.csv", index=False)
    table[300:].to_csv("b.csv", index=False)
    assert not main(["duplicates", "a.csv", "b.csv", "-o", "out.parquet", "--pairs", "p.csv"])
    out, pairs = pd.read_parquet("out.parquet"), pd.read_csv("p.csv")
    assert out["duplicate_file"].tolist() == ["a.csv"] * 300 + ["b.csv"] * 100
    assert f1(out["duplicate_group"].to_numpy(), truth) > 0.96
    assert pairs["born_evidence"].median() > 5 and pairs["other"].max() < 300
