"""A kernel too large to store: solve one working set at a time, and update the rest by tiles."""

import os
from collections.abc import Iterator

import numpy as np

from lcfamily.arrays import Array
from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import Kernelised
from lcfamily.solvers.native.columns import Columns
from lcfamily.solvers.native.signed import AIM, Signed, relative, slackness
from lcfamily.solvers.native.smo import Dense

DEBUG = os.environ.get("D")
_FIRST_SET = int(os.environ.get("Q", 256))
_LARGEST_SET = 4096
_INNER = float(os.environ.get("I", 0.1))
_REVIEW = int(os.environ.get("R", 10))
_KEEP = float(os.environ.get("K", 0.5))
# Rounding in float32 may disturb decision values by this much before float64 must be used.
_SINGLE_NOISE = 3e-3
_STALLED_ROUNDS = 3


def solve(problem: Canonical, alpha: Array, budget: Budget) -> Iterator[Solution]:
    """From the feasible `alpha`."""
    features, y = problem.features, problem.loss.y
    assert isinstance(features, Kernelised)
    signed, beta = Signed.of(problem), y * alpha
    box = (signed.upper - signed.lower).max()
    single = features.single_rounding * box * np.sqrt(len(y)) < _SINGLE_NOISE
    aim, size = AIM * budget.tol, _FIRST_SET
    for attempt in range(_STALLED_ROUNDS + 3):
        residual = signed.target - features.evaluate(beta)[0].value
        state = _Active(
            features, signed, beta, residual, problem.intercept, single and attempt < 3, size
        )
        state.run(aim, budget)
        alpha = problem.feasible(y * beta)
        beta, size = y * alpha, state.size
        yield problem.solution(beta.copy(), alpha)
        if budget.spent:
            return
        aim /= 2


