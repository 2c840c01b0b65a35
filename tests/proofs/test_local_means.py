"""proofs/local-means.md"""

from itertools import product

import numpy as np
import sympy as sp

from lcfamily import geometry
from tests.proofs.common import assert_close, assert_identity, matrix, sample, symmetric, total

N = 3
PAIRS = list(product(range(N), repeat=2))


def difference(X, i, j):
    return X.row(i) - X.row(j)


def test_the_two_pairwise_forms_of_the_covariance():
    X, Z, centring = matrix("x", N, 2), matrix("z", N, 2), sp.eye(N) - sp.ones(N) / N
    covariance = (centring * X).T * centring * Z
    pairs = total(difference(X, i, j).T * difference(Z, i, j) for i, j in PAIRS)
    triples = total(
        difference(X, i, j).T * difference(Z, i, k) for i, j, k in product(range(N), repeat=3)
    )
    assert_identity(covariance, pairs / (2 * N))
    assert_identity(covariance, triples / N**2)


def test_weighting_the_pairs_gives_the_laplacian_and_the_local_means():
    X, V = matrix("x", N, 2), symmetric("v", N)
    V -= sp.diag(*V.diagonal())
    degree = V * sp.ones(N, 1)
    L = sp.diag(*degree) - V
    pairs = total(V[i, j] * difference(X, i, j).T * difference(X, i, j) for i, j in PAIRS)
    assert_identity(pairs / 2, X.T * L * X)
    for i in range(N):
        mean = (X.row(i) + V.row(i) * X) / (1 + degree[i])
        pulled = total(V[i, j] * difference(X, i, j) for j in range(N)) / (1 + degree[i])
        assert_identity(X.row(i) - mean, pulled)
        assert_identity(pulled, L.row(i) * X / (1 + degree[i]))


def test_the_package_builds_these_scatters():
    X, y = sample()
    squared = ((X[:, None] - X) ** 2).sum(axis=2)
    candidates = np.where((y[:, None] == y) & (squared > 0), squared, np.inf)
    own = candidates <= np.sort(candidates)[:, [2]]
    V = (own | own.T) * np.exp(-squared / 2)
    residuals = X - (X + V @ X) / (1 + V.sum(axis=1))[:, None]

    data = geometry.Data(X, y)
    correlation = geometry.scatter_matrix(geometry.locality_correlation(data, 3, 2.0), X)
    preserving = geometry.scatter_matrix(geometry.locality_preserving(data, 3, 2.0), X)
    assert_close(correlation, residuals.T @ residuals)
    assert_close(preserving, X.T @ (np.diag(V.sum(axis=1)) - V) @ X)


def test_only_the_laplacian_form_charges_for_a_slope_inside_a_path():
    data = geometry.Data(np.arange(7.0)[:, None], np.ones(7))
    R = geometry.locality_correlation(data, 1, np.inf)
    B = geometry.locality_preserving(data, 1, np.inf)
    assert_close(geometry.scatter_matrix(R, data.X), [[0.5]])
    assert_close(geometry.scatter_matrix(B, data.X), [[6.0]])
