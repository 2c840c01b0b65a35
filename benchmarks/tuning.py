"""Tune an RBF SVM on a 10 x 10 grid with 5 folds and one thread, against liquidSVM.

Usage: python benchmarks/tuning.py DATA_FOLDER LIQUID_PYTHON [--sets banana:2000] [--full]

LIQUID_PYTHON is the interpreter of an environment with liquidSVM 1.0.1 and NumPy below 1.24, where
'SO' in liquidSVM's `__init__.py` has been changed to 'EXT_SUFFIX'. Our time is all of `compare`,
which also refits and scores. liquidSVM's is its search and selection alone. Both get standardised
rows, and with --rescale we also standardise each fold, as `compare` does by default.
"""

import argparse
import pickle
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from timing import best_time
from workloads import load

import lcfamily
from lcfamily.arrays import dense

SETS = [
    *("german:800", "phoneme:2000", "banana:2000", "spambase:2000", "splice:2500", "ijcnn1:4000"),
    *("a9a:3000", "cod-rna:4000", "letter A-M:3000", "mnist odd:1000", "pendigits:3000"),
]
# These are for checking, and not for adjusting the solvers.
OTHER_SETS = [
    *("svmguide1:2800", "phishing:1000", "w8a:2500", "skin:3500", "pendigits 0-4:4000"),
    *("mnist:1500", "curved 1700x20:1500", "imbalanced 2700x30:2500", "gaussian 1400x100:1200"),
]
INNER, HELD_OUT = StratifiedKFold(5, shuffle=True, random_state=0), 200

# Its kernel is exp(−d²/γ²).
LIQUID = """
import pickle, sys, time
import numpy as np
from liquidSVM import mcSVM

X, y, X_test, y_test, Cs, gammas = pickle.load(sys.stdin.buffer)
X, y, times = np.array(X), np.array(y), []
while len(times) < 3 and sum(times) < 1:
    start = time.perf_counter()
    model = mcSVM(X, y, c_values=Cs, gammas=[g**-0.5 for g in gammas], folds=5, threads=1)
    times.append(time.perf_counter() - start)
print(min(times), np.mean(model.test(np.array(X_test), np.array(y_test))[0][:, 0] == y_test))
"""


def ours(data, grid, prepare=None):
    methods, grids = {"SVM": lcfamily.SVM(kernel="rbf")}, {"SVM": grid}
    study = lcfamily.compare(
        methods, {"data": data}, param_grids=grids, inner_cv=INNER, prepare=prepare, progress=False
    )
    return study.folds.iloc[0]


def theirs(python, data, grid):
    given = pickle.dumps([each.tolist() for each in (*data, grid["C"], grid["gamma"])])
    done = subprocess.run([python, "-c", LIQUID], input=given, stdout=subprocess.PIPE, check=True)
    return map(float, done.stdout.split()[-2:])


def full_search(X, y, grid, prepare):
    """Every candidate's mean accuracy, from a fit on every fold."""
    scores = []
    for train, test in INNER.split(X, y):
        scaled = StandardScaler().fit(X[train]).transform(X) if prepare else X
        models = (lcfamily.SVM(kernel="rbf", gamma=gamma) for gamma in grid["gamma"])
        paths = (model.path(scaled[train], y[train], grid["C"]) for model in models)
        scores.append([[fit.score(scaled[test], y[test]) for fit in path] for path in paths])
    return np.mean(scores, axis=0).T.ravel()


def holdout(folder, name, rows):
    X, y = load(folder, name, rows + HELD_OUT)
    X = StandardScaler().fit_transform(dense(X))
    return lcfamily.Holdout(X[:rows], y[:rows], X[rows:], y[rows:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS + OTHER_SETS, help="each as name:rows")
    parser.add_argument("--rescale", action="store_const", const="standard")
    parser.add_argument("--gammas", nargs=2, type=float, default=[0.01, 100], help="times 1/d")
    parser.add_argument("--full", action="store_true", help="check the choice by a full search")
    arguments, table = parser.parse_args(), {}
    for each in arguments.sets:
        name, rows = each.split(":")
        data = holdout(arguments.folder, name, int(rows))
        gammas = np.geomspace(*arguments.gammas, 10) / data.X_train.shape[1]
        grid = {"C": np.geomspace(1e-2, 1e4, 10), "gamma": gammas}
        search = partial(ours, data, grid, arguments.rescale)
        if not table:  # loads the compiled loops
            ours(holdout(arguments.folder, "gaussian 2300x50", 2100), grid | {"C": [1.0, 2.0]})
        seconds, fold = best_time(search, most=3)
        slow, score = theirs(arguments.python, data, grid)
        row = {"ours (s)": seconds, "liquidSVM (s)": slow, "speed-up": slow / seconds}
        table[each] = row | {"ours (%)": 100 * fold["score"], "liquidSVM (%)": 100 * score}
        if arguments.full:
            means = full_search(data.X_train, data.y_train, grid, arguments.rescale)
            best = ParameterGrid(grid)[means.argmax()]
            table[each]["same choice"] = best == fold["params"]
        print(f"{each}: {slow / seconds:.1f}x", flush=True)
    table = pd.DataFrame.from_dict(table, orient="index").sort_values("speed-up")
    print(table.round(2).to_string())
    print(f"geometric mean: {np.exp(np.log(table['speed-up']).mean()):.2f}x")


if __name__ == "__main__":
    main()
