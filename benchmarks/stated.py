"""Time each method of the catalogue against its own CVXPY primal, solved by Clarabel.

Usage: python benchmarks/stated.py DATA_FOLDER [--rows N] [--set NAME] [--kernel NAME] [--alone]

Our side is the whole `fit` with its certificate. The other is `primal(...).solve()`.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.base import is_regressor
from timing import best_time
from workloads import load

from lcfamily import catalogue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--set", default="phoneme")
    parser.add_argument("--kernel", default="rbf")
    parser.add_argument("--alone", action="store_true", help="time only our side")
    parser.add_argument("--methods", nargs="+", default=sorted({*catalogue.__all__} - {"PlaneSVM"}))
    arguments = parser.parse_args()
    X, labels = load(arguments.folder, arguments.set, arguments.rows)
    for name in arguments.methods:
        kernel = "linear" if name == "ElasticNetSVM" else arguments.kernel
        model = getattr(catalogue, name)(kernel=kernel)
        y = labels + X[:, 0] if is_regressor(model) else (labels > 0).astype(int)
        if getattr(model, "semi_supervised", False):
            y[::4] = -1
        given = {"X": X, "y": y, "side": X[:, :2]}
        ours = best_time(lambda model=model, given=given: model.fit(**given), 0.5, 2)[0]
        line = f"{name:26} {model.plan_.form:10} {model.solver_:9} {model.n_iter_[0]:4} steps"
        line += f" {ours:7.2f} s  gap {model.certificate_.gap:.0e}"
        if not arguments.alone:
            problem, start = model.primal(**given), time.perf_counter()
            value = problem.solve(solver="CLARABEL", ignore_dpp=True)
            theirs = time.perf_counter() - start
            assert np.isclose(value, model.certificate_.primal, rtol=2e-4, atol=1e-7)
            line += f"  Clarabel {theirs:6.1f} s  {theirs / ours:5.1f}x"
        print(line, flush=True)


if __name__ == "__main__":
    main()
