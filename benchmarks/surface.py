"""Time every public feature at a usual size and at ten times it, beside a floor or a peer.

The data is generated. A row gives our time over the yardstick's, our time and peak memory, and the
yardstick's time. A method that averages several partitions is set beside as many plain fits.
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
from numba.core.event import install_recorder
from scipy import io, sparse, stats
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification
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
    repeats: int = 1


class Process:
    """Python, run with these arguments."""

    # A child's peak counts its parent's memory, so a small process stands between them.
    MEASURING = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def __init__(self, *arguments, compiling=False):
        self.command, self.compiling = [sys.executable, *map(str, arguments)], compiling

    def __call__(self, *before):
        with tempfile.TemporaryDirectory() as empty:
            env = os.environ | ({"NUMBA_CACHE_DIR": empty} if self.compiling else {})
            return subprocess.check_output(
                [*before, *self.command], cwd=empty, env=env, stderr=subprocess.DEVNULL
            )

    def peak_bytes(self):
        unit = 1 if sys.platform == "darwin" else 1024
        return unit * int(self(sys.executable, "-c", self.MEASURING))


def classes(n, d=30, k=2):
    X, y = make_classification(n, d, n_informative=12, n_classes=k, flip_y=0.05, random_state=n)
    return scale(X), y


def fit(model, X, y):
    nearest.cache_clear()
    return model.fit(X, y)


def fitting(model, label, X, y, yardstick, peer):
    name = f"{type(model).__name__}{label} {X.shape}"
    return Case(name, partial(fit, model, X, y), yardstick, peer, getattr(model, "n_partitions", 1))


def linear(times):
    X, y = classes(3000 * times)
    peer = partial(LinearSVC(loss="hinge", tol=0.1, max_iter=10**5).fit, X, y)
    for method in METHODS:
        if method is not lcfamily.ExpectedLSSVM:  # its kernel is never linear
            yield fitting(method(), "", X, y, "liblinear", peer)


def kernel(times):
    X, y = classes(400 * times)
    peer = partial(SVC().fit, X, y)
    for method in [*METHODS, LapSVM]:
        yield fitting(method(kernel="rbf"), "", X, y, "SVC", peer)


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
                yield fitting(method(kernel=kind), f", {kind}, {shape}", X, y, "SVC", peer)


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


def scores(times):
    table = pd.DataFrame(np.random.default_rng(0).random((20 * times, 8)))
    return table.add_prefix("method ").add_prefix("set ", axis=0)


def statistics(times):
    table = scores(times)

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


def starting(times):
    if times > 1:
        return
    fitted = "from {} import {} as M; M().fit([[0.], [1.]], [0, 1])".format
    ours, theirs = fitted("lcfamily", "SVM"), Process("-c", fitted("sklearn.svm", "SVC"))
    for name, process in {
        "import": Process("-c", "import lcfamily"),
        "import and a fit": Process("-c", ours),
        "the first fit ever": Process("-c", ours, compiling=True),
        "lcfamily --help": Process("-m", "lcfamily", "--help"),
    }.items():
        yield Case(name, process, "importing and fitting SVC", theirs)


READING = """
import sys, pandas
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import SVC
X = pandas.read_csv(sys.argv[1]); y = X.pop("label"); grid = {"C": [0.1, 1, 10]}
"""
TUNING = "cross_val_score(GridSearchCV(SVC(), grid, cv=3), X, y);"
RANKING = """
import sys, pandas, scipy.stats
scipy.stats.friedmanchisquare(*pandas.read_csv(sys.argv[1], index_col=0).T.values)
"""


def commands(times):
    X, y = classes(300 * times)
    svm, grid = "--methods SVM --kernel rbf", "C=0.1,1,10"
    with tempfile.TemporaryDirectory() as folder:
        data, table = Path(folder, "data.csv"), Path(folder, "scores.csv")
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(data, index=False)
        scores(times).to_csv(table)
        for command, options, script in (
            ("solve", "--method SVM --kernel rbf", "SVC().fit(X, y).score(X, y)"),
            ("compare", f"{svm} --grid {grid}", TUNING),
            ("compare --out report", f"{svm} --grid {grid}", TUNING),
            ("robustness", f"{svm} --grid {grid} --levels 0,0.1,0.2", 3 * TUNING),
            ("sensitivity", f"{svm} --sweep {grid}", "GridSearchCV(SVC(), grid).fit(X, y)"),
        ):
            ours = Process("-m", "lcfamily", *command.split(), data, *options.split())
            theirs = Process("-c", READING + script, data)
            yield Case(f"{command} {X.shape}", ours, "a scikit-learn script", theirs)
        ours, theirs = Process("-m", "lcfamily", "rank", table), Process("-c", RANKING, table)
        yield Case(f"rank {scores(times).shape}", ours, "a SciPy script", theirs)


SECTIONS = {
    section.__name__: section
    for section in (
        *(linear, kernel, prediction, shapes, problems),
        *(readers, statistics, studies, checking, commands, starting),
    )
}


def measure(case, known):
    """Print the case's row. `known` holds the times of the yardsticks that cases share."""
    with install_recorder("numba:compiler_lock") as loading:
        ours = best_time(case.ours, 0.3)[0]
    if loading.buffer:
        ours = best_time(case.ours, 0.3)[0]
    peak = case.ours.peak_bytes() if isinstance(case.ours, Process) else peak_bytes(case.ours)
    if case.theirs not in known:
        known[case.theirs] = best_time(case.theirs, 0.3)[0]
    theirs = case.repeats * known[case.theirs]
    times = f"{1e3 * ours:9.1f} ms {peak / 2**20:7.1f} MiB {1e3 * theirs:9.1f} ms"
    yardstick = f"{case.repeats} × " * (case.repeats > 1) + case.yardstick
    print(f"  {ours / theirs:7.2f}x  {case.name:46} {times}  {yardstick}", flush=True)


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
                        case.ours()  # for imports, and for a process to find its loops compiled
                    measure(case, known)


if __name__ == "__main__":
    main()
