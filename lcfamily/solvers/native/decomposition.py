"""A large kernel problem: solve one working set at a time, and then update the other rows.

Rows that are clearly at a bound are set aside and brought up to date at the end. Values not in
store are float32 where that is harmless, and the certificate's float64 pass corrects the rest.
"""

from collections.abc import Iterator

import numpy as np

from lcfamily.arrays import EPS, Array
from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import Gram, Kernelised
from lcfamily.solvers.native import smo
from lcfamily.solvers.native.columns import Columns, StoredColumns
from lcfamily.solvers.native.kernel_rows import whole
from lcfamily.solvers.native.selection import Subset, largest
from lcfamily.solvers.native.signed import AIM, Signed, relative

# Working sets start small, which suits rows that mostly go to a bound. With many free rows they
# double, to spread the overhead. Beyond that they grow only where the rows interact strongly.
_FIRST_SET, _MANY_FREE_SET = 256, 512
_HARD_STEPS_A_ROW = 2
# Where the matrix is stored, more sets cost less than gathering larger ones.
_LARGEST_STORED_SET = 1024
# A set is solved until its violation is this share of the worst, and this share of it is kept.
_INNER, _KEEP = 0.2, 0.35
# After so many sets the step is extrapolated, and settled rows are set aside.
_REVIEW = 6
# A row is settled when it is held at its bound by this share of the worst violation.
_SETTLED = 0.5
# Rounding in float32 may disturb decision values by this much before float64 must be used.
_SINGLE_NOISE = 0.02
# The gap at which rows set aside are first checked: late enough to be useful, and early enough
# that little work is lost if some were wrong.
_FIRST_LOOK = 0.005
_SINGLE_ATTEMPTS, _ATTEMPTS = 4, 7
# After so many reviews without halving the gap, sets with few free rows are solved more exactly.
# After the larger number without any gain, the attempt ends.
_SLOW_REVIEWS, _STALLED_REVIEWS = 10, 30


def solve(problem: Canonical, alpha: Array, budget: Budget) -> Iterator[Solution]:
    """From the feasible `alpha`."""
    features, y = problem.features, problem.loss.y
    signed, beta = Signed.of(problem), y * alpha
    rounding = features.single_rounding if isinstance(features, Kernelised) else np.inf
    noise = rounding * (signed.upper - signed.lower).max() * np.sqrt(len(y))
    aim, size = AIM * budget.tol, _FIRST_SET
    for attempt in range(_ATTEMPTS):
        single = noise < _SINGLE_NOISE and attempt < _SINGLE_ATTEMPTS
        search = _Search(problem, signed, beta, single, size, budget)
        finished = search.run(aim)
        size, noise = search.size, noise if finished else np.inf
        del search  # and its cache
        alpha = problem.feasible(y * beta)
        beta = y * alpha
        yield problem.solution(beta.copy(), alpha)
        if budget.spent:
            return
        aim /= 2


