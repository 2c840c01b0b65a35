"""Kernels, and the checks that a kernel matrix from outside must pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from lcfamily import arrays, checks
from lcfamily.arrays import EPS, Array, ArrayLike, Matrix

NAMES = ("linear", "rbf", "poly", "precomputed")

# A kernel matrix may have passed through float32. Defects of this relative size are its
# rounding, and anything larger is a wrong matrix.
_FLOAT32_ROUNDING = 32 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Kernel:
    """k(x, z), with the parameters of scikit-learn's `SVC`.

    `kind` is "linear" for x·z, "rbf" for exp(−γ‖x − z‖²), "poly" for (γ x·z + coef0)^degree,
    "precomputed", or a function of two matrices that returns the matrix of values.

    >>> Kernel("poly", gamma=1.0, degree=2, coef0=1.0)([[1.0, 2.0]], [[3.0, 0.0], [0.0, 1.0]])
    array([[16.,  9.]])
    """

    kind: str | Callable[[Matrix, Matrix], ArrayLike] = "linear"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.kind):
            checks.choice("kernel", self.kind, NAMES, also="a callable")
        checks.number("gamma", self.gamma, above=0, also="'scale' or 'auto'")
        checks.integer("degree", self.degree, least=0)
        checks.number("coef0", self.coef0)

    @classmethod
    def for_data(
        cls,
        X: Matrix,
        weight: Array,
        kind: str | Callable,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
    ) -> Self:
        """Settle γ: "auto" is 1/d, and "scale" is that over the weighted variance of all of X."""
        d = X.shape[1]
        if gamma == "scale" and kind in ("rbf", "poly"):
            level = np.full(d, arrays.mean(X, weight).mean())
            total = np.average(arrays.spread(X, weight, level), weights=weight)
            gamma = 1 / total if total > d * (16 * EPS * level[0]) ** 2 else 1.0
        elif gamma in ("scale", "auto"):
            gamma = 1 / d
        return cls(kind, gamma, degree, coef0)  # type: ignore[arg-type]

    @property
    def uses_gamma(self) -> bool:
        return self.kind in ("rbf", "poly")

    @property
    def is_positive(self) -> bool:
        """Whether every matrix of this kernel is known to be positive semidefinite."""
        return self.kind in ("linear", "rbf") or (self.kind == "poly" and self.coef0 >= 0)

    def __call__(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        """The matrix of k(a, b) over the rows of A and of B, or of A with itself."""
        A = arrays.as_matrix(A)
        return self.values(A, A if B is None else arrays.as_matrix(B))

    def values(self, A: Matrix, B: Matrix) -> Array:
        """As calling the kernel, for matrices that are already valid."""
        if self.kind == "precomputed":
            raise ValueError("kernel='precomputed' has no formula to evaluate: pass its matrix.")
        with np.errstate(over="ignore", invalid="ignore"):
            if callable(self.kind):
                K = np.array(arrays.dense(self.kind(A, B)), dtype=np.float64)
            elif self.kind == "rbf":
                K = _squared_distances(A, B)
                K *= -self.gamma
                np.exp(K, out=K)
            else:
                K = arrays.dense(A @ B.T)
                if self.kind == "poly":
                    K = (self.gamma * K + self.coef0) ** self.degree
        if K.shape != (A.shape[0], B.shape[0]):
            raise ValueError(
                f"The kernel returned shape {K.shape} for {A.shape[0]} and {B.shape[0]} rows: it "
                "must take two matrices and return one value for each pair of rows."
            )
        if not np.isfinite(K).all():
            raise ValueError(
                f"kernel={self.kind!r} gave NaN or infinity. If it overflowed, scale the features."
            )
        return K


def _squared_distances(A: Matrix, B: Matrix) -> Array:
    same = A is B
    origin = arrays.near_origin(B, np.ones(B.shape[0]))  # a common offset would cancel badly
    B = arrays.shifted(B, origin)
    A = B if same else arrays.shifted(A, origin)
    D = arrays.dense(A @ B.T)
    D *= -2
    D += arrays.squared_norms(A)[:, None]
    D += arrays.squared_norms(B)
    if same:
        np.fill_diagonal(D, 0)
    return np.maximum(D, 0, out=D)


def checked_gram(K: Array) -> Array:
    """K as a symmetric, positive semidefinite matrix, or an error if it is not one.

    Defects no larger than float32 rounding are removed by taking the nearest such matrix.
    """
    asymmetry = np.abs(K - K.T)
    if asymmetry.max() > _FLOAT32_ROUNDING * np.abs(K).max():
        i, j = np.unravel_index(asymmetry.argmax(), K.shape)
        raise ValueError(
            f"The kernel matrix is asymmetric: K[{i}, {j}] = {K[i, j]:.6g} and "
            f"K[{j}, {i}] = {K[j, i]:.6g}. Use a kernel with k(x, z) = k(z, x)."
        )
    K = (K + K.T) / 2
    size = np.linalg.norm(K)
    if linalg.lapack.dpotrf(K + 8 * EPS * size * np.eye(len(K)))[1] == 0:
        return K
    eigenvalues, vectors = linalg.eigh(K)
    if eigenvalues[0] < -_FLOAT32_ROUNDING * size:
        raise ValueError(
            f"The kernel matrix is indefinite, with eigenvalues from {eigenvalues[0]:.3g} to "
            f"{eigenvalues[-1]:.3g}, so the problem is not convex. Use a positive semidefinite "
            "kernel."
        )
    root = vectors * np.sqrt(np.maximum(eigenvalues, 0))
    return root @ root.T


def gram_root(K: Array) -> Array:
    """Φ with ΦΦᵀ = K up to rounding, and as many columns as K has rank (at least one)."""
    factor, pivots, rank, _ = linalg.lapack.dpstrf(K, lower=True)
    root = np.zeros((len(K), max(rank, 1)))
    root[pivots - 1, :rank] = np.tril(factor[:, :rank])
    return root
