"""The active-set step: minimise over all the free multipliers at once."""

import numpy as np

from lcfamily.arrays import EPS, Array
from lcfamily.compiled import compiled, inlined, leaf, pasted
from lcfamily.lapack import cholesky
from lcfamily.solvers.native.kernel_rows import KernelRows, block, subtract_row
from lcfamily.solvers.native.signed import Signed

_MOST_WORK = 10**8


@inlined
def face_work(signed: Signed, beta: Array) -> float:
    """About how many nanoseconds a step takes."""
    f = 0
    for i in range(len(beta)):
        f += (beta[i] > signed.lower[i]) & (beta[i] < signed.upper[i])
    return 3000 + f**3 / 50 + 4 * f**2 + f * len(beta) / 2


@compiled
def face_step(K: KernelRows, signed: Signed, beta: Array, residual: Array, equality: bool) -> float:
    """Each multiplier that reaches a bound is fixed there. Gives the work of doing that."""
    _, lower, upper = signed
    free, f, largest = np.empty(len(beta), np.int64), 0, 0.0
    for i in range(len(beta)):
        if lower[i] < beta[i] < upper[i]:
            free[f], f, largest = i, f + 1, max(largest, K.diagonal[i])
    if f <= equality:
        return 0.0
    # The ridge makes flat directions long but finite, so they end at a bound.
    R, ridge = block(K, free[:f]), 4 * f * EPS * (largest or 1.0)
    for i in range(f):
        R[i, i] += ridge
    if not cholesky(R):
        return 0.0
    return _descend(K, R, ridge, free[:f], lower, upper, beta, residual, equality)


@leaf
def _solve_factored(R: Array, m: int, x: Array) -> None:
    """x = (RᵀR)⁻¹x, for the leading m rows of the upper triangular R."""
    for i in range(m):
        x[i] /= R[i, i]
        row, rest, value = R[i, i + 1 : m], x[i + 1 : m], x[i]
        for k in range(len(rest)):
            rest[k] -= value * row[k]
    for i in range(m - 1, -1, -1):
        row, rest, total = R[i, i + 1 : m], x[i + 1 : m], 0.0
        for k in range(len(rest)):
            total += row[k] * rest[k]
        x[i] = (x[i] - total) / R[i, i]


@leaf
def _remove(R: Array, m: int, gone: int) -> None:
    """Make R the factor of the same matrix without row and column `gone`, by Givens rotations."""
    for i in range(m):
        row = R[i, max(gone, i - 1) : m]
        for k in range(len(row) - 1):
            row[k] = row[k + 1]
    for i in range(gone, m - 1):
        above, below = R[i, i : m - 1], R[i + 1, i : m - 1]
        length = np.sqrt(above[0] ** 2 + below[0] ** 2)
        c, s = above[0] / length, below[0] / length
        for k in range(len(above)):
            above[k], below[k] = c * above[k] + s * below[k], c * below[k] - s * above[k]


@pasted
def _descend(
    K: KernelRows, R: Array, ridge: float, free: Array, lower: Array, upper: Array, beta: Array,
    residual: Array, equality: bool,
) -> float:  # fmt: skip
    """Newton steps on the `free` rows, whose matrix plus the ridge is RᵀR. Gives the work done."""
    m, work = len(free), 0.0
    rows, before, slope = np.empty(m, np.int64), np.empty(m), np.empty(m)
    step, ones = np.empty(m), np.empty(m)
    for k in range(m):
        rows[k], before[k], slope[k] = free[k], beta[free[k]], residual[free[k]]
    while m > equality and work < _MOST_WORK:
        work += m * m
        level = _total(slope, m) / m if equality else 0.0
        for k in range(m):
            slope[k] -= level
            step[k], ones[k] = slope[k], 1.0
        _solve_factored(R, m, step)
        if equality:
            _solve_factored(R, m, ones)
            for _ in range(2):  # the second round removes the rounding of the first
                share = _total(step, m) / _total(ones, m)
                for k in range(m):
                    step[k] -= share * ones[k]
        length, blocker, end = 1.0, m, 0.0
        for k in range(m):
            bound = upper[rows[k]] if step[k] > 0 else lower[rows[k]]
            if abs(length * step[k]) > abs(bound - beta[rows[k]]):
                length, blocker, end = (bound - beta[rows[k]]) / step[k], k, bound
        for k in range(m):
            i = rows[k]
            moved = min(max(beta[i] + length * step[k], lower[i]), upper[i])
            beta[i] = end if k == blocker else moved
            slope[k] += length * (ridge * step[k] - slope[k])
        if blocker == m:
            break
        _remove(R, m, blocker)
        m -= 1
        for k in range(blocker, m):
            rows[k], slope[k] = rows[k + 1], slope[k + 1]
    for k in range(len(free)):
        subtract_row(K, free[k], beta[free[k]] - before[k], residual)
    return work


@inlined
def _total(values: Array, m: int) -> float:
    total = 0.0
    for k in range(m):
        total += values[k]
    return total
