"""Readers, statistics, studies, checks and plots."""

import json
import tempfile
from functools import partial
from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import io, sparse, stats
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import SVC

import lcfamily
from cases import Case, classes, scores
from lcfamily import LCPSVM, LSC, LSSVM, SVM, exact, plotting
from lcfamily.statistics import corrected_t_test, mcnemar_test
from lcfamily.testing import check_method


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
    table, random = scores(times), np.random.default_rng(0)
    columns, pairs = table.to_numpy().T, list(combinations(range(8), 2))
    y, *guesses = random.integers(2, size=(9, 10_000 * times))
    right = guesses == y

    def ranks():
        stats.friedmanchisquare(*columns)
        return [stats.wilcoxon(columns[a], columns[b]) for a, b in pairs]

    def t_tests():
        return [stats.ttest_rel(columns[a], columns[b]) for a, b in pairs]

    def signs():
        wins = [((right[a] > right[b]).sum(), (right[a] != right[b]).sum()) for a, b in pairs]
        return [stats.binomtest(*pair) for pair in wins]

    for name, ours, theirs in (
        (f"rank_methods {table.shape}", lambda: str(lcfamily.rank_methods(table)), ranks),
        (f"corrected_t_test {table.shape}", lambda: str(corrected_t_test(table, 0.25)), t_tests),
        (f"mcnemar_test {len(y)}", lambda: str(mcnemar_test(y, dict(enumerate(guesses)))), signs),
    ):
        yield Case(name, ours, "SciPy", theirs)
    ours = partial(lcfamily.rank_methods(table).bayesian, *table.columns[:2], 0.1)
    draws = partial(random.dirichlet, np.ones(len(table) + 1), 50_000)
    yield Case(f"bayesian {table.shape}", ours, "its draws", draws)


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
        repeats = getattr(method(), "n_partitions", 1)
        yield Case(f"compare {method.__name__} {X.shape}", ours, "GridSearchCV(SVC)", peer, repeats)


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


def drawn(plot, *arguments):
    plot(*arguments, ax=(ax := Figure().add_subplot()))
    ax.figure.savefig(BytesIO(), format="raw")


def plots(times):
    X, y = classes(500 * times)
    X = X[:, :2]
    svm, lssvm = SVM(kernel="rbf").fit(X, y), LSSVM().fit(X, y)
    display = partial(DecisionBoundaryDisplay.from_estimator, grid_resolution=200)
    ours = partial(drawn, plotting.plot_boundary, svm, X, y)
    yield Case(
        f"plot_boundary {X.shape}",
        ours,
        "scikit-learn's",
        partial(drawn, display, SVC().fit(X, y), X),
    )
    points = partial(drawn, lambda ax: ax.scatter(*X.T))
    for plot, *arguments in (
        (plotting.plot_points, X, y),
        (plotting.plot_regions, lssvm, X, y),
        (plotting.plot_graph, lcfamily.Data(X, y).graph(10), X, y),
        (plotting.plot_metric, LCPSVM(), X, y),
        (plotting.plot_path, SVM().path(X, y, np.logspace(-2, 1, 10 * times))),
    ):
        yield Case(
            f"{plot.__name__} {X.shape}", partial(drawn, plot, *arguments), "a scatter plot", points
        )


def certificates(times):
    X, y = classes(200 * times)
    with tempfile.TemporaryDirectory() as folder:
        for model in LCPSVM(), LSC(), LSSVM(n_partitions=2):
            name = type(model).__name__
            path = Path(folder, name)
            (export := partial(exact.export, model.fit(X, y), X, y, path))()
            parse = partial(json.loads, path.read_text())
            yield Case(f"export {name} {X.shape}", export, "json.loads", parse)
            yield Case(f"verify {name} {X.shape}", partial(exact.verify, path), "json.loads", parse)
