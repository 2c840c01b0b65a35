"""The losses g(z) = max over u of uz − cost(u), each known by that maximiser and by its cost.

A multiplier whose cost is ½du² in a box covers the hinge, squares, the squared hinge, Huber's loss
and linear constraints. `ATOMS` has the smooth costs, and a `Simplex` ties multipliers together.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import logit

from lcfamily import threads
from lcfamily.arrays import Array, Matrix
from lcfamily.compiled import compiled, light

_TINY = 1e-300
_SHARED_GROUPS = 4000


class Atom(NamedTuple):
    """For the weight 1: the loss's first two derivatives, the cost, and the cost's derivative.

    A loss that `has_pole` needs an upper bound on its multiplier.
    """

    derivatives: Callable[[Array], tuple[Array, Array]]
    cost: Callable[[Array], Array]
    argument: Callable[[Array], Array]
    has_pole: bool = False


def _logistic(z: Array) -> tuple[Array, Array]:
    odds = np.exp(-z.clip(-300, 300))
    u = 1 / (1 + odds)
    odds *= u
    odds *= u
    return u, odds


def _reciprocal(z: Array) -> tuple[Array, Array]:
    """Of −1/z, which a bound on the multiplier continues past z = 0."""
    inverse = -1 / z.clip(max=-1e-50)
    return inverse**2, 2 * inverse**3


def _entropy(u: Array) -> Array:
    return u * np.log(np.maximum(u, _TINY))


ATOMS = {
    "logistic": Atom(_logistic, lambda u: _entropy(u) + _entropy(1 - u), logit),
    "exp": Atom(lambda z: (u := np.exp(z.clip(max=100)), u), lambda u: _entropy(u) - u, np.log),
    "inv_pos": Atom(_reciprocal, lambda u: -2 * np.sqrt(u), lambda u: -1 / np.sqrt(u), True),
}


class Smooth(NamedTuple):
    """A run of `entries`, whose loss is `weight` times the `atom`."""

    entries: slice
    weight: Array
    atom: Atom

    def cost(self, u: Array) -> float:
        return float(self.weight @ self.atom.cost(u[self.entries] / self.weight))

    def take(self, kept: Array) -> Self:
        first, own = np.count_nonzero(kept[: self.entries.start]), kept[self.entries]
        return type(self)(slice(first, first + own.sum()), self.weight[own], self.atom)


class Simplex(NamedTuple):
    """Multipliers that are not negative, and add up to a `total` in each row of `members`.

    The loss is the largest z of such a group, or their log-sum-exp if it `is_smooth`.
    """

    members: Array
    total: Array
    is_smooth: bool

    def maximise(self, z: Array, compliance: Array, u: Array, slopes: Array) -> None:
        """Set its entries of u and the `slopes`. A largest z has the cost ½u²/`compliance`."""
        if not self.is_smooth:
            threads.each(
                lambda own: _project(self.members[own], self.total[own], z, compliance, u, slopes),
                threads.spans(len(self.total), max(len(self.total) // 2 + 1, _SHARED_GROUPS)),
            )
            return
        odds = np.exp((own := z[self.members]) - own.max(axis=1, keepdims=True))
        u[self.members] = slopes[self.members] = odds * (self.total / odds.sum(axis=1))[:, None]

    def cost(self, u: Array) -> float:
        if not self.is_smooth:
            return 0.0
        return float(self.total @ _entropy(u[self.members] / self.total[:, None]).sum(axis=1))

    def slackness(self, z: Array, u: Array) -> float:
        return 0.0 if self.is_smooth else _shortfall(self.members, z, u)

    def balance(self, slopes: Array, change: Array) -> None:
        """Take each group's sum out of a `change` of u, in proportion to the slopes."""
        _balance(self.members, slopes, change)

    def levers(self, slopes: Array) -> tuple[Matrix, Array]:
        """L and weights, for which that balancing is to add L diag(weights) Lᵀ to the slopes."""
        own = slopes[self.members]
        moving = (own > 0).any(axis=1)
        own, members = own[moving], self.members[moving]
        starts = np.append(0, (own > 0).sum(axis=1).cumsum())
        L = sparse.csc_array((own[own > 0], members[own > 0], starts), (len(slopes), len(own)))
        return L, -1 / own.sum(axis=1)

    def take(self, kept: Array) -> Self:
        own = kept[self.members[:, 0]]
        return type(self)((kept.cumsum() - 1)[self.members[own]], self.total[own], self.is_smooth)


@light
@compiled
def in_boxes(z: Array, compliance: Array, lo: Array, hi: Array, u: Array, slopes: Array) -> None:
    """The maximisers for the costs ½u²/`compliance`, and their derivatives."""
    for j in range(len(z)):
        free = compliance[j] * z[j]
        u[j] = min(max(free, lo[j]), hi[j])
        slopes[j] = compliance[j] if (lo[j] < free) & (free < hi[j]) else 0.0


@light
@compiled
def slackness(z: Array, u: Array, d: Array, lo: Array, hi: Array, reach: float) -> float:
    """Σ g(z) − uz + ½du². An infinite side of a box counts as if it were `reach` away."""
    total = 0.0
    for j in range(len(z)):
        r = z[j] - d[j] * u[j]
        room = hi[j] - u[j] if r > 0 else u[j] - lo[j]
        step = min(room, abs(r) / d[j]) if d[j] > 0 else (room if room < np.inf else reach)
        total += step * (abs(r) - d[j] * step / 2)
    return total


@light
@compiled
def _project(
    members: Array, total: Array, z: Array, compliance: Array, u: Array, slopes: Array
) -> None:
    """u = compliance · (z − level)₊, where the level rises until it drops no further member."""
    above = np.empty(members.shape[1] + 1, np.uint64)
    for g in range(len(members)):
        own, top = members[g], np.uint64(members[g, 0])
        for k in range(len(own)):
            j = np.uint64(own[k])
            top = j if z[j] > z[top] else top
        level, count = z[top] - total[g] / compliance[top], 0
        for k in range(len(own)):
            above[count] = j = np.uint64(own[k])
            count += z[j] >= level
            u[j] = slopes[j] = 0.0
        before = 0
        while 1 < count != before:
            weight = weighted = 0.0
            for j in above[:count]:
                weight, weighted = weight + compliance[j], weighted + compliance[j] * (z[j] - level)
            level, before, count = min(level + (weighted - total[g]) / weight, z[top]), count, 0
            for j in above[:before]:
                above[count] = j
                count += z[j] >= level
        u[top] = total[g]
        for j in above[: count * (count > 1)]:
            u[j], slopes[j] = compliance[j] * (z[j] - level), compliance[j]


@light
@compiled
def _shortfall(members: Array, z: Array, u: Array) -> float:
    found = 0.0
    for g in range(len(members)):
        top = -np.inf
        for j in members[g]:
            top = max(top, z[j])
        for j in members[g]:
            found += u[j] * (top - z[j])
    return found


@light
@compiled
def _balance(members: Array, slopes: Array, change: Array) -> None:
    for g in range(len(members)):
        weight, excess = 0.0, 0.0
        for j in members[g]:
            weight, excess = weight + slopes[j], excess + change[j]
        if weight > 0:
            for j in members[g]:
                change[j] -= slopes[j] * (excess / weight)
