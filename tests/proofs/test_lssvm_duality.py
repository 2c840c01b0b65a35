"""proofs/lssvm-duality.md"""

import numpy as np
import pytest
import sympy as sp

from lcfamily import LSSVM, geometry
from tests.proofs.common import (
    QUERIES,
    TOL,
    Slabs,
    assert_close,
    assert_identity,
    matrix,
    sample,
    signed_multipliers,
)
from tests.support import optimum


def test_the_feature_map():
    lam, w, x, z = sp.Symbol("lam", positive=True), matrix("w", 2), matrix("x", 2), matrix("z", 2)
    Q, local = [matrix("p", 1, 2), matrix("q", 2, 2)], [matrix("a", 2), matrix("b", 2)]
    M = [root.T * root for root in Q]

    def phi(point, region):
        own = (Q[m] * point * int(m == region) for m in range(2))
        return sp.Matrix.vstack(M[region] * point / sp.sqrt(lam), *own)

    u = sp.Matrix.vstack(sp.sqrt(lam) * w, *(Q[m] * (local[m] - w) for m in range(2)))
    coupling = sum((w - local[m]).dot(M[m] * (w - local[m])) for m in range(2))
    assert_identity(u.dot(u), lam * w.dot(w) + coupling)
    for k in range(2):
        assert_identity(u.dot(phi(x, k)), local[k].dot(M[k] * x))
        for m in range(2):
            kernel = x.dot(M[k] * M[m] * z) / lam + int(k == m) * x.dot(M[k] * z)
            assert_identity(phi(x, k).dot(phi(z, m)), kernel)


def test_the_metric_acts_through_the_regions_gram_matrix():
    X, rho, c = matrix("x", 3, 2), sp.Symbol("rho"), sp.Symbol("c")
    M, A = rho * sp.eye(2) + c * X.T * X / 3, rho * sp.eye(3) + c * X * X.T / 3
    assert_identity(X * M, A * X)


@pytest.mark.parametrize("kind", ["linear", "rbf"])
@pytest.mark.parametrize(("rho", "constant"), [(0.0, False), (0.5, True)])
def test_the_fit_follows_the_kernel_form_in_seen_and_unseen_regions(kind, rho, constant):
    (X, y), lam, partition = sample(), 0.7, Slabs((0.0, 5.0))
    Z = np.vstack([QUERIES, QUERIES[:5] * [0, 1, 1] + [5.1, 0, 0]])
    model = LSSVM.paper(kernel=kind, gamma=0.1, lam=lam, partition=partition, tol=TOL)
    model.set_params(shrinkage=rho, fit_intercept=constant).fit(X, y)
    assert optimum(model.primal(X, y)) == pytest.approx(model.certificate_.primal, rel=1e-6)
    assert optimum(model.dual(X, y)) == pytest.approx(model.certificate_.primal, rel=1e-6)

    kernel, region, place = geometry.Kernel(kind, 0.1), partition.predict(X), partition.predict(Z)
    assert set(place) - set(region) == {2}
    origin = X.mean(axis=0) * (constant and kind == "linear")
    K, k = kernel(X - origin) + constant, kernel(Z - origin, X - origin) + constant
    same, size = region[:, None] == region, np.bincount(region)[region]
    A = rho * np.eye(len(y)) + (1 - rho) * same * K / size
    beta = signed_multipliers(model, len(y))
    dual_kernel = A @ K @ A / lam + same * (A @ K)
    assert_close(y @ beta - beta @ dual_kernel @ beta / 2, model.certificate_.dual)

    gamma, own = A @ beta / lam, (place[:, None] == region) * k
    local = rho * k @ gamma + own @ ((1 - rho) * K @ gamma / size + A @ beta)
    expected = np.where(place == 2, k @ gamma, local)
    assert_close(model.decision_function(Z)[:-5], expected[:-5])
    assert_close(model.decision_function(Z)[-5:], expected[-5:])


def test_the_pair_has_the_optimum_of_the_formal_example():
    X, y = np.array([[-2.0], [2.0]]), np.array([-1, 1])
    model = LSSVM.paper(lam=2.0, partition=Slabs((5.0,)), tol=TOL).fit(X, y)
    assert_close([96 * model.certificate_.primal, 12 * model.coef_.item()], [1, 1])
