"""Which native methods to run on a problem, and in what order."""

from collections.abc import Iterator

import numpy as np

from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import Explicit, Kernelised, Vectors
from lcfamily.solvers.native import coordinate, decomposition, newton, smo
from lcfamily.solvers.native.normal import LARGEST_SIDE

# Up to this many rows, SMO on their Gram matrix ends before Newton's method has got going. Up to
# the larger number the same holds if there are many features.
_FEW_ROWS, _FEW_WIDE_ROWS = 500, 2500
# From this many features, coordinate descent is tried before anything is factored.
_WIDE = 500
_MOST_PASSES = 1000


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
    if n <= _FEW_ROWS or n * n <= stored * (6 if n <= _FEW_WIDE_ROWS else 2):
        yield from smo.solve(problem, alpha, budget, most_work=newton_cost)
    elif isinstance(features, Vectors) and (side > _WIDE or coordinate.is_soft(problem)):
        passes = newton_cost / (2 * stored + 30 * n) if side <= LARGEST_SIDE else _MOST_PASSES
        for start in coordinate.solve(problem, alpha, budget, min(passes, _MOST_PASSES)):
            yield start
    if not budget.spent:
        yield from newton.solve(problem, start, budget)
