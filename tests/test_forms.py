"""Every form is listed, is reached by the tests' tables, and an unlisted one is refused."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from helpers import assert_close, assert_same
from tables import SORTS, random_case

import gowerkit as gk
from gowerkit.engine import forms
from gowerkit.engine.fill import fill_pairs
from gowerkit.engine.jit import inline, kernel, switch
from gowerkit.engine.layout import pack
from gowerkit.engine.plan import make_plan
from gowerkit.engine.scheduler import Scheduler
from gowerkit.metric.gower import definition_of
from gowerkit.table import read_table


def encoded(sort, gaps, missing):
    table, options = random_case(90, [sort], gaps, missing=missing)
    definition = definition_of(gk.fit(table, **options))
    return definition.encode(definition.read(read_table(table)))


def test_every_form_is_listed():
    defined = [forms.Form]
    for form in defined:
        defined += [each for each in form.__subclasses__() if "gowerkit" in each.__module__]
    assert set(defined[1:]) == set(forms.SCORED_FORMS)


def test_the_sorts_that_are_checked_against_the_reference_reach_every_form():
    reached = set()
    for sort in SORTS:
        for gaps, missing in (0, "skip"), (0.15, "skip"), (0.15, "average"):
            packed = pack([replace(term, weight=2.0) for term in encoded(sort, gaps, missing)])
            reached.update(make_plan(packed, packed).runs["form"].tolist())
    assert reached == set(range(len(forms.SCORED_FORMS)))


def test_a_form_that_is_not_listed_gives_no_numbers():
    class Unlisted(forms.Arc):
        pass

    packed = pack([replace(term, form=Unlisted) for term in encoded("hours", 0, "skip")])
    with pytest.raises(ValueError):
        fill_pairs(packed, packed, Scheduler(1))


_choose = switch([inline(lambda x: x + 1), inline(lambda x: x * 10)])


def test_a_switch_refuses_an_unknown_case(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    call = kernel(lambda number, x: _choose(number, (x,)))
    assert [call(number, np.int64(4)) for number in (0, 1)] == [5, 40]
    with pytest.raises(LookupError):
        call(2, np.int64(4))


def long_and_short_lists(rows, random):
    sizes = np.where(np.arange(rows) % 97 == 1, 3000, random.integers(4, size=rows))
    return [random.zipf(1.1, size).clip(max=10**9).tolist() for size in sizes]


@pytest.mark.kernels
def test_a_few_long_lists_do_not_widen_the_others():
    random = np.random.default_rng(0)
    table = {name: long_and_short_lists(1000, random) for name in "ab"} | {"x": random.random(1000)}
    metric = gk.fit(table)
    terms = definition_of(metric).encode(definition_of(metric).read(read_table(table)))
    assert [len(term.planes) for term in terms if term.lists is not None] == [3, 3]
    few = {name: cells[:100] for name, cells in table.items()}
    expected = reference.matrix(few, None, table, columns=metric.columns)
    expected = np.array(expected)
    assert_close(gk.matrix(table, metric=metric)[:100, :100], expected)
    distances = gk.matrix(few, table, metric=metric)
    assert_close(distances[:, :100], expected)
    assert_close(
        gk.nearest(table, table | {}, 3, metric=metric).distances[:100], np.sort(distances)[:, :3]
    )
    space = gk.pcoa(table, metric=metric)
    assert_close(space.transform(few), space.coordinates[:100], 1e-9)


@pytest.mark.kernels
@pytest.mark.parametrize(("traits", "gaps"), [(9, 0), (260, 0), (9, [0] * 5 + [0.1] * 7)])
@pytest.mark.parametrize("weights", [None, {"floats1": 1 / 3, "asymmetric4": 0.7}])
def test_traits_packed_as_bits(traits, gaps, weights):
    case = random_case(800, ["few", "floats", "binary", *["asymmetric"] * traits], gaps)
    metric, few = gk.fit(case.table, **case.options, weights=weights), case.take(range(12))
    distances = gk.matrix(case.table, metric=metric)
    assert_close(
        distances[:12, :12],
        reference.matrix(few, None, case.table, **case.options, weights=weights),
    )
    gappy = case.take(range(13)) | {"asymmetric3": [*few["asymmetric3"], None]}
    assert_same(gk.matrix(gappy, metric=metric)[:12, :12], distances[:12, :12])
    found = gk.nearest(case.table, k=3, metric=metric, missing="skip")
    assert_same(found.distances, np.sort(distances)[:, 1:4])
