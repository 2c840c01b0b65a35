"""Time stated models beyond the hinge against the packages that are written for each.

Usage: python benchmarks/losses.py DATA_FOLDER [--models NAME ...] [--sets NAME[:ROWS] ...]

Our side is a default `fit`, with its intercept and certificate. A peer gets the loosest setting at
which its objective is within 1e-4 of the optimum. One that cannot leave the intercept unpenalised
is given the problem without one.
"""

import argparse
from pathlib import Path

import cvxpy as cp
import numpy as np
import peers
import rehline
import skglm
import sklearnex.svm
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.base import clone, is_regressor
from timing import best_time, fastest_accurate
from workloads import load

from lcfamily import Regressor, catalogue
from lcfamily.arrays import as_matrix, dense
from lcfamily.geometry import Kernel

NU, EPSILON, LAM = 0.4, 0.1, 30.0
TOLS = 3, 1, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7, 1e-8


class ElasticNet(Regressor):
    lam: float = LAM

    def problem(self, s):
        f = s.function()
        loss = s.q @ cp.square(s.y - f.values) / 2
        return cp.Problem(cp.Minimize(f.squared_norm / 2 + s.lam * cp.norm1(f.w) + loss))


def expansion(model, X):
    """The values without the intercept, the squared norm, the intercept and Σ|coefficients|."""
    X, beta = as_matrix(X), dense(model.dual_coef_).ravel()
    f = Kernel("rbf", model.gamma).tiles(X, X[model.support_]).times(beta)
    return f, beta @ f[model.support_], model.intercept_[0], np.abs(beta).sum()


def nu_svm(model, X, y, _):
    f, norm, b, total = expansion(model, X)
    rho = NU / total
    return rho**2 * norm / 2 - NU * rho + rho * np.maximum(1 - y * (f + b), 0).mean()


def one_class(model, X, y, _):
    f, norm, b, total = expansion(model, X)
    return (norm / total / 2 + b + np.maximum(-b - f, 0).mean() / NU) / total


def svr(model, X, y, _):
    f, norm, b, _ = expansion(model, X)
    return norm / 2 + np.maximum(np.abs(y - f - b) - EPSILON, 0).sum()


def nu_svr(model, X, y, _):
    f, norm, b, _ = expansion(model, X)
    epsilon = np.quantile(errors := np.abs(y - f - b), 1 - NU)
    return norm / 2 + NU * len(y) * epsilon + np.maximum(errors - epsilon, 0).sum()


def linear(loss, lam=0.0):
    def objective(model, X, y, _):
        w, b = np.ravel(model.coef_), np.ravel(getattr(model, "intercept_", 0.0))
        return w @ w / 2 + lam * np.abs(w).sum() + loss(X @ w + b, y).sum()

    return objective


def crammer_singer(model, X, y, _):
    f, own = X @ model.coef_.T, y[:, None] == model.classes_
    return np.sum(model.coef_**2) / 2 + np.sum((f + ~own).max(axis=1) - f[own])


def kernel_peers(name, X, **options):
    options |= {"gamma": gamma(X), "cache_size": peers.CACHE_MIB}
    modules = {"intelex": sklearnex.svm, "libsvm": svm}
    return {
        key: getattr(own, name)(**options) for key, own in modules.items() if hasattr(own, name)
    }


def gamma(X):
    return 1 / (X.shape[1] * dense(X[:2000]).var())


def liblinear(**options):
    return svm.LinearSVC(fit_intercept=False, max_iter=peers.MANY, random_state=0, **options)


def logistic_peers(X):
    def by(solver, **options):
        return linear_model.LogisticRegression(solver=solver, max_iter=10_000, **options)

    found = {name: by(name) for name in ("lbfgs", "newton-cg")}
    found |= {"newton-cholesky": by("newton-cholesky")} if X.shape[1] < 3000 else {}
    return found | {"liblinear": by("liblinear", fit_intercept=False)}


def elastic_net_peers(X):
    options = {"alpha": (1 + LAM) / X.shape[0], "l1_ratio": LAM / (1 + LAM)}
    gram = not sparse.issparse(X) and X.shape[1] < X.shape[0]
    return {
        "scikit-learn": linear_model.ElasticNet(precompute=gram, max_iter=peers.MANY, **options),
        "skglm": skglm.ElasticNet(**options),
    }


class ReHLineNet(rehline.plqERM_ElasticNet):
    fit_intercept = False

    def fit(self, X, y):
        return super().fit(dense(X), y)


