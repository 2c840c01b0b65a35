"""proofs/map-complete-graph.md"""

from itertools import combinations

import numpy as np
import sympy as sp

from lcfamily import LCPSVM, MCLPV_SVM, MCVSVM, geometry
from tests.proofs.common import (
    TOL,
    assert_close,
    assert_differ,
    assert_identity,
    assert_same,
    matrix,
    sample,
    total,
)
from tests.support import both_kernels

COMPLETE = {"n_neighbors": 100, "sigma": np.inf, "tol": TOL}


def test_the_pairs_sum_to_the_mass_times_the_scatter():
    X, q = matrix("x", 3, 2), matrix("q", 3)
    centred = X - sp.ones(3, 1) * q.T * X / sum(q)
    pairs = total(
        q[i] * q[j] * (X.row(i) - X.row(j)).T * (X.row(i) - X.row(j))
        for i, j in combinations(range(3), 2)
    )
    assert_identity(pairs, sum(q) * centred.T * sp.diag(*q) * centred)


def test_the_scatters_on_the_complete_graph():
    X, y = sample()
    q = np.random.default_rng(0).uniform(0.5, 2, len(y))
    data, masses = geometry.Data(X, y, q), [q[y == c].sum() for c in (1, -1)]
    S = [q[y == c].sum() * np.cov(X[y == c].T, aweights=q[y == c], bias=True) for c in (1, -1)]
    correlation = geometry.locality_correlation(data, 14, np.inf)
    preserving = geometry.locality_preserving(data, 14, np.inf)
    assert_close(geometry.scatter_matrix(correlation, X), S[0] + S[1])
    assert_close(geometry.scatter_matrix(preserving, X), masses[0] * S[0] + masses[1] * S[1])
    assert_close(geometry.locality_membership(data, 14, np.inf), np.ones(len(y)))


@both_kernels
def test_lcpsvm_is_mcvsvm_and_mclpv_svm_is_not(kernel):
    X, y = sample()
    X[y < 0] *= [3, 0.3, 1]  # classes of one shape would have nearly proportional scatters
    reference = MCVSVM(kernel=kernel, tol=TOL).fit(X, y)
    assert_same(LCPSVM(kernel=kernel, **COMPLETE).fit(X, y), reference)
    assert_differ(MCLPV_SVM(kernel=kernel, **COMPLETE).fit(X, y), reference)


def test_mclpv_svm_is_mcvsvm_for_classes_of_one_size():
    X, y = (part[6:] for part in sample())
    assert y.sum() == 0
    assert_same(MCLPV_SVM(**COMPLETE).fit(X, y), MCVSVM(tol=TOL).fit(X, y))
    assert_same(MCLPV_SVM.paper(C=9, **COMPLETE).fit(X, y), MCVSVM.paper(tol=TOL).fit(X, y))
