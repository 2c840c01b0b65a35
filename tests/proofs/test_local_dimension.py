"""proofs/local-dimension.md"""

import numpy as np
import sympy as sp
from scipy import linalg

from lcfamily import LSSVM, geometry
from tests.proofs.common import DIFFERENT, TOL, Slabs, assert_close, assert_identity, matrix


def test_the_local_classifier_sees_only_the_regions_span():
    X, w, x = matrix("x", 2, 3), matrix("w", 3), matrix("z", 3)
    S, outside = X.T * X / 2, X.row(0).cross(X.row(1)).T
    assert_identity(w.dot(S * (x + outside)), (X * w).dot(X * x) / 2)


def test_the_ranks_agree():
    X = sp.Matrix([[1, 2, 0, 1], [0, 1, 1, 3], [1, 3, 1, 4]])
    assert (X.T * X / 3).rank() == X.rank() == 2


def test_the_printed_fit_stays_in_the_span_and_the_shrunk_one_does_not():
    X, y = np.random.default_rng(0).normal(size=(8, 5)), np.tile([1, -1], 4)
    X[:, 0] = [1, 2, -1, -2, -1, -2, -3, -1]
    partition = Slabs((0.0,))
    S = geometry.region_correlations(X, partition.predict(X))[1]
    assert np.linalg.matrix_rank(S) == 2
    span = linalg.orth(S)

    def local_normal(rho):
        model = LSSVM.paper(partition=partition, shrinkage=rho, tol=TOL).fit(X, y)
        return model.decision_function(X[0] + np.eye(5)) - model.decision_function(X[:1])

    printed, shrunk = local_normal(0.0), local_normal(0.5)
    assert_close(span @ span.T @ printed, printed)
    assert np.linalg.norm(span @ span.T @ shrunk - shrunk) > DIFFERENT
