"""proofs/scatter-duality.md"""

import numpy as np
import pytest
import sympy as sp

from lcfamily import LCPSVM, MCLPV_SVM, MCVSVM, SVM, geometry
from tests.proofs.common import (
    SAME,
    TOL,
    assert_close,
    assert_identity,
    matrix,
    sample,
    signed_multipliers,
    symmetric,
)
from tests.support import optimum, two


def test_the_gap_identity_and_the_duals_gradient():
    X, M, y = matrix("x", 3, 2), symmetric("m", 2), sp.Matrix([1, -1, 1])
    w, beta, b = matrix("w", 2), matrix("beta", 3), sp.Symbol("b")
    best = M.adjugate() * X.T * beta / M.det()
    dual = y.dot(beta) - best.dot(X.T * beta) / 2
    assert_identity(sp.Matrix([dual.diff(entry) for entry in beta]), y - X * best)

    alpha_z = beta.dot(y - X * w - b * sp.ones(3, 1))
    square = (w - best).dot(M * (w - best)) / 2
    assert_identity(w.dot(M * w) / 2 - dual, square - alpha_z - b * sum(beta))


@pytest.mark.parametrize("rho", [0.0, 0.5])
@pytest.mark.parametrize(
    ("method", "operator"),
    [
        (MCVSVM, geometry.within_class),
        (MCLPV_SVM, geometry.locality_preserving),
        (LCPSVM, geometry.locality_correlation),
    ],
)
def test_values_agree_and_the_multipliers_give_w_and_b(method, operator, rho):
    X, y = sample()
    model = method(shrinkage=rho, scatter_scale=4.0, tol=TOL).fit(X, y)
    assert optimum(model.primal(X, y)) == pytest.approx(model.certificate_.primal, rel=1e-6)
    assert optimum(model.dual(X, y)) == pytest.approx(model.certificate_.primal, rel=1e-6)

    data, signed = geometry.Data(X, y), signed_multipliers(model, len(y))
    M = (1 - rho) * geometry.scatter_matrix(operator(data), X) / 4 + rho * np.eye(3)
    w = np.linalg.solve(M, X.T @ signed)
    assert_close(model.coef_[0], w)

    cost, t = model.membership(data), y - X @ w
    up = signed < np.where(y > 0, cost, 0) - SAME
    down = signed > np.where(y > 0, 0, -cost) + SAME
    assert_close(model.intercept_[0], (t[up].max() + t[down].min()) / 2)


def test_an_interval_of_intercepts_and_its_midpoint():
    def objective(b, w=sp.S.Half):
        return w**2 / 2 + (max(0, 1 + w + b) + max(0, 1 - 3 * w - b)) / sp.Integer(4)

    dual = sp.Rational(1, 2) - sp.Rational(1, 2) ** 2 / 2
    optimal = [k for k in range(-10, 3) if objective(sp.Rational(k, 4)) == dual]
    assert optimal == [-6, -5, -4, -3, -2]
    model = SVM(C=0.25, tol=TOL).fit(*two())
    assert_close([model.coef_[0, 0], model.intercept_[0]], [0.5, -1.0])
