"""Take the region and kernel methods to sizes far past their papers'.

Usage: python benchmarks/large.py [--only SECTION ...] [--landmarks M] [--data FOLDER]

The data is generated, but for w8a, which is left out unless the folder of the public sets is given.
benchmarks/neighbours.py does the same for the graph methods.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import make_blobs
from timing import best_time, peak_bytes
from workloads import generated, load

import lcfamily
from lcfamily import LSSVM, SVM, PStableHash, cold

NAMES = "SVM MCVSVM MCLPV_SVM LCPSVM LSC LSSVM ExpectedLSSVM FSVM BilateralFSVM DMSVM LapSVM"
METHODS = [getattr(lcfamily, name) for name in NAMES.split()]


def regions(_):
    X, y = generated("gaussian", 1_000_000, 50)
    local = LSSVM(n_partitions=1, partition=PStableHash(width=1.0, modulus=8))
    local.fit(X[:5000], y[:5000])
    plain, ours = (best_time(lambda m=m: m.fit(X, y), 10, 3)[0] for m in (SVM(), local))
    memory = peak_bytes(local.fit, X, y) / X.nbytes
    print(
        f"linear LSSVM on {X.shape}, {local.n_regions_[0]} regions: {ours:.2f} s, which is "
        f"{ours / plain:.1f}x SVM's {plain:.2f} s; gap {local.certificate_.gap:.0e}; "
        f"further memory {memory:.1f}x the data"
    )


def curved(rows):
    """Training rows, and 20,000 more to test on."""
    X, y = generated("curved", 120_000, 10)
    return (X[:rows], y[:rows] > 0), (X[-20_000:], y[-20_000:] > 0)


def report(model, train, test):
    model.fit(train[0][:2500:5], train[1][:2500:5])  # compile
    start = time.perf_counter()
    model.fit(*train)
    seconds, gap = time.perf_counter() - start, model.certificate_.gap
    return f"{100 * model.score(*test):6.2f}% {seconds:7.1f} s  gap {gap:.0e}"


def rbf(method, n_landmarks):
    """LSSVM has one partition, so that every row is the time of one problem."""
    options = {"n_partitions": 1} if method is LSSVM else {}
    return method(kernel="rbf", n_landmarks=n_landmarks, **options)


def landmarks(arguments):
    m = arguments.landmarks
    train, test = curved(100_000)
    for method in METHODS:
        print(
            f"{method.__name__:14} {m} landmarks {report(rbf(method, m), train, test)}", flush=True
        )


def cost(arguments):
    """On as many rows as the exact methods can take quickly."""
    m = arguments.landmarks
    train, test = curved(4000)
    for method in METHODS:
        exact, approximate = (report(rbf(method, n), train, test) for n in (None, m))
        print(f"{method.__name__:14} exact {exact}   {m} landmarks {approximate}", flush=True)


def one_hot(n, n_values):
    """Two categories a row, so that most rows are at one distance from each other."""
    random = np.random.default_rng(0)
    columns = random.integers(0, n_values, (n, 2)) + n_values * np.arange(2)
    X = sparse.csr_array((np.ones(2 * n), columns.ravel(), 2 * np.arange(n + 1)), (n, 2 * n_values))
    return X, X @ random.normal(size=2 * n_values) + random.normal(size=n) > 0


def awkward_cases(data):
    if data:
        yield "w8a, 40,000 rows", LSSVM(), *load(data, "w8a", 40_000)
    yield "20,000 one-hot rows", lcfamily.DMSVM(), *one_hot(20_000, 20_000)
    for method in (lcfamily.MCVSVM, lcfamily.MCLPV_SVM, lcfamily.LCPSVM):
        yield "4,000 x 20, as printed", method.paper(kernel="rbf"), *generated("curved", 4000, 20)
    X, y = make_blobs(3000, 20, centers=300, cluster_std=4, random_state=0)
    for method in (lcfamily.MCVSVM, lcfamily.LCPSVM, lcfamily.LSC, LSSVM):
        for kernel in ("linear", "rbf"):
            yield "300 classes of 10 rows", method(kernel=kernel), X / X.std(), y


def awkward(arguments):
    for name, model, X, y in awkward_cases(arguments.data):
        few = np.flatnonzero(y < 8)[:1500]
        model.fit(X[few], y[few])  # compile
        seconds, _ = best_time(lambda: model.fit(X, y), most=1)  # noqa: B023
        print(f"{seconds:6.1f} s  gap {model.certificate_.gap:.0e}  {name}: {model!r}", flush=True)


def memory(_):
    """The peak beyond the data and any `cache_size`, as a multiple of the data."""
    for shape in (("gaussian", 20_000, 100), ("gaussian", 100_000, 3), ("text", 6000, 50_000)):
        X, y = generated(*shape)
        size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
        plain = [SVM(), lcfamily.FSVM(), lcfamily.LSC(), SVM(kernel="rbf", cache_size=100)]
        graphs = [lcfamily.MCVSVM(), lcfamily.LCPSVM(), lcfamily.BilateralFSVM(), LSSVM()]
        for model in plain + graphs * (shape[2] == 100):
            model.fit(X[:4000], y[:4000])  # compiling allocates too
            cache = 2**20 * model.cache_size * (model.kernel != "linear")
            print(f"{(peak_bytes(model.fit, X, y) - cache) / size:6.1f}x  {shape}: {model!r}")


SECTIONS = {section.__name__: section for section in (regions, landmarks, cost, awkward, memory)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--landmarks", type=int, default=300)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    cold.end()
    for name in arguments.only:
        print(f"\n{name}", flush=True)
        SECTIONS[name](arguments)


if __name__ == "__main__":
    main()
