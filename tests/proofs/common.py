"""Symbols, small data and readings of a fit that the proofs' tests share."""

import numpy as np
import sympy as sp
from sklearn.base import BaseEstimator

from tests.support import assert_same_decisions, queries

TOL = 1e-9
"""The certified gap of every fit here."""

SAME, DIFFERENT = 1e-5, 1e-2
"""Decision values agree within the first, and a counter-example must exceed the second."""

QUERIES = queries()


def matrix(name, rows, columns=1):
    return sp.Matrix(rows, columns, lambda i, j: sp.Symbol(f"{name}{i}{j}", real=True))


def symmetric(name, size):
    return sp.Matrix(size, size, lambda i, j: sp.Symbol(f"{name}{min(i, j)}{max(i, j)}", real=True))


def total(matrices):
    first, *rest = matrices
    return sum(rest, first)


def assert_identity(left, right):
    """Two rational expressions, or matrices of them, are equal and are not just 0."""
    left, right = sp.Matrix([left]), sp.Matrix([right])
    assert any(sp.expand(sp.numer(sp.together(entry))) != 0 for entry in left)
    assert all(sp.expand(sp.numer(sp.together(entry))) == 0 for entry in left - right)


def sample():
    """24 overlapping points in 3 dimensions: unequal classes, off centre, and without ties."""
    y = np.repeat([1, -1], [15, 9])
    noise = np.random.default_rng(3).normal(size=(24, 3)) @ [[1, 0.5, 0], [0, 1.5, 0], [0, 0, 0.6]]
    return noise + 0.5 * y[:, None] + [0.0, -0.3, 0.8], y


def signed_multipliers(model, n):
    """yᵢαᵢ for each of n rows."""
    signed = np.zeros(n)
    signed[model.support_] = model.dual_coef_[0]
    assert signed.any()
    return signed


def assert_close(actual, expected):
    assert np.abs(expected).max() > DIFFERENT, "values near 0 would make this comparison empty"
    np.testing.assert_allclose(actual, expected, atol=SAME, rtol=0)


def assert_same(a, b):
    assert_same_decisions(a, b, QUERIES, atol=SAME)


def assert_differ(a, b):
    assert np.abs(a.decision_function(QUERIES) - b.decision_function(QUERIES)).max() > DIFFERENT


class Slabs(BaseEstimator):
    """Regions cut along the first feature. Without cuts there is one region."""

    def __init__(self, cuts=()):
        self.cuts = cuts

    def fit(self, X, y=None):
        return self

    def predict(self, X):
        return np.searchsorted(self.cuts, X[:, 0])
