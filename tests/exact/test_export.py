from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine, make_classification
from sklearn.preprocessing import scale

import lcfamily
from lcfamily import LCPSVM, LSC, LSSVM, MCVSVM, SVM, ExpectedLSSVM, catalogue
from lcfamily.exact import describe, digests, dual, export, simplex, verify
from tests.support import blobs, every_method, three_blobs, two

NOT_PIECEWISE = {
    "DWD": "power",
    "GranularBallSVM": "norm",
    "KernelLogistic": "logistic",
    "MinimaxProbabilityMachine": "norm",
    "RobustSVM": "norm",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.json"


def assert_exported_tightly(model, X, y, path, weight=None, side=None):
    found = export(model.fit(X, y, weight, side=side), X, y, path, weight, side)
    assert verify(path) == found
    for bounds, certificate in zip(found, model.certificates_, strict=True):
        assert bounds.lower <= bounds.upper
        assert bounds.gap < 1e-9
        assert float(bounds.upper) == pytest.approx(certificate.primal, rel=1e-9)


@every_method
@pytest.mark.parametrize("data", [blobs, three_blobs])
@pytest.mark.parametrize("printed", [False, True])
def test_exact_bounds_confirm_the_certificates(method, data, printed, path):
    if method is ExpectedLSSVM:
        pytest.skip("its kernel is never linear")
    X, y = data()
    model = (method.paper if printed else method)(C=3.0, tol=1e-10)
    model.set_params(**{"n_partitions": 2} if getattr(model, "n_partitions", 1) > 1 else {})
    assert_exported_tightly(model, X, y, path, weight=np.arange(len(y)) % 4)


@pytest.mark.filterwarnings("ignore::lcfamily.DiscardedSignalWarning")
@pytest.mark.parametrize(
    "model", [LCPSVM(), MCVSVM.paper(), LSSVM.paper(), LSC(fit_intercept=False)], ids=repr
)
def test_few_samples(model, path):
    X = np.random.default_rng(0).normal(size=(10, 30))
    assert_exported_tightly(model.set_params(tol=1e-10), X, np.arange(10) % 2, path)


def test_several_labels_with_a_constant_one(path):
    X, y = blobs()
    assert_exported_tightly(MCVSVM(tol=1e-10), X, np.column_stack([y > 0, y > 5]), path)


def test_sparse_rows(path):
    X, y = blobs()
    assert_exported_tightly(SVM(tol=1e-10), sparse.csr_array(X * (X > 0)), y, path)


def test_two_points_bracket_exactly_one_half(path):
    [bounds] = export(SVM(C=10).fit(*two()), *two(), path)
    assert bounds.lower <= Fraction(1, 2) <= bounds.upper


def test_refusals_leave_an_existing_file_alone(path):
    X, y = blobs()
    path.write_text("earlier")
    for arguments, message in [
        ((SVM(kernel="rbf").fit(X, y), X, y), "kernel='linear'"),
        ((SVM().fit(X, y), X[::-1], y), "pass the X, y"),
        ((SVM().fit(X, y), X[1:], y[1:]), "pass the X, y"),
        ((SVM().fit(X, y).set_params(C=1.1), X, y), "pass the X, y"),
        ((catalogue.LeastSquaresSVM(kernel="linear").fit(X, y), X[1:], y[1:]), "pass the X, y"),
        ((SVM().fit(X, y), np.ones((700_000, 3)), np.arange(700_000) % 2), "limit is 2,000,000"),
    ]:
        with pytest.raises(ValueError, match=message):
            export(*arguments, path)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("method", [MCVSVM, LSSVM.paper])
def test_a_rough_fit_keeps_its_own_upper_bound(method, path):
    X = np.random.default_rng(0).normal(size=(1500, 4)) * [1, 2, 3, 4]
    y = X[:, 0] + X[:, 1] * X[:, 2] > 0
    model = method(C=10.0, tol=0.05).fit(X, y)
    [bounds] = export(model, X, y, path)
    assert bounds.gap > 1e-6
    assert float(bounds.upper) == pytest.approx(model.certificate_.primal, rel=1e-9)
    tight = model.set_params(tol=1e-10).fit(X, y).certificate_
    assert float(bounds.lower) == pytest.approx(tight.primal, rel=1e-9)


@pytest.mark.parametrize("name", catalogue.__all__)
def test_the_catalogue(name, path):
    model, (X, y) = getattr(catalogue, name)(kernel="linear", tol=1e-10), blobs()
    X, y, weight = X[::2], (y[::2] > 0) * 1, 1 + np.arange(30) % 3
    if isinstance(model, lcfamily.Regressor):
        y = X[:, 0] + np.sin(3 * X[:, 1])
    elif isinstance(model, lcfamily.OutlierDetector):
        X = X + 3
    elif model.semi_supervised:
        y[::5] = -1
    elif model.multi_class == "joint":
        y = y + (X[:, 0] > 1)
    if name in NOT_PIECEWISE:
        with pytest.raises(ValueError, match=f"not piecewise .* because of {NOT_PIECEWISE[name]}"):
            export(model.fit(X, y), X, y, path)
    else:
        assert_exported_tightly(model, X, y, path, weight, side=X[:, :2] ** 2)


def with_term(term, constraint=None, ridge=0.5):
    class Variant(lcfamily.Classifier):
        C: float = 0.7

        def problem(self, s):
            f = s.function()
            z = 1 - cp.multiply(s.y, f.values)
            cost = ridge * f.squared_norm + s.C * (s.q @ cp.pos(z)) + cp.sum(term(f, z, s))
            return cp.Problem(cp.Minimize(cost), [constraint(f, z)] if constraint else [])

    return Variant(tol=1e-9)


P = np.array([[2.0, 1, 0], [1, 2, 0], [0, 0, 0.5]])
TERMS = {
    "huber": lambda f, z, s: cp.huber(z, 0.4),
    "huber of a hinge": lambda f, z, s: cp.huber(cp.pos(z), s.C),
    "three pieces": lambda f, z, s: cp.maximum(z, 2 * z - 1, -z / 3),
    "two unrelated pieces": lambda f, z, s: cp.maximum(cp.abs(z) - 0.5, f.b),
    "minimum": lambda f, z, s: -cp.minimum(z, 0.2, -z),
    "largest": lambda f, z, s: cp.max(z) - cp.min(f.w),
    "along an axis": lambda f, z, s: cp.max(cp.reshape(z, (5, 4), order="C"), axis=0) / s.C,
    "norms": lambda f, z, s: cp.norm_inf(f.w - 1) + cp.square(cp.norm1(f.w)) + cp.tv(f.w),
    "the largest few": lambda f, z, s: cp.sum_largest(z, 3),
    "quadratic forms": lambda f, z, s: cp.quad_form(f.w, P) - cp.quad_form(f.w - 1, -P),
    "a product from the right": lambda f, z, s: cp.sum_squares(f.w @ P[:, :2] - 1),
    "a stack": lambda f, z, s: cp.quad_over_lin(cp.hstack([cp.cumsum(f.w), 2.0, f.b]), 1 + s.C),
    "a norm with no weight": lambda f, z, s: (s.C - 0.7) * f.norm,
    "a squared norm": lambda f, z, s: cp.square(3 * cp.norm(f.w - 1)),
}


@pytest.mark.parametrize("name", TERMS)
def test_each_atom(name, path):
    assert_exported_tightly(with_term(TERMS[name]), *(part[::3] for part in blobs()), path)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda f, z: 3 * f.w[0] + 7 * f.w[1] == 0.1,
        lambda f, z: cp.norm1(f.w) <= 0.3,
        lambda f, z: cp.pos(z) + cp.abs(f.b) <= 1.2,
    ],
)
@pytest.mark.parametrize("ridge", [0.0, 0.5])
def test_constraints_and_linear_programmes(constraint, ridge, path):
    model = with_term(lambda f, z, s: cp.norm1(f.w) / 10, constraint, ridge)
    assert_exported_tightly(model, *(part[::3] for part in blobs()), path)


