"""The regression by whose predictions a draw finds its donors.

It is a ridge regression on linear splines of the other variables, with the products of variables
that the residuals call for, and a random intercept for each label of a column that has very many.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.terms import Floats, Integers, Term
from ...metric.encoding import Variables
from ...table import Name
from ..learning.splines import MOST_LABELS, Splines
from ..learning.targets import Target

Singles = NDArray[np.float32]

_PENALTIES = 10 ** np.arange(-2, 5, 0.5)
_MAIN_EFFECT_SCALE, _FEW_LABELS = 10, 12
_MOST_PREDICTORS = 25  # variables, as van Buuren (2018, section 6.3.2) advises
_MOST_AXES = 6
_MOST_FACTORS, _FACTORS_A_VARIABLE, _MOST_PRODUCTS = 32, 4, 12
_STANDARD_ERRORS = 4  # that a product or a further axis must stand above chance
_ROWS_TO_SPECIFY = 20_000


class Design:
    """A few centred columns for each variable. A gap has the mean until it is filled."""

    def __init__(self, variables: Variables, rows: int) -> None:
        self.spans: dict[Name, slice] = {}
        self.codes: dict[Name, Integers] = {}  # of the columns with too many labels; 0 is a gap
        self.factors: dict[Name, range] = {}  # the columns that may enter products
        blocks, width = [np.full((rows, 1), 10 * _MAIN_EFFECT_SCALE, np.float32)], 1
        for name, terms in variables.items():
            known = np.flatnonzero(~terms[0].missing())
            if terms[0].form.is_label:
                codes = np.nan_to_num(terms[0].planes[0]).astype(np.intp)
                if np.count_nonzero(np.bincount(codes)) > MOST_LABELS:
                    self.codes[name] = codes
                    continue
            if len(known) and (own := _columns([term.take(known) for term in terms])).size:
                blocks.append(np.zeros((rows, own.shape[1]), np.float32))
                blocks[-1][known] = own - np.ones(len(own), np.float32) @ own / len(own)
                count = min(own.shape[1], _FACTORS_A_VARIABLE) if terms[0].form.is_label else 1
                self.factors[name] = range(width, width + count)
                self.spans[name] = slice(width, width := width + own.shape[1])
        self.matrix = np.hstack(blocks)

    def copy_cells(self, name: Name, rows: Integers, donors: Integers) -> None:
        if name in self.spans:
            self.matrix[rows, self.spans[name]] = self.matrix[donors, self.spans[name]]
        elif name in self.codes:
            self.codes[name][rows] = self.codes[name][donors]

    def columns_of(self, names: list[Name]) -> Integers:
        """With the constant one first."""
        spans = (self.spans[name] for name in names)
        return np.array([0, *(at for span in spans for at in range(span.start, span.stop))])


def _columns(terms: list[Term]) -> Singles:
    if not terms[0].form.on_a_line:
        return Target.of(terms).features().astype(np.float32)
    sample = np.arange(0, terms[0].rows, 1 + terms[0].rows // _ROWS_TO_SPECIFY)
    bases = ((term, Splines.of(term.take(sample))) for term in terms)
    parts = [
        _main_effects_spared(splines).at(term.planes[0])
        for term, splines in bases
        if splines is not None
    ]
    return np.hstack(parts) if parts else np.empty((0, 0), np.float32)


def _main_effects_spared(splines: Splines) -> Splines:
    """Larger columns feel less of the penalty, which would else bias slopes towards each other."""
    heights = splines.heights.copy()
    spared = 1 if not splines.is_label else splines.count * (splines.count <= _FEW_LABELS)
    heights[:, :spared] *= _MAIN_EFFECT_SCALE
    return splines._replace(heights=heights)


class Regression(NamedTuple):
    """What is regressed on what. It is chosen once, and fitted again for each bootstrap sample."""

    rows: Integers  # of the donors
    targets: Singles  # [donor, axis]
    predictors: list[Name]
    products: Integers  # [product, 2] columns of the design
    penalty: float
    intercepts: dict[Name, float]  # the ratio of the variance within labels to that between them

    @classmethod
    def specify(cls, design: Design, name: Name, rows: Integers, target: Target) -> "Regression":
        some = slice(None, None, 1 + len(rows) // _ROWS_TO_SPECIFY)
        features, sample = _features(target), design.matrix[rows[some]]
        predictors = _screened(design, name, sample, features[some])
        inputs = sample[:, design.columns_of(predictors)]
        fit = _Ridge(inputs)
        if not target.is_label and target.values.shape[1] == 1:
            # The numbers or their normal scores, whichever is easier to predict.
            errors = np.square(fit.residuals(features[some])).sum(axis=0)
            features = features[:, [errors.argmin()]]
        factors = [design.factors[each] for each in predictors]
        products = _products(sample, factors, fit.residuals(features[some]))
        if len(products):
            fit = _Ridge(np.hstack([inputs, sample[:, products].prod(axis=2)]))
        residuals = fit.residuals(features[some])
        penalty = fit.penalty
        ratios = {
            other: ratio
            for other, codes in design.codes.items()
            if other != name and (ratio := _variance_ratio(codes[rows[some]], residuals))
        }
        if features.shape[1] > 1:
            features = features @ fit.principal_axes(features[some], bool(ratios))
        elif not target.is_label and some.step == 1:
            # Donors should also have the row's spread, if that can be predicted.
            spreads = np.abs(residuals) - np.abs(residuals).mean()
            if fit.predicts(spreads):
                features = np.hstack([features, spreads])
        return cls(rows, features, predictors, products, penalty, ratios)

    def predictions(self, design: Design, counts: Floats, unready: set[Name]) -> Singles:
        """For all rows, [row, axis], from the donors repeated so often, without some variables."""
        columns = design.columns_of([name for name in self.predictors if name not in unready])
        inputs = design.matrix
        if 2 * len(columns) < inputs.shape[1]:
            inputs, columns = inputs[:, columns], np.arange(len(columns))
        if len(self.products) and not unready:
            columns = np.append(columns, inputs.shape[1] + np.arange(len(self.products)))
            inputs = np.hstack([inputs, design.matrix[:, self.products].prod(axis=2)])
        drawn = np.flatnonzero(counts)
        roots = np.sqrt(counts[drawn], dtype=np.float32)[:, None]
        weighed = inputs.take(self.rows[drawn], axis=0)
        weighed *= roots
        gram = (weighed.T @ weighed)[columns][:, columns].astype(float)
        gram.flat[:: len(gram) + 1] += self.penalty + 1e-6 * gram.diagonal()
        coefficients = np.zeros((inputs.shape[1], self.targets.shape[1]), np.float32)
        pulls = (weighed.T @ (self.targets[drawn] * roots))[columns]
        coefficients[columns] = np.linalg.solve(gram, pulls)
        predicted = inputs @ coefficients
        for name in self.intercepts.keys() - unready:
            self._add_intercepts(predicted, design.codes[name], counts, self.intercepts[name])
        return np.asarray(predicted)

    def _add_intercepts(
        self, predicted: Singles, codes: Integers, counts: Floats, ratio: float
    ) -> None:
        """Each label's shrunken mean residual, to which a donor itself does not contribute."""
        weights = np.zeros(len(codes))
        weights[self.rows] = counts
        sizes = np.bincount(codes, weights)[codes] - weights + ratio
        for axis, targets in zip(predicted.T, self.targets.T, strict=True):
            residuals = np.zeros(len(codes))
            residuals[self.rows] = counts * (targets - axis[self.rows])
            axis += (codes > 0) * (np.bincount(codes, residuals)[codes] - residuals) / sizes


