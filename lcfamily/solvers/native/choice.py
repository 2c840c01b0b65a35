"""Which native methods to run on a problem, and in what order."""

import os
from collections.abc import Iterator

import numpy as np

from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import Explicit, Kernelised, Vectors
from lcfamily.solvers.native import coordinate, decomposition, newton, smo
from lcfamily.solvers.native.normal import LARGEST_SIDE

_FEW_ROWS = int(os.environ.get("F", 400))
_WIDE, _MOST_PASSES = 500, 1000


def attempts(problem: Canonical, start: Solution | None, budget: Budget) -> Iterator[Solution]:
    """Ever better solutions, from `start` if there is one. Its multipliers must be feasible."""
    features, n = problem.features, len(problem.loss)
    alpha = problem.feasible(np.zeros(n)) if start is None else start.alpha
    if isinstance(features, Kernelised):
        yield from decomposition.solve(problem, alpha, budget)
        return
    if not isinstance(features, Explicit):
        yield from smo.solve(problem, alpha, budget)
        return

    d, stored = features.rows.shape[1], features.rows.n_stored
    side = min(n, d) if isinstance(features, Vectors) else stored / n
    # Some forty Newton steps, in nanoseconds: overhead, a pass, and forming and factoring.
    newton_cost = 40 * (1e5 + stored / 2 + side**3 / 50 + side * (stored / n) ** 2 / 10)
    if n <= _FEW_ROWS or n * n <= 2 * stored:
        yield from smo.solve(problem, alpha, budget, most_work=newton_cost)
    elif isinstance(features, Vectors) and (side > _WIDE or coordinate.is_soft(problem)):
        passes = newton_cost / (2 * stored + 30 * n) if side <= LARGEST_SIDE else _MOST_PASSES
        for start in coordinate.solve(problem, alpha, budget, min(passes, _MOST_PASSES)):  # noqa: B020
            yield start
    if not budget.spent:
        yield from newton.solve(problem, start, budget)
