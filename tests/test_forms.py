"""Every form is listed, is reached by the tests' tables, and an unlisted one is refused."""

from dataclasses import replace

import numpy as np
import pytest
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
