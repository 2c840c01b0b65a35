"""Semismooth Newton on an augmented Lagrangian, for any `Separable` problem without balls.

Each multiplier pays ½ smoothing · (u − centre)² more, which makes its loss smooth. When that
problem is nearly solved, u becomes the centre and the smoothing shrinks. The later stages hardly
move the functions, so they run on just the multipliers that are near a kink.
"""

import numpy as np

from lcfamily.arrays import EPS, Array
from lcfamily.solvers.budget import Budget
from lcfamily.solvers.separable import losses
from lcfamily.solvers.separable.problem import Separable, Solution
from lcfamily.solvers.separable.systems import Systems

# A multiplier's own curvature over its smoothing: at first, from a start, its growth and limit.
_FIRST, _WARM, _GROWTH, _STIFFEST = 10.0, 1e4, 6.0, 1e7
# The relative residual at which a solution is exact.
_ACCURACY = 1e-10
# A smooth problem is solved when what is left of it is this share of what the smoothing costs.
_SOLVED = 0.1
# A step is long enough when this share of its first slope is left.
_LEVEL = 0.1
# A problem that has an optimum needs far fewer Newton steps than this.
_MOST_STEPS = 300
# A multiplier is near a kink within so many times the last stage's typical move.
_NEAR = 1.5
# The problem is narrowed if that leaves at most this share of the multipliers, and drops so many.
_NARROW, _FEWEST_DROPPED = 0.35, 5000


def solve(problem: Separable, start: Solution | None, aim: float, budget: Budget) -> Solution:
    """To the relative gap `aim`, or as exactly as rounding allows if that is 0."""
    (newton := _Newton(problem, start, aim)).run(budget)
    return Solution(newton.snapped(), problem.feasible(newton.u))


