"""Dropping candidates saves fits, and never changes the choice."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from lcfamily import SVM, compare
from lcfamily.catalogue import NuSVM
from lcfamily.study import Holdout
from lcfamily.study.rows import FoldData
from lcfamily.study.tuning import choose
from tests.support import noisy

ROWS = 6


class Scripted(ClassifierMixin, BaseEstimator):
    """On fold f it gets `right[f]` rows right. X holds the fold's number."""

    def __init__(self, right=(), heard=None):
        self.right, self.heard = right, heard

    def fit(self, X, y):
        self.heard()
        return self

    def predict(self, X):
        return (np.arange(ROWS) < self.right[X[0, 0]]).astype(int)


def search(right, scorer=None):
    """The choice, the means and the number of fits."""
    fits, y = [], np.ones(ROWS, int)
    rows = [np.full((ROWS, 1), fold) for fold in range(len(right[0]))]
    parts = [lambda X=X: FoldData(X, y, X, y) for X in rows]
    candidates, model = [{"right": each} for each in right], Scripted(heard=lambda: fits.append(1))
    return *choose(model, candidates, parts, {"accuracy": scorer}, np.arange(2), 0), len(fits)


@given(arrays(int, st.tuples(st.integers(1, 8), st.integers(1, 9)), elements=st.integers(3, ROWS)))
def test_the_choice_is_the_first_with_the_best_mean(right):
    best, means, n_fits = search(right)
    expected, finished = (right / ROWS).mean(axis=1), ~np.isnan(means)
    assert best == expected.argmax()
    assert finished[best]
    np.testing.assert_array_equal(means[finished], expected[finished])
    assert n_fits <= right.size


def test_a_candidate_is_fitted_only_while_it_can_win():
    best, means, n_fits = search([[2, 6, 6, 6], [5, 6, 6, 5], [4, 6, 6, 6], [5, 4, 6, 6]])
    assert (best, n_fits) == (1, 1 + 4 + 1 + 2)
    assert np.isnan(means).tolist() == [True, False, True, True]


def test_a_researchers_own_score_has_no_ceiling():
    best, _, n_fits = search([[3, 3], [0, 6]], lambda model, X, y: model.predict(X).sum() ** 2)
    assert (best, n_fits) == (1, 4)


@pytest.mark.parametrize(
    ("model", "name", "values", "n"),
    [
        (SVM(kernel="rbf"), "C", np.geomspace(1e-2, 1e4, 7), 1000),
        (NuSVM(kernel="rbf"), "nu", [0.1, 0.5], 80),
    ],
    ids=["SVM", "stated"],
)
def test_the_choice_is_that_of_scikit_learns_full_search(model, name, values, n):
    X, _ = noisy(n, 3)
    y = X[:, 0] * X[:, 1] + X[:, 2] / 8 > 0
    X, grid = X[:, :2], {name: values, "gamma": np.geomspace(1e-2, 1e2, 5)}
    inner = StratifiedKFold(5, shuffle=True, random_state=0)
    options = {"param_grids": {"m": grid}, "inner_cv": inner, "prepare": None}
    [fold] = compare({"m": model}, {"d": Holdout(X, y, X, y)}, **options).folds.itertuples()
    full = GridSearchCV(model, grid, cv=inner).fit(X, y)
    assert (fold.params, fold.inner_score) == (full.best_params_, pytest.approx(full.best_score_))
