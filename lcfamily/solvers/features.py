"""The canonical problem's vectors φᵢ, given explicitly or by their Gram matrix.

A primal *point* is u itself for `Vectors`, and the coefficients of u = Σ βᵢφᵢ for `Gram`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import linalg

from lcfamily import arrays
from lcfamily.arrays import EPS, Array, Matrix

# The rounding of a sum, as a share of the sum of its terms' magnitudes. The worst case grows with
# the number of terms, but roundings in BLAS's blocked sums mostly cancel and stay well below this.
ROUNDING = 4 * EPS


class Rounded(NamedTuple):
    """A computed value, and an allowance for its rounding."""

    value: Array | float
    error: Array | float


@dataclass(frozen=True, eq=False)
class Vectors:
    """φᵢ as the rows of a dense or CSR `matrix`."""

    matrix: Matrix

    @cached_property
    def squared_norms(self) -> Array:
        return arrays.squared_norms(self.matrix)

    @cached_property
    def column_sizes(self) -> Array:
        """The largest magnitude in each column."""
        low, high = arrays.column_range(self.matrix)
        return np.maximum(high, -low)

    def point(self, beta: Array) -> Array:
        """The point Σ βᵢφᵢ."""
        return beta @ self.matrix

    def evaluate(self, point: Array) -> tuple[Rounded, Rounded]:
        """u·φᵢ for each row, and ‖u‖²."""
        norm = float(point @ point)
        values = Rounded(self.matrix @ point, ROUNDING * self.column_sizes @ np.abs(point))
        return values, Rounded(norm, ROUNDING * norm)

    def squared_norm_of_sum(self, beta: Array) -> Rounded:
        """‖Σ βᵢφᵢ‖²."""
        u, error = np.abs(self.point(beta)), ROUNDING * np.abs(beta).sum() * self.column_sizes
        return Rounded(u @ u, (2 * u + error) @ error + ROUNDING * (u @ u))

    def spectrum(self, rows: Array, centre: bool) -> tuple[Array, Array]:
        """The nonzero eigenvalues, and their eigenvectors, of these rows' Gram matrix."""
        block = self.matrix[rows]
        if len(rows) < block.shape[1] / 4:
            return _spectrum(arrays.dense(block @ block.T), centre)
        block = arrays.dense(block)
        noise = len(rows) * EPS * np.linalg.norm(block)
        vectors, singular, _ = linalg.svd(block - centre * block.mean(axis=0), full_matrices=False)
        return singular[singular > noise] ** 2, vectors[:, singular > noise]


@dataclass(frozen=True, eq=False)
class Gram:
    """φᵢ·φⱼ as the entries of a positive semidefinite `matrix`.

    Where it was derived from a larger matrix, `source` is that one's diagonal, whose size then
    sets the rounding.
    """

    matrix: Array
    source: Array | float = 0.0

    @cached_property
    def squared_norms(self) -> Array:
        return np.maximum(self.matrix.diagonal(), 0)

    def point(self, beta: Array) -> Array:
        """The point Σ βᵢφᵢ."""
        return beta.copy()

    def evaluate(self, point: Array) -> tuple[Rounded, Rounded]:
        """u·φᵢ for each row, and ‖u‖²."""
        values, norms = self.matrix @ point, np.sqrt(np.maximum(self.squared_norms, self.source))
        reach = norms @ np.abs(point)
        return Rounded(values, ROUNDING * reach * norms), Rounded(
            point @ values, ROUNDING * reach**2
        )

    def squared_norm_of_sum(self, beta: Array) -> Rounded:
        """‖Σ βᵢφᵢ‖²."""
        return self.evaluate(beta)[1]

    def spectrum(self, rows: Array, centre: bool) -> tuple[Array, Array]:
        """The nonzero eigenvalues, and their eigenvectors, of these rows' Gram matrix."""
        return _spectrum(self.matrix[np.ix_(rows, rows)], centre)


Features: TypeAlias = Vectors | Gram


def _spectrum(K: Array, centre: bool) -> tuple[Array, Array]:
    noise = 2 * ROUNDING * np.trace(K)
    if centre:
        K = K - K.mean(axis=0)
        K -= K.mean(axis=1, keepdims=True)
    eigenvalues, vectors = linalg.eigh(K, driver="evd")
    return eigenvalues[eigenvalues > noise], vectors[:, eigenvalues > noise]
