"""proofs/whitening.md"""

import numpy as np
import pytest
from scipy import linalg

from lcfamily import MCVSVM, SVM, geometry
from tests.proofs.common import (
    QUERIES,
    TOL,
    assert_close,
    assert_identity,
    matrix,
    sample,
)


def test_the_change_of_variables():
    T, w, x, z = matrix("t", 2, 2), matrix("w", 2), matrix("x", 2), matrix("z", 2)
    M, u, whiten = T.T * T, T * w, T.T.adjugate() / T.det()
    assert_identity(u.dot(u), w.dot(M * w))
    assert_identity(u.dot(whiten * x), w.dot(x))
    assert_identity((whiten * x).dot(whiten * z), x.dot(M.adjugate() * z) / M.det())


@pytest.mark.parametrize("root", [linalg.sqrtm, linalg.cholesky])
@pytest.mark.parametrize("form", ["default", "printed", "weight"])
def test_a_scatter_method_is_the_svm_on_whitened_rows(form, root):
    X, y = sample()
    S = geometry.scatter_matrix(geometry.within_class(geometry.Data(X, y)), X)
    model, M = {
        "default": (MCVSVM(tol=TOL), (S * np.trace(S) / np.trace(S @ S) + np.eye(3)) / 2),
        "printed": (MCVSVM.paper(tol=TOL), 2 * S),
        "weight": (MCVSVM(scatter_weight=0.3, tol=TOL), np.eye(3) + 0.3 * S),
    }[form]
    inverse = np.linalg.inv(root(M))
    plain = SVM(tol=TOL).fit(X @ inverse, y)
    model.fit(X, y)
    assert_close(model.decision_function(QUERIES), plain.decision_function(QUERIES @ inverse))
    assert_close(model.certificate_.primal, plain.certificate_.primal)
