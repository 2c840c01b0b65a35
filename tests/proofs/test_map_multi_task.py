"""proofs/map-multi-task.md"""

import numpy as np
import pytest
import sympy as sp

from lcfamily import LSSVM, SVM, geometry
from tests.proofs.common import (
    QUERIES,
    TOL,
    Slabs,
    assert_close,
    assert_identity,
    assert_same,
    matrix,
    sample,
)
from tests.support import both_kernels


@pytest.mark.parametrize("L", [1, 2, 3])
def test_eliminating_the_global_classifier(L):
    lam, w, local = sp.Symbol("lam"), sp.Symbol("w"), matrix("w", L)
    mean = sum(local) / L
    assert_identity(
        lam * w**2 + sum((v - w) ** 2 for v in local),
        (lam + L) * (w - L * mean / (lam + L)) ** 2
        + sum((v - mean) ** 2 for v in local)
        + lam * L / (lam + L) * mean**2,
    )


@pytest.mark.parametrize("kind", ["linear", "rbf"])
def test_lssvm_nlc_is_the_svm_on_the_multi_task_kernel(kind):
    (X, y), partition, kernel = sample(), Slabs((-0.3, 0.6)), geometry.Kernel(kind, 0.3)

    def multi_task(Z):
        return kernel(Z, X) * (1 / 0.4 + (partition.predict(Z)[:, None] == partition.predict(X)))

    model = LSSVM.paper(shrinkage=1, lam=0.4, kernel=kind, gamma=0.3, partition=partition, tol=TOL)
    plain = SVM(kernel="precomputed", fit_intercept=False, tol=TOL).fit(multi_task(X), y)
    assert model.fit(X, y).n_regions_ == [3]
    assert_close(model.decision_function(QUERIES), plain.decision_function(multi_task(QUERIES)))


@both_kernels
@pytest.mark.parametrize("lam", [0.25, 3.0])
def test_one_region_is_an_svm_at_a_larger_cost(kernel, lam):
    X, y = sample()
    model = LSSVM.paper(C=0.2, shrinkage=1, lam=lam, kernel=kernel, partition=Slabs(), tol=TOL)
    plain = SVM(C=0.2 * (1 + 1 / lam), kernel=kernel, fit_intercept=False, tol=TOL).fit(X, y)
    assert_same(model.fit(X, y), plain)
    assert_close(model.certificate_.primal * (1 + 1 / lam), plain.certificate_.primal)
    if kernel == "linear":
        assert_close(np.ravel(model.coef_) * (1 + lam), plain.coef_[0])
