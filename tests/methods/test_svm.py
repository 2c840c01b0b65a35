import numpy as np
import pytest
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from lcfamily import SVM
from tests.support import blobs, queries, three_blobs


@pytest.mark.parametrize("data", [blobs, three_blobs])
@pytest.mark.parametrize(
    "params",
    [
        {"kernel": "linear"},
        {"kernel": "rbf"},
        {"kernel": "rbf", "gamma": "auto", "class_weight": "balanced"},
        {"kernel": "poly", "degree": 2, "coef0": 1.0},
        {"kernel": laplacian_kernel},
    ],
    ids=["linear", "rbf", "balanced", "poly", "callable"],
)
def test_agrees_with_svc(data, params):
    X, y = data()
    Q = queries(X.shape[1])
    ours = SVM(C=2.0, **params).fit(X, y)
    theirs = SVC(C=2.0, tol=1e-9, break_ties=True, **params).fit(X, y)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    np.testing.assert_array_equal(ours.n_support_, theirs.n_support_)
    np.testing.assert_array_equal(ours.support_vectors_, X[theirs.support_])
    np.testing.assert_array_equal(ours.predict(Q), theirs.predict(Q))
    # libsvm holds kernel values in float32.
    np.testing.assert_allclose(ours.decision_function(Q), theirs.decision_function(Q), atol=1e-4)
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-3)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)
    np.testing.assert_allclose(ours.class_weight_, theirs.class_weight_)
    if params["kernel"] == "linear":
        np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    else:
        assert not hasattr(ours, "coef_")


def test_blobs_have_the_known_optimum():
    assert SVM().fit(*blobs()).certificate_.primal == pytest.approx(14.077246, abs=1e-6)


def test_an_interval_of_intercepts_gives_its_midpoint():
    # Both multipliers sit at C, w = 0.2, and any b from −1.2 to 0.4 is optimal.
    model = SVM(C=0.1).fit([[1.0], [3.0]], [-1, 1])
    assert model.intercept_[0] == pytest.approx(-0.4)


def test_precomputed_kernel_with_zero_weights_and_cross_validation():
    X, y = three_blobs()
    K, weight = rbf_kernel(X, gamma=0.5), np.arange(len(y)) % 3
    direct, given = SVM(kernel="rbf", gamma=0.5), SVM(kernel="precomputed")
    np.testing.assert_allclose(
        given.fit(K, y, weight).decision_function(K),
        direct.fit(X, y, weight).decision_function(X),
        atol=1e-8,
    )
    np.testing.assert_array_equal(
        cross_val_predict(given, K, y, cv=3), cross_val_predict(direct, X, y, cv=3)
    )