class _Ridge:
    """Its penalty is chosen by generalised cross-validation (Golub, Heath and Wahba, 1979)."""

    def __init__(self, inputs: Singles) -> None:
        self._inputs, self.penalty = inputs, 1.0
        spreads, self._turn = np.linalg.eigh((inputs.T @ inputs).astype(float))
        self._spreads = spreads.clip(0)

    def residuals(self, targets: Singles) -> Singles:
        pulls = self._turn.T @ (self._inputs.T @ targets)
        shrinks = 1 / (self._spreads + _PENALTIES[:, None])
        explained = (2 - self._spreads * shrinks) * shrinks @ np.square(pulls).sum(axis=1)
        errors = (float(np.square(targets).sum()) - explained).clip(1e-6 * len(targets))
        freedom = (len(targets) - shrinks @ self._spreads).clip(1e-3)
        best = (errors / freedom**2).argmin()
        self.penalty, self._used = float(_PENALTIES[best]), len(targets) - freedom[best]
        coefficients = self._turn @ (shrinks[best, :, None] * pulls)
        return np.asarray(targets - self._inputs @ coefficients.astype(np.float32))

    def predicts(self, target: Singles) -> bool:
        residuals = self.residuals(target)
        return bool(self._beats_chance(np.square(target - residuals).sum(), residuals.var()))

    def principal_axes(self, targets: Singles, keep_all: bool) -> Singles:
        """The directions in which the predictions vary most: two, and any more beyond chance."""
        residuals = self.residuals(targets)
        fitted = targets if keep_all else targets - residuals
        sizes, axes = (each[..., ::-1] for each in np.linalg.eigh(fitted.T @ fitted))
        is_clear = self._beats_chance(sizes, (residuals @ axes).var(axis=0))
        count = np.count_nonzero(is_clear & (sizes > 1e-4 * sizes[0]))
        return np.asarray(axes[:, : np.clip(count, 1 + (sizes[1] > 1e-4 * sizes[0]), _MOST_AXES)])

    def _beats_chance(self, explained: Any, noise: Any) -> Any:
        return explained > noise * (self._used + _STANDARD_ERRORS * np.sqrt(2 * self._used))


