"""proofs/map-svm.md"""

import numpy as np
import pytest

from lcfamily import LCPSVM, LSC, MCLPV_SVM, MCVSVM, SVM, geometry
from tests.proofs.common import (
    QUERIES,
    TOL,
    Slabs,
    assert_close,
    assert_differ,
    assert_same,
    sample,
)
from tests.support import both_kernels


@both_kernels
@pytest.mark.parametrize(
    ("method", "params"),
    [
        (MCVSVM, {"shrinkage": 1}),
        (MCVSVM, {"scatter_weight": 0}),
        (MCLPV_SVM, {"shrinkage": 1}),
        (LCPSVM, {"shrinkage": 1, "sigma": np.inf}),
        (LSC, {"partition": Slabs()}),
    ],
)
def test_these_settings_are_the_svm_and_the_defaults_are_not(method, params, kernel):
    X, y = sample()
    plain = SVM(C=0.2, kernel=kernel, tol=TOL).fit(X, y)
    model = method(C=0.2, kernel=kernel, tol=TOL, **params).fit(X, y)
    assert_same(model, plain)
    assert_close(model.certificate_.primal, plain.certificate_.primal)
    assert_differ(method(C=0.2, kernel=kernel, tol=TOL).fit(X, y), plain)


def test_memberships_survive_shrinkage_as_costs():
    X, y = sample()
    model = LCPSVM(shrinkage=1, tol=TOL).fit(X, y)
    costs = geometry.locality_membership(geometry.Data(X, y))
    weighted = SVM(tol=TOL).fit(X, y, sample_weight=costs)
    assert_close(model.decision_function(QUERIES), weighted.decision_function(QUERIES))
    assert_differ(model, SVM(tol=TOL).fit(X, y))