class _Search:
    """Moves `beta` in place. Only the `active` rows' residuals are kept up to date."""

    def __init__(
        self,
        problem: Canonical,
        signed: Signed,
        beta: Array,
        single: bool,
        size: int,
        budget: Budget,
    ) -> None:
        features = self.features = problem.features
        self.equality = problem.intercept
        self.size, self.budget, self.hard = size, budget, size > _MANY_FREE_SET
        self.inner = _INNER
        self.columns: Columns | StoredColumns
        if isinstance(features, Kernelised):
            # The cache holds columns, a working set's matrix and its factor, as 6 : 1 : 1.
            room = features.cache_bytes
            tiles = features.tiles.single() if single else features.tiles
            self.columns = Columns(tiles, room * 0.75, features.X.size / len(beta))
            self.largest = max(_FIRST_SET, int(np.sqrt(room / 64)))
        else:
            assert isinstance(features, Gram)
            self.columns, self.largest = StoredColumns(features.matrix), _LARGEST_STORED_SET
        residual = signed.target - features.evaluate(beta)[0].value
        self.all = Subset(np.arange(len(beta)), signed, beta, residual)
        self.active = self.all.take(self.all.number)
        self.dual = beta @ (signed.target + residual) / 2
        self.aside: list[tuple[Array, Array]] = []  # rows, and the β that their residuals are for
        self.rounding = (
            10 * np.finfo(self.columns.dtype).eps,
            4 * EPS * features.squared_norms.max(),
        )

    def run(self, aim: float) -> bool:
        """Until the estimated gap on all rows is within `aim`. False if progress ends first."""
        look = _FIRST_LOOK
        while True:
            reached = self._descend(aim, look)
            self._restore()
            if not reached or relative(self.active.survey(self.equality)[0], self.dual) <= aim:
                return reached
            look = 0.0
            self._shrink()

    def _descend(self, aim: float, look: float) -> bool:
        """Work on the active rows until their gap is within `aim`. False if it could not be."""
        recent, best, stalls = np.zeros(0, dtype=np.intp), self.dual, 0
        earlier, least, slow = None, np.inf, 0
        while stalls < _STALLED_REVIEWS:
            effort, before = 0.0, self.active.take(np.arange(len(self.active.number)))
            for _ in range(_REVIEW):
                slack, up, down = self.active.survey(self.equality)
                gap, violation = relative(slack, self.dual), max(up.max(), down.max())
                if gap <= (max(aim, look) if self.aside else aim):
                    return True
                if self.budget.spent or violation < self._noise():
                    return False
                recent, steps = self._solve_set(self._choose(up, down, recent), violation)
                effort += steps / self.size / _REVIEW
                self.budget.count("working sets", gap)
            self._resize(effort)
            least, slow = (slack, 0) if slack < least / 2 else (least, slow + 1)
            if slow >= _SLOW_REVIEWS and np.count_nonzero(self.active.free) <= self.size / 2:
                self.inner, self.hard, slow = max(self.inner / 100, 1e-7), True, 0
                if self.columns.dtype == np.float32:  # long steps make its rounding look like gain
                    return False
            for start in filter(None, (before, earlier)):
                self._extrapolate(start)
            earlier = before
            gained = self.dual > best + 1e-14 * abs(best)
            best, stalls = (self.dual, 0) if gained else (best, stalls + 1)
            staying = self._shrink()
            earlier = earlier if staying.all() else None
            recent = (staying.cumsum() - 1)[recent[staying[recent]]]
        return False

    def _noise(self) -> float:
        """The violation that rounding alone can cause."""
        return self.rounding[0] + self.rounding[1] * np.linalg.norm(self.active.beta)

    def _resize(self, steps_a_row: float) -> None:
        n_free = np.count_nonzero(self.active.free)
        if steps_a_row > _HARD_STEPS_A_ROW and n_free > self.size / 2:
            self.size = min(self.size * 3 // 2, self.largest)
        elif n_free > 4 * self.size:
            self.size = min(max(self.size, _MANY_FREE_SET), self.largest)

    def _choose(self, up: Array, down: Array, recent: Array) -> Array:
        """The rows that most want to rise and to fall, and then some free ones."""
        if len(up) <= self.size:
            return np.arange(len(up))
        # A few free rows decide the whole function, and crawl unless they move together.
        free = np.flatnonzero((up > -np.inf) & (down > -np.inf))
        chosen = free if len(free) <= self.size / 2 else recent[: int(_KEEP * self.size)]
        half = (self.size - len(chosen)) // 2
        for wish in (up, down):
            wish[chosen] = -np.inf
            chosen = np.concatenate([largest(wish, half), chosen])
        return chosen

    def _solve_set(self, chosen: Array, violation: float) -> tuple[Array, float]:
        """Roughly solve for these rows. Gives the free ones, most changed first, and the steps."""
        old = self.active.take(chosen)
        new = old._replace(beta=old.beta.copy(), residual=old.residual.copy())
        exact = self.hard and self.columns.dtype == np.float32
        K = self.features.gram(old.number) if exact else self.columns.block(old.number)
        progress = np.zeros(smo.N_COUNTERS)
        smo.descend(
            whole(K), new.signed, new.beta, new.residual, self.equality, self.inner * violation,
            0.0, min(20 * K.size + 5e5, smo.MOST_WORK_A_CALL), np.inf, progress,
        )  # fmt: skip
        work = progress[smo.WORK]
        # The exact steps that a hard set needs cannot factor a matrix rounded to float32.
        self.hard |= work > _HARD_STEPS_A_ROW * 2 * K.size
        change = new.beta - old.beta
        self.dual += change @ (old.residual + new.residual) / 2
        moved = np.flatnonzero(change)
        self.active.beta[chosen] = new.beta
        self.active.residual[:] -= self.columns.times(old.number[moved], change[moved])
        return chosen[new.free][np.argsort(-np.abs(change[new.free]))], work / len(K)

    def _extrapolate(self, before: Subset) -> None:
        """Go further the way that the last sets went, which needs few new kernel values."""
        now = self.active
        way, effect = now.beta - before.beta, now.residual - before.residual
        curvature = -way @ effect
        length = way @ now.residual / curvature if curvature > 0 else 0.0
        if length < 0.1:
            return
        straight = now.beta + length * way
        beta = np.clip(straight, now.signed.lower, now.signed.upper)
        if self.equality and (excess := (beta - straight).sum()):
            room = beta - now.signed.lower if excess > 0 else now.signed.upper - beta
            room *= now.free & (way != 0)
            few = largest(room, _FIRST_SET // 4)
            if room[few].sum() < abs(excess):
                return
            beta[few] -= excess * room[few] / room[few].sum()
        bent = np.flatnonzero(beta != straight)
        if len(bent) > self.size:
            return
        residual = (
            now.residual
            + length * effect
            - self.columns.times(now.number[bent], (beta - straight)[bent])
        )
        gain = (beta - now.beta) @ (now.residual + residual) / 2
        if gain > 0:
            now.beta[:], now.residual[:], self.dual = beta, residual, self.dual + gain

    def _shrink(self) -> Array:
        """Set aside rows held at a bound clearly. Gives which rows stay."""
        pressure = np.maximum(*self.active.survey(self.equality)[1:])
        staying = pressure >= -max(pressure.max(), 0) * _SETTLED
        if not 2 <= staying.sum() < 0.8 * len(staying):
            return np.ones(len(staying), dtype=bool)
        self._write_back()
        self.aside.append((self.active.number[~staying], self.all.beta.copy()))
        self.active = self.active.take(staying)
        self.columns.restrict(staying)
        return staying

    def _restore(self) -> None:
        self._write_back()
        if self.aside:
            for rows, then in self.aside:
                change = self.all.beta - then
                moved = np.flatnonzero(change)
                self.all.residual[rows] -= self.columns.elsewhere(rows, moved, change[moved])
            self.aside, self.active = [], self.all.take(self.all.number)
            self.columns.reset()

    def _write_back(self) -> None:
        self.all.beta[self.active.number] = self.active.beta
        self.all.residual[self.active.number] = self.active.residual
