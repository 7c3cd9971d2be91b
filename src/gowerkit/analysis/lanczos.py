"""The leading eigenvectors of a symmetric operator, by block Lanczos with restarts.

A product costs little more for a few vectors than for one, and a block finds repeated
eigenvalues, which a single vector (as in ARPACK) can miss.

Lanczos (1950), "An iteration method for the solution of the eigenvalue problem of linear
differential and integral operators". The restarts keep the best Ritz vectors, as in Wu and Simon
(2000), "Thick-restart Lanczos method for large symmetric eigenvalue problems".
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._util.sampling import fixed_generator
from ..engine.passes import by_rows
from ..engine.scheduler import Scheduler
from ..engine.terms import Floats
from ..errors import GowerError

Product = Callable[[Floats], Floats]  # of a matrix with vectors, one a column, as a new array

_TOLERANCE = 1e-10  # of a residual, as a share of the largest eigenvalue
_MOST_PRODUCTS = 2000
_BASIS_BYTES = 400_000_000
_RIGHT_ANGLE = 1e-12  # a cosine that is not worth a pass over the basis


class Spectrum(NamedTuple):
    values: Floats  # falling
    vectors: Floats  # one a row
    lowest: float  # the lowest eigenvalue is this or less


def working_bytes(rows: int, count: int) -> int:
    block, most = basis_size(rows, count)
    return 8 * rows * min(2 * most + 6 * block, 6 * rows)


def basis_size(rows: int, count: int) -> tuple[int, int]:
    """The vectors in a block, and in the basis that is kept."""
    block = 4 * -(-count // 4)
    return block, block * int(np.clip(_BASIS_BYTES // (8 * rows * block), 6, 24))


def leading(
    times: Product,
    factor: float,
    centre: Floats,
    count: int,
    scheduler: Scheduler,
    *,
    report: Callable[[float], object] = lambda share: None,
    tolerance: float = _TOLERANCE,
    guess: Floats | None = None,
) -> Spectrum:
    """The eigenvectors of `factor` times the matrix, among those at right angles to `centre`.

    `report` gets the share done. A `guess` at the first vectors, one a column, saves products.
    It is overwritten.
    """
    rows, centre = len(centre), centre / np.linalg.norm(centre)
    block, most = basis_size(rows, count)
    if rows <= 2 * most:
        matrix = factor * times(np.eye(rows))
        matrix -= np.outer(matrix @ centre, centre)
        values, vectors = np.linalg.eigh(matrix - np.outer(centre, centre @ matrix))
        return Spectrum(values[::-1][:count], vectors.T[::-1][:count], values[0])
    basis, projected = _Basis(centre, most, scheduler), np.zeros((most, most))
    vectors = np.empty((rows, 0)) if guess is None else guess
    if missing := block - vectors.shape[1]:
        vectors = np.hstack([vectors, fixed_generator().random((rows, missing))])
    basis.orthonormalise(vectors, *basis.measure(vectors))
    for _ in range(_MOST_PRODUCTS):
        products = times(vectors)
        known, overlaps, gram = basis.extend(vectors, products)
        vectors, size = products, basis.size
        projected[size - block : size, :size] = factor * (known + overlaps)[1:].T
        values, ritz = np.linalg.eigh(projected[:size, :size])
        values, ritz = values[::-1], ritz.T[::-1]
        latest = factor * ritz[:count, -block:]
        residual = np.sqrt(abs((latest @ (gram - overlaps.T @ overlaps) * latest).sum(1)).max())
        scale = abs(values).max()
        if residual <= tolerance * scale:
            return Spectrum(values[:count], basis.combine(ritz[:count]), values[-1])
        report(max(0.0, np.log(residual / scale) / np.log(tolerance)))
        basis.orthonormalise(vectors, overlaps, gram)
        if size + block > most:
            kept = [*range(most // 3), size - 1]
            basis.restart(ritz[kept])
            projected[: len(kept), : len(kept)] = np.diag(values[kept])
    raise GowerError("The axes did not settle, as too many have almost equal eigenvalues.")


class _Basis:
    """Orthonormal vectors, one a row. The first is the centre, which `size` does not count.

    Memory sets the pace, so each method makes as few passes over the vectors as it can. Inner
    products use `dot`, because `@` holds the GIL if its result is small.
    """

    def __init__(self, centre: Floats, most: int, scheduler: Scheduler) -> None:
        self._memory, self._scheduler = np.empty((len(centre), 1 + most)), scheduler
        self._by_rows(lambda rows: np.copyto(self._vectors(rows)[0], centre[rows]))
        self.size = 0
        self._recent = 0  # a product lies almost wholly along the vectors from here on

    def measure(self, vectors: Floats, known: Floats | None = None) -> tuple[Floats, Floats]:
        """The vectors' overlaps with the basis and with each other, once their `known` overlaps
        with its last vectors are taken off them."""

        def part(rows: slice) -> Floats:
            basis, own = self._vectors(rows)[: 1 + self.size], vectors[rows]
            if known is not None:
                own -= basis[-len(known) :].T @ known
            return np.vstack([basis.dot(own), own.T.dot(own)])

        found = np.sum(self._by_rows(part), axis=0)
        return found[: 1 + self.size], found[1 + self.size :]

    def extend(self, vectors: Floats, products: Floats) -> tuple[Floats, Floats, Floats]:
        """Add the vectors. Return the overlaps taken off their products, then `measure`."""
        start, stop = 1 + self.size, 1 + self.size + vectors.shape[1]

        def part(rows: slice) -> Floats:
            self._vectors(rows)[start:stop] = vectors[rows].T
            return np.asarray(self._vectors(rows)[self._recent : stop].dot(products[rows]))

        known = np.zeros((stop, vectors.shape[1]))
        known[self._recent :] = recent = np.sum(self._by_rows(part), axis=0)
        self._recent, self.size = start, stop - 1
        return known, *self.measure(products, recent)

    def orthonormalise(self, vectors: Floats, overlaps: Floats, gram: Floats) -> None:
        """Make them unit vectors at right angles to each other and to the basis."""
        random, is_repeat = np.random.default_rng(self.size), False
        while True:
            units = 1 / np.sqrt(gram.diagonal().clip(1e-300))
            lengths, rotation = np.linalg.eigh(
                (gram - overlaps.T @ overlaps) * units * units[:, None]
            )
            self._transform(
                vectors, overlaps, units[:, None] * rotation / np.sqrt(lengths.clip(1e-14))
            )
            if lengths[0] > 1e-3:  # else too many digits cancelled
                return
            if is_repeat:
                vanished = lengths < 1e-14
                vectors[:, vanished] = random.random((len(vectors), vanished.sum())) - 0.5
            (overlaps, gram), is_repeat = self.measure(vectors), True

    def _transform(self, vectors: Floats, overlaps: Floats, mixture: Floats) -> None:
        cosines = overlaps @ mixture
        count = np.flatnonzero(abs(cosines).max(axis=1) > _RIGHT_ANGLE).max(initial=-1) + 1

        def part(rows: slice) -> None:
            rest = vectors[rows]
            if count:
                rest = rest - self._vectors(rows)[:count].T @ overlaps[:count]
            vectors[rows] = rest @ mixture

        self._by_rows(part)

    def combine(self, mixtures: Floats) -> Floats:
        combined = np.empty((len(mixtures), len(self._memory)))

        def part(rows: slice) -> None:
            combined[:, rows] = mixtures @ self._vectors(rows)[1 : 1 + self.size]

        self._by_rows(part)
        return combined

    def restart(self, mixtures: Floats) -> None:
        def part(rows: slice) -> None:
            vectors = self._vectors(rows)[1:]
            vectors[: len(mixtures)] = mixtures @ vectors[: self.size]

        self._by_rows(part)
        self._recent, self.size = 0, len(mixtures)

    def _vectors(self, rows: slice) -> Floats:
        """Their parts for one stretch of rows. These lie together, or `dot` would copy them."""
        return self._memory[rows].reshape(self._memory.shape[1], -1)

    def _by_rows(self, work: Callable[[slice], Any]) -> list[Any]:
        return by_rows(work, len(self._memory), self._scheduler)