class _Active:
    """The rows that may still move. Only their residuals are kept up to date."""

    def __init__(
        self,
        features: Kernelised,
        signed: Signed,
        beta: Array,
        residual: Array,
        equality: bool,
        single: bool,
        size: int,
    ) -> None:
        self.features, self.signed, self.equality, self.size = features, signed, equality, size
        self.tiles = features.tiles.single() if single else features.tiles
        self.beta, self.residual = beta, residual
        self.largest = min(_LARGEST_SET, max(_FIRST_SET, int(np.sqrt(features.cache_bytes / 64))))
        self.rows = np.arange(len(beta))
        self.columns = Columns(self.tiles, features.cache_bytes * 0.75)
        # Each group of rows that was set aside, with the β at which its residuals are right.
        self.aside: list[tuple[Array, Array]] = []
        self.floor = (np.finfo(self.tiles.left.dtype).eps if single else 1e-15) * 10

    def run(self, aim: float, budget: Budget) -> None:
        """Until the estimated gap on all rows is within `aim`, or progress ends."""
        look = 0.02
        while True:
            reached = self._descend(max(aim, look) if self.aside or look > aim else aim, budget)
            if self.aside:
                self._restore()
            gap, pressure, violation = self._survey(self.signed, self.beta, self.residual)
            gap = relative(gap, self.beta @ (self.signed.target + self.residual) / 2)
            if DEBUG:
                print("restored", gap, violation)
            if gap <= aim or not reached:
                return
            look = 0.0
            self._keep(pressure > -violation)

    def _descend(self, aim: float, budget: Budget) -> bool:
        """Work on the active rows until their gap is within `aim`. False if it could not be."""
        dual = self.beta @ (self.signed.target + self.residual) / 2
        previous, best, stalls = np.zeros(0, dtype=np.intp), np.inf, 0
        while True:
            signed, beta, residual = (
                self.signed.take(self.rows),
                self.beta[self.rows],
                self.residual[self.rows],
            )
            for _ in range(_REVIEW):
                slack, pressure, violation = self._survey(signed, beta, residual)
                gap = relative(slack, dual)
                if gap <= aim or budget.spent:
                    break
                chosen = self._choose(signed, beta, residual, previous)
                rows = self.rows[chosen]
                part = Dense(
                    self.features.gram(rows),
                    signed.take(chosen),
                    beta[chosen],
                    residual[chosen],
                    self.equality,
                )
                inner = _INNER * violation
                while (
                    part.violation > max(inner, part.noise)
                    and part.work < 200 * len(rows) ** 2
                    and not budget.spent
                ):
                    part.advance(inner, 0.0)
                change = part.beta - beta[chosen]
                dual += change @ (residual[chosen] + part.residual) / 2
                moved = np.flatnonzero(change)
                beta[chosen] = part.beta
                residual -= self.columns.times(rows[moved], change[moved])
                previous = chosen[(part.beta > part.signed.lower) & (part.beta < part.signed.upper)]
                budget.count("working sets", gap)
                if DEBUG:
                    print(
                        f"{budget.n_iter} active {len(beta)} q {len(rows)} moved {len(moved)} work {part.work / len(rows):.0f} gap {gap:.1e} viol {violation:.1e} free {((beta > signed.lower) & (beta < signed.upper)).sum()} sv {(self.beta != 0).sum()}"
                    )
            self.beta[self.rows], self.residual[self.rows] = beta, residual
            best, stalls = (gap, 0) if gap < 0.9 * best else (best, stalls + 1)
            if gap <= aim or budget.spent or violation < self.floor:
                return gap <= aim
            n_free = np.count_nonzero((beta > signed.lower) & (beta < signed.upper))
            if n_free > self.size / 2:
                self.size = min(self.size * 3 // 2, self.largest if n_free < self.largest else 1024)
            staying = self._survey(signed, beta, residual)[1] > -violation
            if staying.sum() < 0.8 * len(staying):
                previous = (np.cumsum(staying) - 1)[previous[staying[previous]]]
                self._keep(staying)

    def _survey(self, signed: Signed, beta: Array, residual: Array) -> tuple[float, Array, float]:
        """The gap on these rows, how hard each is pushed to move, and the hardest push."""
        up = np.where(beta < signed.upper, residual, -np.inf)
        down = np.where(beta > signed.lower, residual, np.inf)
        b = 0.0
        if self.equality:
            free = residual[up == down]
            b = (
                float(np.mean(free))
                if len(free)
                else float(np.nan_to_num((up.max() + down.min()) / 2))
            )
        pressure = np.maximum(up - b, b - down)
        return (
            slackness(residual, b, beta, signed.lower, signed.upper),
            pressure,
            max(pressure.max(), 0),
        )

    def _choose(self, signed: Signed, beta: Array, residual: Array, previous: Array) -> Array:
        """The last set's free rows, and those that most want to rise and to fall."""
        if len(beta) <= self.size:
            return np.arange(len(beta))
        previous = previous[: int(_KEEP * self.size)]
        half = (self.size - len(previous)) // 2
        chosen = [previous]
        for wish in (
            np.where(beta < signed.upper, -residual, np.inf),
            np.where(beta > signed.lower, residual, np.inf),
        ):
            wish[np.concatenate(chosen)] = np.inf
            first = np.argpartition(wish, half)[:half]
            chosen.append(first[np.isfinite(wish[first])])
        return np.concatenate(chosen[::-1])

    def _keep(self, staying: Array) -> None:
        if not staying.all():
            self.aside.append((self.rows[~staying], self.beta.copy()))
            self.rows = self.rows[staying]
            self.columns.restrict(staying)

    def _restore(self) -> None:
        for rows, then in self.aside:
            moved = np.flatnonzero(self.beta != then)
            self.residual[rows] -= self.tiles.take(rows, moved).times((self.beta - then)[moved])
        self.aside, self.rows = [], np.arange(len(self.beta))
        self.columns = Columns(self.tiles, self.features.cache_bytes * 0.75)
