"""Other SVM packages, each as a ladder of settings from the loosest to the tightest."""

import warnings

import numpy as np
import rehline
import skglm
import sklearnex.svm
import snapml
from scipy import sparse
from sklearn import svm

MANY = 10**6
CACHE_MIB = 4000


def liblinear(C):
    for tol in (10, 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4):
        yield svm.LinearSVC(
            C=C, loss="hinge", fit_intercept=False, tol=tol, max_iter=MANY, random_state=0
        )


class ReHLine(rehline.plqERM_Ridge):
    def fit(self, X, y):
        return super().fit(X.toarray() if sparse.issparse(X) and X.shape[1] < 1000 else X, y)


def rehline_(C):
    for tol in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6):
        yield ReHLine(loss={"name": "svm"}, C=C, tol=tol, max_iter=MANY)


def skglm_(C):
    for tol in (1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4):
        yield skglm.LinearSVC(C=C, tol=tol, max_iter=1000, fit_intercept=False)


def snap_ml(C):
    for tol in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6):
        yield snapml.SupportVectorMachine(
            regularizer=1 / C, fit_intercept=False, tol=tol, max_iter=MANY, n_jobs=2
        )


def kernel_ladder(cls):
    def ladder(C):
        for tol in (0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5):
            yield cls(C=C, tol=tol, cache_size=CACHE_MIB)

    return ladder


LINEAR = {"liblinear": liblinear, "ReHLine": rehline_, "skglm": skglm_, "Snap ML": snap_ml}
KERNEL = {"intelex": kernel_ladder(sklearnex.svm.SVC), "libsvm": kernel_ladder(svm.SVC)}


def warm_up():
    """Compile skglm once. Peers that start threads warm up in their own process instead."""
    warnings.simplefilter("ignore")
    X = np.random.default_rng(0).normal(size=(50, 3))
    for form in (X, sparse.csr_matrix(X)):
        next(skglm_(1.0)).fit(form, np.sign(X[:, 0]))