def test_a_quadratic_constraint_is_refused(path):
    model = with_term(lambda f, z, s: 0, lambda f, z: f.squared_norm <= 0.1).fit(*blobs())
    with pytest.raises(ValueError, match="because of a square inside a constraint or a maximum"):
        export(model, *blobs(), path)


@pytest.mark.parametrize(
    ("C", "size", "shift"), [(np.inf, 1, 0), (1e10, 1, 0), (1, 1e6, 0), (1, 1, 1e5), (1e-8, 1, 0)]
)
def test_hard_margins_and_bad_scales(C, size, shift, path):
    X, y = blobs()
    X = (X + 2 * (C > 1) * y[:, None]) * size + shift
    model = SVM(C=C, tol=1e-9).fit(X, y)
    [bounds] = export(model, X, y, path)
    assert bounds.gap < 1e-8
    assert model.certificate_.dual <= bounds.upper
    assert bounds.lower <= model.certificate_.primal


@pytest.mark.filterwarnings("ignore::lcfamily.ConvergenceWarning")
def test_a_metric_that_squares_the_datas_bad_scales_still_has_a_useful_bound(path):
    X, y = load_wine(return_X_y=True)
    [bounds] = export(LSSVM.paper(tol=1e-9).fit(X, y == 1), X, y == 1, path)
    assert bounds.gap < 0.05


def test_redundant_features_in_a_metric(path):
    """Exact pivoting can magnify a small slope a great deal here."""
    X, y = make_classification(200, 30, n_informative=12, flip_y=0.05, random_state=200)
    assert_exported_tightly(LCPSVM(), scale(X), y, path)


def test_a_poor_dual_solution_gives_true_bounds_and_a_warning(path, monkeypatch):
    monkeypatch.setattr(dual, "run", lambda *_: None)
    with pytest.warns(lcfamily.ConvergenceWarning, match="not solved accurately"):
        [bounds] = export(SVM().fit(*blobs()), *blobs(), path)
    assert verify(path) == [bounds]
    assert bounds.lower < 14.077246 < bounds.upper + 1e-6


def test_too_much_exact_work_is_refused(path, monkeypatch):
    monkeypatch.setattr(simplex, "_MOST_WORK", 20)
    model = with_term(lambda f, z, s: cp.norm1(f.w) / 10, ridge=0.0).fit(*blobs())
    with pytest.raises(ValueError, match="too large to solve"):
        export(model, *blobs(), path)


def test_a_digest_ties_the_file_to_a_model_and_its_data(path):
    X, y = blobs()
    model = MCVSVM().fit(X, y)
    export(model, X, y, path)
    [own] = digests(model, X, y)
    assert own in describe(path)
    assert digests(MCVSVM(tol=0.5, solver="OSQP").fit(X, y), X, y) == [own]
    others = (MCVSVM(C=1 + 1e-15), X), (SVM(), X), (MCVSVM(), np.where(X > 2, X + 1e-9, X))
    assert all(digests(other.fit(Z, y), Z, y) != [own] for other, Z in others)
