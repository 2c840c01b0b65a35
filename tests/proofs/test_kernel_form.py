"""proofs/kernel-form.md"""

import numpy as np
import pytest
import sympy as sp

from lcfamily import LCPSVM, MCLPV_SVM, MCVSVM, SVM, geometry
from tests.proofs.common import (
    QUERIES,
    TOL,
    assert_close,
    assert_identity,
    matrix,
    sample,
    symmetric,
)


def test_the_metric_passes_through_the_rows():
    X, G, rho = matrix("x", 2, 3), symmetric("g", 2), sp.Symbol("rho")
    assert_identity((rho * sp.eye(3) + X.T * G * X) * X.T, X.T * (rho * sp.eye(2) + G * X * X.T))


def test_the_traces_come_from_gram_products():
    X, H = matrix("x", 2, 3), symmetric("h", 2)
    S, HK = X.T * H * X, H * X * X.T
    assert_identity(S.trace(), HK.trace())
    assert_identity((S * S).trace(), (HK * HK).trace())


def test_the_deformed_kernel_where_the_gram_matrix_is_singular():
    X, R = sp.Matrix([[1, 2], [0, -1], [3, 1]]), sp.Matrix([[1, -1, 0], [0, 2, -2]])
    K, G, rho = X * X.T, R.T * R / 5, sp.Rational(1, 3)
    assert K.det() == 0
    assert_identity(
        X * (rho * sp.eye(2) + X.T * G * X).inv() * X.T, K * (rho * sp.eye(3) + G * K).inv()
    )


def test_any_multipliers_of_the_scatter_bound_the_deformed_norm():
    X, R = sp.Matrix([[1, 2], [0, -1], [3, 1]]), sp.Matrix([[1, -1, 0], [0, 2, -2]])
    K, c, rho = X * X.T, sp.Rational(1, 5), sp.Rational(1, 3)
    deformed = K * (rho * sp.eye(3) + c * R.T * R * K).inv()
    beta, e = matrix("b", 3, 1), matrix("e", 2, 1)
    gamma = c * R * deformed * beta + e
    rest = beta - R.T * gamma
    assert_identity(
        rest.T * K * rest / rho + gamma.T * gamma / c,
        beta.T * deformed * beta + e.T * R * K * R.T * e / rho + e.T * e / c,
    )


@pytest.mark.parametrize("method", [MCVSVM, MCLPV_SVM, LCPSVM])
def test_a_kernel_method_is_the_svm_on_the_deformed_kernel(method):
    X, y = sample()
    model = method(kernel="rbf", gamma=0.3, shrinkage=0.2, tol=TOL).fit(X, y)
    data, kernel, identity = geometry.Data(X, y), geometry.Kernel("rbf", 0.3), np.eye(len(y))
    K, H = kernel(X), geometry.scatter_matrix(model.scatter(data), identity)
    nu = np.trace(H @ K @ H @ K) / np.trace(H @ K)
    assert model.scatter_scale_ == pytest.approx(nu, rel=1e-10)

    inverse = np.linalg.inv(0.2 * identity + 0.8 / nu * H @ K)
    plain = SVM(kernel="precomputed", tol=TOL)
    plain.fit(K @ inverse, y, sample_weight=np.ones(len(y)) * model.membership(data))
    assert_close(
        model.decision_function(QUERIES), plain.decision_function(kernel(QUERIES, X) @ inverse)
    )
