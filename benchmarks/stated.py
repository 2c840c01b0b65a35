"""Time each method of the catalogue against its own CVXPY primal, solved by Clarabel.

Usage: python benchmarks/stated.py DATA_FOLDER [--rows N] [--set NAME] [--kernel NAME] [--cap R]

Our side is the whole `fit` with its certificate. The other is `primal(...).solve()`, which is
stopped at R times our time. For a method with rounds, that is the last round alone.
"""

import argparse
import multiprocessing
import time
from pathlib import Path

import numpy as np
from sklearn.base import is_regressor
from timing import best_time
from workloads import load

from lcfamily import catalogue


def by_clarabel(problem, cap):
    """The seconds and the optimum, or None if it takes longer than `cap`."""

    def solve(pipe):
        start = time.perf_counter()
        value = problem.solve(solver="CLARABEL", ignore_dpp=True)
        pipe.send((time.perf_counter() - start, value))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    (child := context.Process(target=solve, args=(sender,))).start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(cap) else None
    finally:
        child.kill()
        child.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--set", default="phoneme")
    parser.add_argument("--kernel", default="rbf")
    parser.add_argument("--cap", type=float, default=50, help="0 times only our side")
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
        ours = best_time(lambda model=model, given=given: model.fit(**given), 2, 3)[0]
        line = f"{name:26} {model.plan_.form:10} {model.solver_:9} {model.n_iter_[0]:4} steps"
        line += f" {ours:7.2f} s  gap {model.certificate_.gap:.0e}"
        if arguments.cap:
            found = by_clarabel(model.primal(**given), arguments.cap * ours)
            line += f"  {found[0] / ours:5.1f}x" if found else f"  over {arguments.cap:g}x"
            assert not found or np.isclose(found[1], model.certificate_.primal, 2e-4, 1e-7)
        print(line, flush=True)


if __name__ == "__main__":
    main()
