"""Many small hinge problems on stored Gram matrices, in one compiled loop."""

import numpy as np

from lcfamily.arrays import Array
from lcfamily.compiled import compiled
from lcfamily.solvers import sums
from lcfamily.solvers.canonical import Canonical, Loss
from lcfamily.solvers.features import ROUNDING, Gram
from lcfamily.solvers.native.smo import steps_of_smo
from lcfamily.solvers.solver import Solver

# A problem that SMO has not finished in this many steps a row goes to the full solver.
_STEPS_A_ROW = 400


def solve_batch(K: Array, y: Array, cost: Array, intercept: bool, solver: Solver) -> Array:
    """Each problem's decision value at its query, its two bounds, and its iterations.

    `K[p]` is problem p's Gram matrix, with the query as its last row and column. `y[p]` and
    `cost[p]` are for the other rows, and a row whose y is 0 takes no part.
    """
    out = np.zeros((4, len(K)))
    out[1] = np.inf
    if solver.chosen == "native" and solver.max_iter is None:
        _solve_all(
            K, np.ascontiguousarray(y), np.ascontiguousarray(cost), intercept, solver.tol, out
        )
    for p in np.flatnonzero(~(np.isfinite(out[1]) & (out[1] - out[2] <= solver.tol * out[1]))):
        rows = np.flatnonzero(y[p])
        if len(rows) == 0:
            out[:, p] = 0
            continue
        features = Gram(K[p][np.ix_(rows, rows)])
        result = solver.solve(Canonical(features, Loss.hinge(y[p, rows], cost[p, rows]), intercept))
        value = K[p, -1, rows] @ result.solution.point + result.solution.intercept
        out[:, p] = value, result.certificate.primal, result.certificate.dual, result.n_iter
    return out


@compiled
def _solve_all(
    grams: Array, labels: Array, costs: Array, intercept: bool, tol: float, out: Array
) -> None:
    """Solve by SMO, and then certify from the multipliers alone, as `certify` does."""
    rows = np.empty(labels.shape[1], np.int64)
    for p in range(len(grams)):
        n = positive = 0
        for i in range(len(rows)):
            if labels[p, i] != 0:
                rows[n], n, positive = i, n + 1, positive + (labels[p, i] > 0)
        if n == 0 or (intercept and (positive == 0 or positive == n)):
            out[0, p], out[1, p] = (positive > 0) - (positive < n), 0.0
            continue
        K, work = np.empty((n, n)), np.zeros((12, n))
        y, one, zero, cost, lower, upper = work[0], work[1], work[2], work[3], work[4], work[5]
        diagonal, beta, residual, alpha, f, error = (
            work[6],
            work[7],
            work[8],
            work[9],
            work[10],
            work[11],
        )
        for i in range(n):
            y[i], one[i], cost[i] = labels[p, rows[i]], 1.0, costs[p, rows[i]]
            lower[i], upper[i], residual[i] = min(y[i] * cost[i], 0), max(y[i] * cost[i], 0), y[i]
            for j in range(n):
                K[i, j] = grams[p, rows[i], rows[j]]
            diagonal[i] = max(K[i, i], 0.0)
        # Decision values are only as good as the root of the gap, and more steps are cheap.
        steps = steps_of_smo(
            K,
            diagonal,
            y,
            lower,
            upper,
            beta,
            residual,
            intercept,
            1e-12,
            tol / 10,
            _STEPS_A_ROW * n,
        )[0]

        for i in range(n):
            alpha[i] = y[i] * beta[i]
        if intercept:
            sums.balance(y, zero, cost, alpha)
        norm = reach = value = 0.0
        for i in range(n):
            beta[i] = y[i] * alpha[i]
            reach += np.sqrt(diagonal[i]) * alpha[i]
            value += grams[p, -1, rows[i]] * beta[i]
        for i in range(n):
            total = 0.0
            for j in range(n):
                total += K[i, j] * beta[j]
            f[i], error[i], norm = (
                total,
                ROUNDING * reach * np.sqrt(diagonal[i]),
                norm + total * beta[i],
            )
        b = sums.best_intercept(y, one, zero, cost, f) if intercept else 0.0
        loss, extra, _ = sums.loss_sums(y, one, zero, cost, f, b, error, ROUNDING)
        gain, _, balance, _ = sums.multiplier_sums(y, one, alpha)
        half_norm = (norm + ROUNDING * reach**2) / 2
        out[0, p], out[1, p], out[3, p] = (
            value + b,
            half_norm + (1 + ROUNDING) * loss + extra,
            2 * steps // n,
        )
        out[2, p] = gain - half_norm - ROUNDING * gain * (1 + abs(b)) - abs(balance * b)
