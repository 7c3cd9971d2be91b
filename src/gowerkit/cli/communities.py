"""A job whose FILE has the traits of the species in a second file."""

import warnings
from functools import partial
from typing import Any

import gowerkit as gk

from .._internal import read_table
from ..errors import ColumnDoubt, GowerError
from .job import Job


class DiversityJob(Job):
    """The library call fits the metric, on the species that occur and with defaults of its own."""

    def measure(self) -> gk.Diversity:
        options = self.options
        if options.target:
            raise GowerError("--target cannot apply here. Pass a saved metric with --metric.")
        options.id = options.species or options.id
        traits, source = self.columns, self.inputs.open(options.abundances, "abundances")
        community = options.community or next(iter(source.index), None)
        source.require(name for name in (community, options.abundance) if name)
        self.inputs.trusts_codes = True  # 999 is a count like any other
        table = self.inputs.typed_like(source, self.table, (), [options.community])
        self._call: Any = partial(
            gk.diversity,
            traits,
            read_table(table, "abundances"),
            species=options.id or None,
            community=options.community,
            abundance=options.abundance,
            dims=options.dims,
            correction=options.correction,
            distance=options.distance,
            **self.execution,
        )
        metric = self.metric
        found: gk.Diversity = self._call(metric=metric) if self.saved_metric else self._found
        return found

    def _fit(self, options: Any) -> gk.Gower:
        self.notes_doubtful_columns = False  # the library's own warning says that
        with warnings.catch_warnings(action="default", category=ColumnDoubt):
            self._found: Any = self._call(**options)
        metric: gk.Gower = self._found.metric
        return metric
