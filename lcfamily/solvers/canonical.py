"""The one problem that every method reduces to.

    minimise  ½‖u‖² + Σ max(loᵢ zᵢ, hiᵢ zᵢ),     zᵢ = marginᵢ − yᵢ(u·φᵢ + b)

Its dual is

    maximise  Σ αᵢ marginᵢ − ½‖Σ αᵢyᵢφᵢ‖²,       lo ≤ α ≤ hi,  yᵀα = 0

Without an intercept, b = 0 and the equality is dropped. The hinge at cost c is the box [0, c].
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lcfamily.arrays import EPS, Array
from lcfamily.solvers.features import Features


@dataclass(frozen=True, eq=False)
class Loss:
    """Σ max(loᵢ zᵢ, hiᵢ zᵢ) with zᵢ = marginᵢ − yᵢfᵢ. Each field has one value a row."""

    y: Array
    margin: Array
    lo: Array
    hi: Array

    @classmethod
    def hinge(cls, y: Array, cost: Array | float, margin: Array | float = 1.0) -> Self:
        zeros = np.zeros(len(y))
        return cls(np.asarray(y, dtype=np.float64), zeros + margin, zeros, zeros + cost)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> Self:
        return type(self)(self.y[rows], self.margin[rows], self.lo[rows], self.hi[rows])

    def times(self, C: float) -> Self:
        return type(self)(self.y, self.margin, C * self.lo, C * self.hi)

    def shortfall(self, f: Array | float) -> Array:
        """z at the decision values f."""
        return self.margin - self.y * f

    def terms(self, z: Array) -> Array:
        """Each row's loss at the shortfalls z."""
        return np.maximum(self.lo * z, self.hi * z)

    def best_intercept(self, f: Array | float) -> float:
        """The b that minimises the loss of f + b: the midpoint, where an interval does."""
        kinked = self.hi > self.lo
        if not kinked.any():
            return 0.0
        kinks = (self.y * self.margin - f)[kinked]
        order = np.argsort(kinks)
        kinks = kinks[order]
        far_left = np.where(self.y > 0, -self.hi, self.lo).sum()
        slopes = far_left + np.cumsum(np.r_[0, (self.hi - self.lo)[kinked][order]])
        flat = len(kinks) * EPS * (slopes[-1] - slopes[0])
        # Stepping 2 past an end puts the midpoint of a half-line 1 beyond its kink.
        kinks = np.r_[kinks[0] - 2, kinks, kinks[-1] + 2, kinks[-1] + 2]
        left, right = np.searchsorted(slopes, [-flat, flat])
        return float(kinks[left] + kinks[right]) / 2


@dataclass(frozen=True, eq=False)
class Canonical:
    """The canonical problem. With an `intercept`, centre the features first, for accuracy."""

    features: Features
    loss: Loss
    intercept: bool = True

    def feasible(self, alpha: Array) -> Array:
        """A dual feasible point near `alpha`, whatever that holds."""
        y, lo, hi = self.loss.y, self.loss.lo, self.loss.hi
        alpha = np.clip(np.nan_to_num(alpha), lo, hi)
        excess = y @ alpha if self.intercept else 0.0
        if excess == 0:
            return alpha
        direction = -np.sign(excess) * y
        room = np.where(direction > 0, hi - alpha, alpha - lo)
        # Move as few as possible off their bounds: free ones first, then any that are not zero.
        for movable in ((alpha > lo) & (alpha < hi), alpha != 0, room > 0):
            if (total := room[movable].sum()) >= abs(excess):
                break
        if total < abs(excess) - len(y) * EPS * np.abs(alpha).sum():
            raise ValueError("The problem is unbounded: no α in the box has yᵀα = 0.")
        share = abs(excess) / max(total, abs(excess))
        return np.clip(alpha + movable * direction * room * share, lo, hi)

    def solution(self, point: Array, alpha: Array) -> "Solution":
        """The pair made feasible, with the best intercept for `point`."""
        values = self.features.evaluate(point)[0].value
        b = self.loss.best_intercept(values) if self.intercept else 0.0
        return Solution(point, b, self.feasible(alpha))


@dataclass(frozen=True, eq=False)
class Solution:
    """A primal `point` with its `intercept`, and the multipliers `alpha`."""

    point: Array
    intercept: float
    alpha: Array
