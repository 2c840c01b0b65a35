"""The dual on a stored Gram matrix: SMO, with exact steps on the face that it has found.

Sequential minimal optimisation finds which multipliers are at their bounds quickly, but crawls
where the matrix is ill-conditioned. So it alternates, at equal cost, with an active-set step that
minimises over all the free multipliers at once. That also makes small solutions exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from lcfamily.arrays import EPS, Array
from lcfamily.compiled import compiled, inlined
from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import Implicit
from lcfamily.solvers.native.signed import AIM, Signed, relative, slackness

# Work is counted in matrix entries that SMO reads, about a nanosecond each.
_CALL_WORK = 60_000
_MOST_WORK_A_CALL = 10**8
# Without halving the gap in this much work, and that of a few dense factorisations, SMO gives up.
_PATIENCE = 10**9
_BLOCKED = 1e300
# Keys for arg max hold the index in their low bits, which lets the search vectorise.
_INDEX = (1 << 20) - 1


@dataclass
class Dense:
    """The state of a solve. `residual` is target − Kβ, and Σβ never changes under `equality`."""

    K: Array
    signed: Signed
    beta: Array
    residual: Array
    equality: bool
    work: float = 0
    violation: float = np.inf
    b: float = 0.0
    _owed: float = 0

    def __post_init__(self) -> None:
        self.diagonal = self.K.diagonal().copy()
        self.largest = self.diagonal.max()

    @property
    def gap(self) -> float:
        return slackness(self.residual, self.b, self.beta, self.signed.lower, self.signed.upper)

    @property
    def dual(self) -> float:
        return self.beta @ (self.signed.target + self.residual) / 2

    @property
    def noise(self) -> float:
        """The violation that rounding alone can cause."""
        return 4 * EPS * (1 + abs(self.b) + self.largest * np.sqrt(self.beta @ self.beta))

    def advance(self, violation: float, gap: float, most_steps: float = np.inf) -> int:
        """One round, ending early at this KKT violation or relative gap. Gives its steps."""
        n = len(self.beta)
        if self.work and self._owed <= 0 and self._face_work() <= self.work:
            self.face_step()
        allowed = min(max(self._owed, 2 * n * n, _CALL_WORK, self.work / 8), _MOST_WORK_A_CALL)
        limit = int(max(min(allowed / n, most_steps), 1))
        steps, self.violation, self.b = steps_of_smo(
            self.K, self.diagonal, *self.signed, self.beta, self.residual, self.equality,
            max(violation, self.noise), gap, limit,
        )  # fmt: skip
        self.work += (steps + 1) * n
        self._owed -= limit * n
        return steps

    def finish(self) -> None:
        """Go on to the exact solution, if that is cheap beside the work so far."""
        allowed = self.work / 4 + 10 * _CALL_WORK
        for _ in range(4):
            allowed -= self._face_work()
            if allowed < 0 or self.violation <= 100 * self.noise:
                return
            self.face_step()
            self._owed = 1
            self.advance(100 * self.noise, 0.0, most_steps=20)

    def face_step(self) -> None:
        """Minimise over the free multipliers, fixing each one that reaches a bound."""
        free, self._owed = self._free(), self._face_work()
        if len(free) > self.equality:
            block = _block(self.K, free)
            # The ridge makes flat directions long but finite, so they end at a bound.
            ridge = 4 * len(free) * EPS * (block.diagonal().max() or 1.0)
            block.flat[:: len(free) + 1] += ridge
            factor, failed = lapack.dpotrf(block.T, lower=True, overwrite_a=True)
            if not failed:
                lower, upper = self.signed.lower, self.signed.upper
                self._owed += _descend(
                    self.K,
                    factor.T,
                    ridge,
                    free,
                    lower,
                    upper,
                    self.beta,
                    self.residual,
                    self.equality,
                )

    def _free(self) -> Array:
        return np.flatnonzero((self.beta > self.signed.lower) & (self.beta < self.signed.upper))

    def _face_work(self) -> float:
        f = len(self._free())
        return _CALL_WORK + f**3 / 50 + 4 * f**2 + f * len(self.beta) / 2


def solve(
    problem: Canonical, alpha: Array, budget: Budget, most_work: float = np.inf
) -> Iterator[Solution]:
    """From the feasible `alpha`, until the budget or `most_work` is spent."""
    features, y = problem.features, problem.loss.y
    K, signed, beta = features.gram(), Signed.of(problem), y * alpha
    residual = signed.target - beta @ K if beta.any() else signed.target.copy()
    state = Dense(K, signed, beta, residual, problem.intercept)
    aim, sweep, best, stalls = AIM * budget.tol, len(y) / 2, -np.inf, 0
    least, patience = np.inf, 0.0
    while True:
        steps = state.advance(0.0, aim, (budget.max_iter - budget.n_iter) * sweep)
        dual = state.dual
        gap = relative(state.gap, dual)
        budget.count("SMO", gap, steps / sweep)
        stalls = 0 if dual > best + 4 * EPS * abs(dual) else stalls + 1
        best = max(best, dual)
        if (width := state.gap) < least / 2:
            least, patience = width, state.work + _PATIENCE + 3 * len(y) ** 3
        over = (
            budget.spent
            or state.work > min(most_work, patience)
            or stalls > 8
            or state.violation <= state.noise
        )
        if gap <= aim or over:
            if gap <= aim and not budget.spent:
                state.finish()
            alpha = problem.feasible(y * state.beta)
            yield problem.solution(features.point(y * alpha), alpha)
            if over or not isinstance(features, Implicit):
                return
            state.beta, aim = y * alpha, aim / 4
            state.residual = signed.target - features.evaluate(state.beta)[0].value


@inlined
def _key(score: float, index: int) -> Any:
    """An integer that sorts as `score` does, to ten digits, and remembers `index`."""
    bits = np.float64(score).view(np.int64)
    return ((bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~_INDEX) | index


@compiled
def steps_of_smo(
    K: Array, diagonal: Array, target: Array, lower: Array, upper: Array, beta: Array,
    residual: Array, equality: bool, least_violation: float, least_gap: float, limit: int,
) -> tuple[int, float, float]:  # fmt: skip
    """Second-order SMO. Gives the steps taken, the KKT violation left, and an intercept."""
    n = len(beta)
    rise, fall = np.empty(n), np.empty(n)  # 0 where β can move that way, and else huge
    flat = 0.0
    for k in range(n):
        rise[k] = 0.0 if beta[k] < upper[k] else _BLOCKED
        fall[k] = 0.0 if beta[k] > lower[k] else _BLOCKED
        flat = max(flat, diagonal[k])
    flat = 1e-14 * flat + 1e-100
    i, j, up, down, b, steps = 0, 0, 0.0, 0.0, 0.0, 0
    period = 16 + n // 16
    while True:
        # Apply the last step, and find the multiplier that most wants to move.
        first, second, best = K[i], K[j], -(1 << 63)
        if equality:
            for k in range(n):
                residual[k] -= up * first[k] + down * second[k]
                best = max(best, _key((residual[k] - b) - rise[k], k))
        else:
            for k in range(n):
                r = residual[k] = residual[k] - up * first[k]
                best = max(best, _key(max(r - rise[k], -r - fall[k]), k))
        i = best & _INDEX
        top, first = residual[i], K[i]
        if equality:
            best, worst, own = -(1 << 63), -(1 << 63), diagonal[i]
            for k in range(n):
                slope = max(top - residual[k] - fall[k], 0.0)
                curvature = max(own + diagonal[k] - 2 * first[k], flat)
                best = max(best, _key(slope * slope / curvature, k))
                worst = max(worst, _key(slope, k))
            j, low = best & _INDEX, worst & _INDEX
            violation = top - residual[low] if rise[i] == 0 and fall[low] == 0 else 0.0
            b = top - max(violation, 0.0) / 2
        else:
            violation = max(top - rise[i], -top - fall[i])
        if violation <= least_violation or steps == limit:
            return steps, violation, b
        if least_gap > 0 and steps % period == 0:
            dual = 0.0
            for k in range(n):
                dual += beta[k] * (target[k] + residual[k]) / 2
            if slackness(residual, b, beta, lower, upper) <= least_gap * abs(dual):
                return steps, violation, b

        old_i, old_j = beta[i], beta[j]
        if equality:
            step = (top - residual[j]) / max(diagonal[i] + diagonal[j] - 2 * first[j], flat)
            room_i, room_j = upper[i] - old_i, old_j - lower[j]
            step = min(step, room_i, room_j)
            beta[i] = upper[i] if step == room_i else old_i + step
            beta[j] = lower[j] if step == room_j else old_j - step
        else:
            beta[i] = min(max(old_i + top / max(diagonal[i], flat), lower[i]), upper[i])
        up, down = beta[i] - old_i, beta[j] - old_j
        for k in (i, j):
            rise[k] = 0.0 if beta[k] < upper[k] else _BLOCKED
            fall[k] = 0.0 if beta[k] > lower[k] else _BLOCKED
        steps += 1


@compiled
def _block(K: Array, rows: Array) -> Array:
    block = np.empty((len(rows), len(rows)))
    for i in range(len(rows)):
        source = K[rows[i]]
        for j in range(len(rows)):
            block[i, j] = source[rows[j]]
    return block


@compiled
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


@compiled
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


@compiled
def _descend(
    K: Array, R: Array, ridge: float, free: Array, lower: Array, upper: Array, beta: Array,
    residual: Array, equality: bool,
) -> float:  # fmt: skip
    """Newton steps on the `free` rows, whose matrix plus the ridge is RᵀR. Gives the work done."""
    m, work = len(free), 0.0
    rows, before, slope = np.empty(m, np.int64), np.empty(m), np.empty(m)
    step, ones = np.empty(m), np.empty(m)
    for k in range(m):
        rows[k], before[k], slope[k] = free[k], beta[free[k]], residual[free[k]]
    while m > equality and work < _MOST_WORK_A_CALL:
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
        length, blocker, end = 1.0, -1, 0.0
        for k in range(m):
            bound = upper[rows[k]] if step[k] > 0 else lower[rows[k]]
            if abs(length * step[k]) > abs(bound - beta[rows[k]]):
                length, blocker, end = (bound - beta[rows[k]]) / step[k], k, bound
        for k in range(m):
            i = rows[k]
            beta[i] = (
                end if k == blocker else min(max(beta[i] + length * step[k], lower[i]), upper[i])
            )
            slope[k] += length * (ridge * step[k] - slope[k])
        if blocker < 0:
            break
        _remove(R, m, blocker)
        m -= 1
        for k in range(blocker, m):
            rows[k], slope[k] = rows[k + 1], slope[k + 1]
    for k in range(len(free)):
        change, row = beta[free[k]] - before[k], K[free[k]]
        for i in range(len(residual)):
            residual[i] -= change * row[i]
    return work


@compiled
def _total(values: Array, m: int) -> float:
    total = 0.0
    for k in range(m):
        total += values[k]
    return total
