"""Time every public feature at a usual size and at ten times it, beside a floor or a peer.

Usage: python benchmarks/surface.py [--only SECTION ...] [--usual]

The data is generated. A row gives our time over the yardstick's, and our peak memory. A floor is
the matrix products that the work cannot avoid. Each table starts with its worst gap.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import io, sparse, stats
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC
from timing import best_time, peak_bytes
from workloads import generated

import lcfamily
from lcfamily import LCPSVM, LSC, LSSVM, MCVSVM, SVM, SVMKNN, LapSVM, LocSVM
from lcfamily.geometry.neighbours import nearest
from lcfamily.testing import check_method

NAMES = "SVM MCVSVM MCLPV_SVM LCPSVM LSC LSSVM ExpectedLSSVM FSVM BilateralFSVM DMSVM"
METHODS = [getattr(lcfamily, name) for name in NAMES.split()]


class Case(NamedTuple):
    name: str
    ours: object
    yardstick: str
    theirs: object


def classes(n, d=30, k=2):
    X, y = make_classification(n, d, n_informative=12, n_classes=k, flip_y=0.05, random_state=n)
    return scale(X), y


def fit(model, X, y):
    nearest.cache_clear()
    return model.fit(X, y)


def kernel_floor(X, factored):
    K = rbf_kernel(X)
    return np.linalg.solve(K + np.eye(len(K)), K) if factored else K


def linear(times):
    X, y = classes(3000 * times)
    peer = partial(LinearSVC(loss="hinge", tol=0.1, max_iter=10**5).fit, X, y)
    for method in METHODS:
        if method is not lcfamily.ExpectedLSSVM:  # its kernel is never linear
            yield Case(
                f"{method.__name__} {X.shape}", partial(fit, method(), X, y), "liblinear", peer
            )


def kernel(times):
    X, y = classes(400 * times)
    for method in [*METHODS, LapSVM]:
        model, name = method(kernel="rbf"), f"{method.__name__} {X.shape}"
        factored = method.__name__ in ("MCVSVM", "MCLPV_SVM", "LCPSVM", "LapSVM")
        floor = "the kernel and a solve" if factored else "the kernel"
        yield Case(name, partial(fit, model, X, y), floor, partial(kernel_floor, X, factored))


def prediction(times):
    X, y = classes(1000 + 2000 * times)
    train, y, X = X[:1000], y[:1000], X[1000:]
    for method in (SVM, LCPSVM, LSC, LSSVM, lcfamily.ExpectedLSSVM):
        for kind in ("linear", "rbf"):
            model = method(kernel=kind).fit(train, y)
            name = f"{method.__name__}, {kind}, {len(X)} rows"
            peer = SVC(kernel=kind).fit(train, y)
            yield Case(name, partial(model.predict, X), "SVC", partial(peer.predict, X))
    for method in (SVMKNN, LocSVM):
        model, asked = method().fit(train, y), X[: 200 * times]
        search = NearestNeighbors(n_neighbors=model.n_neighbors).fit(train)
        name = f"{method.__name__}, {len(asked)} rows"
        yield Case(
            name, partial(model.predict, asked), "neighbours", partial(search.kneighbors, asked)
        )


def shapes(times):
    many = classes(600 * times, k=20)
    X = classes(300 * times)[0]
    labels = X, (X[:, :20] + X[:, 10:] ** 2 > 2).astype(int)
    text = generated("text", 300 * times, 2000 * times)
    wide = generated("gaussian", 100, 2000 * times)
    for shape, (X, y) in {"classes": many, "labels": labels, "sparse": text, "wide": wide}.items():
        for kind in ("linear", "rbf"):
            peer = SVC(kernel=kind)
            peer = partial((OneVsRestClassifier(peer) if y.ndim > 1 else peer).fit, X, y)
            for method in (SVM, MCVSVM, LCPSVM, LSC, LSSVM):
                name = f"{method.__name__}, {kind}, {shape} {X.shape}"
                yield Case(name, partial(fit, method(kernel=kind), X, y), "SVC", peer)


def plain_problem(X, y):
    import cvxpy as cp

    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(2 * y - 1, X @ w + b)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss)).get_problem_data("CLARABEL")


def problems(times):
    X, y = classes(500 * times)
    for model in (SVM(), LCPSVM(), LSC(), LSSVM(n_partitions=1)):
        for side in ("primal", "dual"):

            def build(model=model, side=side):
                return getattr(model, side)(X, y).get_problem_data("CLARABEL")

            name = f"{type(model).__name__}.{side} {X.shape}"
            yield Case(name, build, "an SVM in CVXPY", partial(plain_problem, X, y))


def readers(times):
    X, y = classes(10_000 * times)
    with tempfile.TemporaryDirectory() as folder:
        csv, svm, mat, npz = (Path(folder, f"data.{end}") for end in ("csv", "svm", "mat", "npz"))
        pd.DataFrame(X.round(5)).add_prefix("x").assign(label=y).to_csv(csv, index=False)
        dump_svmlight_file(sparse.csr_matrix(X.round(5) * (X > 0)), y, str(svm), zero_based=False)
        io.savemat(mat, {"X": X, "y": y})
        np.savez(npz, X=X, y=y)
        bare = {csv: pd.read_csv, svm: load_svmlight_file, mat: io.loadmat}
        for path, read in (bare | {npz: lambda path: dict(np.load(path))}).items():
            ours = partial(lcfamily.read_dataset, path)
            yield Case(f"{path.suffix} {X.shape}", ours, "the library's call", partial(read, path))


def statistics(times):
    table = pd.DataFrame(np.random.default_rng(0).random((20 * times, 8))).rename(columns=str)

    def bare():
        columns = table.to_numpy().T
        stats.friedmanchisquare(*columns)
        return [stats.wilcoxon(a, b) for k, a in enumerate(columns) for b in columns[:k]]

    yield Case(
        f"rank_methods {table.shape}", lambda: str(lcfamily.rank_methods(table)), "SciPy", bare
    )


def studies(times):
    X, y = classes(200 * times)
    grid = {"C": [0.1, 1, 10], "gamma": [0.01, 0.1]}
    peer = partial(cross_val_score, GridSearchCV(SVC(), grid, cv=3), X, y)
    for method in (SVM, LCPSVM, LSSVM):
        ours = partial(
            lcfamily.compare,
            {"m": method(kernel="rbf")},
            {"d": (X, y)},
            param_grids={"m": grid},
            progress=False,
        )
        yield Case(f"compare {method.__name__} {X.shape}", ours, "GridSearchCV(SVC)", peer)


def checking(times):
    X, y = classes(30)
    for method in (SVM, LCPSVM, LSSVM):

        def solves(method=method):
            for _ in range(5 * times):
                method().primal(X, y).solve("CLARABEL"), method().dual(X, y).solve("CLARABEL")

        ours = partial(check_method, method(), tries=5 * times)
        yield Case(
            f"check_method {method.__name__}, {5 * times} tries", ours, "both statements", solves
        )


def python(code, **environment):
    run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | environment)
    return partial(run, [sys.executable, *code])


def starting(times):
    if times > 1:
        return
    fitted = "from {} import {} as M; M().fit([[0.], [1.]], [0, 1])".format
    ours, theirs = ["-c", fitted("lcfamily", "SVM")], python(["-c", fitted("sklearn.svm", "SVC")])
    yield Case("import", python(["-c", "import lcfamily"]), "SVC's", theirs)
    yield Case("import and a fit", python(ours), "SVC's", theirs)
    yield Case("lcfamily --help", python(["-m", "lcfamily", "--help"]), "SVC's", theirs)

    def compiling():
        with tempfile.TemporaryDirectory() as empty:
            python(ours, NUMBA_CACHE_DIR=empty)()

    yield Case("the first fit ever", compiling, "SVC's", theirs)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := f"{folder}/data.csv", np.column_stack(classes(3000)), delimiter=",")
        yield Case("lcfamily solve", python(["-m", "lcfamily", "solve", path]), "SVC's", theirs)


SECTIONS = {
    section.__name__: section
    for section in (
        *(linear, kernel, prediction, shapes, problems),
        *(readers, statistics, studies, checking, starting),
    )
}


def measure(case, known):
    """Print the case's row. `known` holds the times of the yardsticks that cases share."""
    ours = best_time(case.ours, 0.3)[0]
    peak = peak_bytes(case.ours) / 2**20
    if case.theirs not in known:
        known[case.theirs] = best_time(case.theirs, 0.3)[0]
    theirs = known[case.theirs]
    times = f"{1e3 * ours:9.1f} ms {peak:7.1f} MiB {1e3 * theirs:9.1f} ms"
    print(f"  {ours / theirs:7.2f}x  {case.name:46} {times}  {case.yardstick}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--named", default="", help="only cases that match this regular expression")
    parser.add_argument("--times", nargs="+", type=int, default=(1, 10), help="multiples of size")
    arguments = parser.parse_args()
    for name in arguments.only:
        print(name)
        for times in arguments.times:
            known = {}
            for case in SECTIONS[name](times):
                if re.search(arguments.named, case.name):
                    if times == 1:
                        case.ours()  # compile
                    measure(case, known)


if __name__ == "__main__":
    main()