def _features(target: Target) -> Singles:
    """Centred. One column of numbers is scaled, and comes with its normal scores."""
    features = target.features()
    if not target.is_label:
        features = features / (np.abs(features).max() or 1)
    if not target.is_label and features.shape[1] == 1:
        from scipy.special import ndtri

        _, codes, counts = np.unique(features, return_inverse=True, return_counts=True)
        scores = ndtri((np.cumsum(counts) - counts / 2) / len(features))[codes.ravel()]
        features = np.column_stack([each / (each.std() or 1) for each in (features[:, 0], scores)])
    return np.asarray(features - features.mean(axis=0), np.float32)


def _screened(design: Design, name: Name, sample: Singles, targets: Singles) -> list[Name]:
    """The other variables, or of very many those that correlate best with the target."""
    names = [other for other in design.spans if other != name]
    if len(names) <= _MOST_PREDICTORS:
        return names
    spreads = np.einsum("ij,ij->j", sample, sample).clip(1e-6)
    strengths = np.square(targets.T @ sample).sum(axis=0) / spreads
    return sorted(names, key=lambda name: -strengths[design.spans[name]].max())[:_MOST_PREDICTORS]


def _products(sample: Singles, factors: list[range], residuals: Singles) -> Integers:
    """The pairs of columns whose product goes with the residuals, by a score test."""
    owned = [(at, owner) for owner, own in enumerate(factors) for at in own][:_MOST_FACTORS]
    columns, owners = np.array(owned, np.intp).reshape(-1, 2).T
    inputs = sample[:, columns]
    squares, scores = np.square(inputs), np.zeros((len(columns), len(columns)))
    for residual in residuals.T[:_MOST_AXES, :, None]:
        variances = (squares * np.square(residual)).T @ squares
        scores = np.maximum(
            scores, np.square((inputs * residual).T @ inputs) / variances.clip(1e-9)
        )
    pairs = np.argwhere((owners[:, None] < owners) & (scores > _STANDARD_ERRORS**2))
    return np.asarray(columns[pairs[np.argsort(-scores[*pairs.T])[:_MOST_PRODUCTS]]])


def _variance_ratio(codes: Integers, residuals: Singles) -> float | None:
    """By a one-way analysis of variance; None if the labels explain no more than chance would."""
    codes, residuals = codes[codes > 0], residuals[codes > 0]
    sizes: Floats = np.bincount(codes).astype(float)
    count = np.count_nonzero(sizes)
    if not 1 < count < len(codes):
        return None
    between = sum((np.bincount(codes, each) ** 2 / sizes.clip(1)).sum() for each in residuals.T)
    within = max(0.0, float(np.square(residuals).sum()) - between) / (len(codes) - count)
    excess = between - within * count
    is_clear = excess > within * _STANDARD_ERRORS * np.sqrt(2 * count)
    return max(1e-3, float(within * len(codes) / excess)) if is_clear else None