class _Newton:
    """`enough` is the absolute gap at which to stop, where that is known."""

    def __init__(self, problem: Separable, start: Solution | None, aim: float) -> None:
        self.problem, self.aim, self.enough = (P := problem), aim, 0.0
        self.transposed, self.systems = P.A.T, Systems(P, exact=not aim)
        if start is None:
            self.point, self.y, self.z = np.zeros(len(P.ridge)), np.zeros(len(P.a)), P.p.copy()
        else:
            self.move_to(start.point)
        self.lengths = np.sqrt(P.squared_lengths[P.plain])
        self.boxed = np.ones(len(P.p), dtype=bool)
        for entries in [each.entries for each in P.smooth] + [e.members for e in P.simplices]:
            self.boxed[entries] = False
        [boxed] = self.boxed.nonzero()
        self.span = slice(boxed[0], boxed[-1] + 1) if len(boxed) else slice(0, 0)
        self.curvature = self.systems.curvatures()
        for entries in [each.entries for each in P.smooth] + [
            each.members for each in P.simplices if each.is_smooth
        ]:  # which, like a square, need no smoothing
            self.curvature[entries] = 0
        self.curvature[P.d > _STIFFEST**-0.5 * self.curvature] = 0
        self.is_smooth, self.objective = not self.curvature.any(), np.inf
        self.centre_at(
            np.clip(0, P.lo, P.hi) if start is None else start.u, _WARM if start else _FIRST
        )

    def move_to(self, point: Array) -> None:
        self.point, self.y = point, self.problem.lift(point)
        self.z = self.problem.p + self.transposed @ self.y

    def centre_at(self, u: Array, stiffness: float) -> None:
        self.centre, self.stiffness = u, min(stiffness, _STIFFEST)
        self.smoothing = self.curvature / self.stiffness
        self.compliance = 1 / np.maximum(self.problem.d + self.smoothing, 1e-200)
        self.shift = self.smoothing * u
        self.u, self.slopes = self.multipliers(self.z)

    def run(self, budget: Budget) -> None:
        decrease, is_stuck, steps, before = np.inf, False, 0, None
        for _ in range(_MOST_STEPS):
            gradient = self.gradient()
            gap = self.gap(gradient) if self.aim else self.residual(gradient)
            if (self.aim and self.is_enough(gap)) or budget.spent:
                break
            is_exact = is_stuck or self.residual(gradient) <= self.floor()
            if self.is_smooth:
                if is_exact:
                    break
            else:
                moved = (self.u - self.centre) * self.smoothing
                if is_exact and np.abs(moved).max() <= _ACCURACY * self.size:
                    break
                if is_exact or decrease <= _SOLVED * moved @ (self.u - self.centre):
                    # A hard stage means that the active set is hard to find already.
                    self.centre_at(self.u, self.stiffness * _GROWTH ** min(4 / max(steps, 1), 1))
                    is_narrowed = before is not None and self.narrow(self.z - before, budget)
                    before, steps, decrease = None if is_narrowed else self.z, 0, np.inf
                    if is_narrowed:
                        continue
                    gradient = self.gradient()
            budget.count("Newton's method", gap / self.objective if self.aim else gap)
            decrease, steps = self.step(gradient), steps + 1
            if not decrease and is_stuck:  # rounding hides any further gain
                break
            is_stuck = not decrease

    def narrow(self, moved: Array, budget: Budget) -> bool:
        """Solve for the multipliers that are near a kink, if they are few, with any that stray."""
        P, kept, reach = self.problem, np.zeros(len(moved), dtype=bool), _NEAR * moved.std()
        is_smooth = P.smooth or any(each.is_smooth for each in P.simplices)
        if is_smooth or not (self.aim and all(f.n_weights for f in P.functions)):
            return False
        centre, stiffness = self.centre, self.stiffness
        while not budget.spent:
            more = kept | self.near_kinks(reach, centre)
            if more.sum() > min(_NARROW * len(more), len(more) - _FEWEST_DROPPED):
                break
            start = Solution(self.point, self.centre[more])
            inner = _Newton(P.narrowed(more, centre), start, self.aim)
            inner.enough, inner.objective = self.enough or self.wanted(0.0), self.objective
            inner.centre_at(start.u, stiffness)
            inner.run(budget)
            if not np.isfinite(inner.point).all():
                break
            kept, centre = more, centre.copy()
            centre[kept] = inner.centre
            self.move_to(inner.point)
            self.centre_at(centre, inner.stiffness)
            if (self.u == centre)[~kept].all():
                break
            stiffness, reach = max(stiffness, inner.stiffness / _GROWTH**2), 1.5 * reach
        return bool(kept.any())

    def near_kinks(self, reach: float, centre: Array) -> Array:
        """The multipliers that have left the `centre`, or would move if z did by `reach`."""
        P, z, u = self.problem, self.z, self.u
        near = (np.abs(z - P.d * u) <= reach) | (P.lo < centre) & (centre < P.hi) | (u != centre)
        for each in P.simplices:
            own = z[each.members]
            own = (each.over_group(np.maximum, own) - own <= reach) | (u + centre > 0)[each.members]
            near[each.members] = own & (each.over_group(np.add, 1 * own) > 1)
        return near

    def snapped(self) -> Array:
        """The point, with each weight that is held at a kink, as by a 1-norm, exactly there."""
        P, point = self.problem, self.point.copy()
        [held] = (
            self.boxed & (self.slopes > 0) & (P.d == 0) & (np.diff(P.A.indptr) == 1)
        ).nonzero()
        rows, coef = P.A.indices[P.A.indptr[held]], P.A.data[P.A.indptr[held]]
        for _, at in P.each:
            own = (at.weights.start <= rows) & (rows < at.weights.stop)
            point[at.point][rows[own] - at.weights.start] = -P.p[held[own]] / coef[own]
        return point

    def multipliers(self, z: Array) -> tuple[Array, Array]:
        """The maximisers u, and their derivatives."""
        P, (u, slopes) = self.problem, np.empty((2, len(z)))
        shifted = z if self.is_smooth else z + self.shift
        losses.in_boxes(*(x[self.span] for x in (shifted, self.compliance, P.lo, P.hi, u, slopes)))
        for own, weight, atom in P.smooth:
            first, second = atom.derivatives(z[own])
            first = first * weight
            np.clip(first, P.lo[own], P.hi[own], out=u[own])
            np.multiply(second * weight, first == u[own], out=slopes[own])
        for each in P.simplices:
            each.maximise(shifted, self.compliance, u, slopes)
        return u, slopes

    def gradient(self) -> Array:
        P = self.problem
        return P.ridge * self.point + P.gather(P.pull(self.u))

    def gap(self, gradient: Array) -> float:
        """About that of the certificate, whose multipliers put no pull on the plain variables."""
        P, z, u = self.problem, self.z, self.u
        slack = sum(each.slackness(z, u) for each in P.simplices)
        if not self.is_smooth:
            own = self.span if self.boxed[self.span].all() else self.boxed
            boxes = (each[own] for each in (z, u, P.d, P.lo, P.hi))
            slack += losses.slackness(*boxes, np.abs(u).max())
        excess = np.abs(gradient[P.plain])
        repair = excess @ (
            self.systems.typical_norm * np.sqrt(len(u)) / np.maximum(self.lengths, 1e-300)
        )
        norm = self.systems.norm(gradient)
        return slack + (norm + repair) ** 2 / 2 + excess @ np.abs(self.point[P.plain])

    def is_enough(self, gap: float) -> bool:
        """Whether the gap is within the aim, and the functions have settled."""
        if self.enough:
            return gap <= self.enough
        return gap <= 100 * self.aim * self.objective and gap <= self.wanted(gap)

    def wanted(self, gap: float) -> float:
        """The absolute gap to reach, as far as a point with this `gap` tells."""
        P, u = self.problem, self.u
        norms = (P.ridge * self.point) @ self.y[P.paired] / 2
        self.objective = abs(P.offset + norms + P.a @ self.y + u @ self.z - P.cost(u)) + gap
        is_far = gap > self.aim * self.objective
        return self.aim * min(self.objective, np.inf if is_far else P.stake(self.y, u))

    @property
    def size(self) -> float:
        """Of the terms of z that vary."""
        plain = np.abs(self.point[self.problem.plain]) @ self.lengths / np.sqrt(len(self.z))
        return float(max(np.abs(self.z - self.problem.p).max(initial=0), plain, 1e-300))

    def floor(self) -> float:
        """The residual to settle for. A stiff penalty magnifies the rounding of z."""
        if self.aim > _ACCURACY:
            return _ACCURACY
        sizes = self.slopes.max(initial=0) * (self.size + np.abs(self.problem.p).max(initial=0))
        return max(_ACCURACY, 64 * EPS * sizes / max(np.abs(self.u).max(initial=0), 1e-300))

    def residual(self, gradient: Array) -> float:
        """The gradient's size, as a share of that of its terms."""
        u = self.u
        size = max(u.max(initial=0), -u.min(initial=0), self.systems.largest_constant, 1e-300)
        return float(
            np.max(
                np.abs(gradient)
                / (size + self.systems.lengths * np.linalg.norm(u) + self.systems.constants)
            )
        )

    def step(self, gradient: Array) -> float:
        """Newton's, with a line search. Gives about how much it gained."""
        P = self.problem
        way, dy = self.systems.direction(self.slopes, gradient)
        dz, paired = self.transposed @ dy, dy[P.paired]
        start, growth = (P.ridge * self.point) @ paired + P.a @ dy, (P.ridge * way) @ paired
        if not (first := start + self.u @ dz) < 0:
            return 0.0
        t, low, high = 1.0, 0.0, np.inf
        for _ in range(60):
            u, slopes = self.multipliers(z := self.z + t * dz)
            slope = start + t * growth + u @ dz
            if abs(slope) <= -_LEVEL * first or (first / 2 < slope < 0 and t >= 1 and not self.aim):
                break
            low, high = (t, high) if slope < 0 else (low, t)
            if high - low <= 1e-3 * low:
                break
            guess = t - slope / (growth + P.balanced(slopes, dz) @ dz)
            t = (
                guess
                if low < guess < min(high, 4 * t)
                else (4 * t if high == np.inf else (low + high) / 2 if low else high / 8)
            )
        else:
            return 0.0
        self.point, self.y = self.point + t * way, self.y + t * dy
        self.z, self.u, self.slopes = z, u, slopes
        return -first * max(t, 1) / 2