def rehline_peers(X):
    options = {"C": 1 / (1 + LAM), "l1_ratio": LAM / (1 + LAM), "max_iter": peers.MANY}
    return {"ReHLine": ReHLineNet(loss={"name": "svm"}, **options)} if X.shape[1] < 1000 else {}


KERNEL = ["letter A-M", "a9a:12000", "cod-rna:20000", "curved 30000x20"]
LINEAR = ["a9a", "w8a", "ijcnn1", "cod-rna", "skin", "dense 100000x100", "text 50000x50000"]
MULTI = ["pendigits", "letter", "classes 50000x50"]
# Ours, the peers for some X, the objective of a peer's fit, and the usual sets.
MODELS = {
    "NuSVM": (
        catalogue.NuSVM(nu=NU), lambda X: kernel_peers("NuSVC", X, nu=NU), nu_svm, KERNEL
    ),
    "SVR": (
        catalogue.SVR(epsilon=EPSILON), lambda X: kernel_peers("SVR", X, epsilon=EPSILON), svr,
        KERNEL,
    ),
    "NuSVR": (
        catalogue.NuSVR(nu=NU), lambda X: kernel_peers("NuSVR", X, nu=NU), nu_svr, KERNEL
    ),
    "OneClassSVM": (
        catalogue.OneClassSVM(nu=NU), lambda X: kernel_peers("OneClassSVM", X, nu=NU), one_class,
        KERNEL,
    ),
    "SquaredHinge": (
        catalogue.SquaredHingeSVM(kernel="linear"),
        lambda X: {"primal liblinear": liblinear(dual=False), "liblinear": liblinear(dual=True)},
        linear(lambda f, y: np.maximum(1 - y * f, 0) ** 2), LINEAR,
    ),
    "Logistic": (
        catalogue.KernelLogistic(kernel="linear", C=1.0), logistic_peers,
        linear(lambda f, y: np.logaddexp(0, -y * f)), LINEAR,
    ),
    "CrammerSinger": (
        catalogue.CrammerSinger(kernel="linear"),
        lambda X: {"liblinear": liblinear(multi_class="crammer_singer")}, crammer_singer, MULTI,
    ),
    "ElasticNetSVM": (
        catalogue.ElasticNetSVM(lam=LAM), rehline_peers,
        linear(lambda f, y: np.maximum(1 - y * f, 0), LAM), LINEAR[:-1],
    ),
    "ElasticNet": (
        ElasticNet(), elastic_net_peers, linear(lambda f, y: (y - f) ** 2 / 2, LAM), LINEAR
    ),
}  # fmt: skip


def problem(folder, name, data):
    """Our model for this set, and its X and y. A regressor's target is a noisy curve."""
    data, _, rows = data.partition(":")
    X, y = load(folder, data, int(rows) if rows else None)
    model = clone(MODELS[name][0])
    if is_regressor(model):
        random = np.random.default_rng(0)
        along = X @ random.normal(size=X.shape[1])
        y = y / 2 + np.sin(along / along.std()) + 0.1 * random.normal(size=len(y))
    return model.set_params(gamma=gamma(X)) if model.kernel == "rbf" else model, X, y


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=list(MODELS))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--cap", type=float, default=10, help="stop a peer at this times our time")
    arguments = parser.parse_args()
    peers.warm_up()
    for name in arguments.models:
        _, rivals, objective, usual = MODELS[name]
        for data in arguments.sets or usual:
            model, X, y = problem(arguments.folder, name, data)
            clone(model).fit(X[:3000], y[:3000])
            ours = best_time(lambda model=model, X=X, y=y: model.fit(X, y), 1, 5)[0]
            optimum = {True: model.certificate_.primal}
            cap, best = arguments.cap * ours, "none"
            for key, rival in rivals(X).items():
                free = getattr(rival, "fit_intercept", True)
                if free not in optimum:
                    plain = clone(model).set_params(fit_intercept=False)
                    optimum[free] = plain.fit(X, y).certificate_.primal
                tols = TOLS[3:] if model.kernel == "rbf" else TOLS
                ladder = [clone(rival).set_params(tol=tol) for tol in tols]
                seconds = fastest_accurate(
                    ladder, lambda _, X: X, X, y, None, optimum[free], cap, objective
                )
                if seconds and seconds < cap:
                    cap, best = seconds, key
            print(
                f"{name:14} {data:18} ours {ours:6.3f} s, gap {model.certificate_.gap:.0e}"
                f"   {best:16} {cap:6.3f} s  {'>' * (best == 'none')}{cap / ours:.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
