"""Groups of multipliers with a fixed sum, which a row's largest entry or log-sum-exp gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from lcfamily import threads
from lcfamily.arrays import Array, Matrix
from lcfamily.compiled import compiled, light

# Fewer groups than this are not worth a second thread.
_SHARED = 4000


@dataclass(frozen=True, eq=False)
class Simplices:
    """The `members` are not negative, and add up to a `total` in each `group`, which ascends.

    The loss is the largest z of a group, or their log-sum-exp if it `is_smooth`.
    """

    members: Array
    group: Array
    total: Array
    is_smooth: bool

    @cached_property
    def starts(self) -> Array:
        return self.group.searchsorted(np.arange(len(self.total) + 1))

    def over_group(self, ufunc: np.ufunc, values: Array) -> Array:
        """For each member, its group's sum or maximum of these values, which are the members'."""
        return ufunc.reduceat(values, self.starts[:-1])[self.group]

    def maximise(self, z: Array, compliance: Array, u: Array, slopes: Array) -> None:
        """Set its entries of u and the `slopes`. A largest z has the cost ½u²/`compliance`."""
        if self.is_smooth:
            odds = np.exp(z[self.members] - self.over_group(np.maximum, z[self.members]))
            odds *= self.total[self.group] / self.over_group(np.add, odds)
            u[self.members] = slopes[self.members] = odds
            return

        def project(own: slice) -> None:
            starts = self.starts[own.start : own.stop + 1]
            _project(self.members, starts, self.total[own], z, compliance, u, slopes)

        threads.each(project, threads.spans(n := len(self.total), max(n // 2 + 1, _SHARED)))

    def cost(self, u: Array) -> float:
        if not self.is_smooth:
            return 0.0
        return float(xlogy(own := u[self.members], own / self.total[self.group]).sum())

    def slackness(self, z: Array, u: Array) -> float:
        return 0.0 if self.is_smooth else _shortfall(self.members, self.starts, z, u)

    def balance(self, slopes: Array, change: Array) -> None:
        """Take each group's sum out of a `change` of u, in proportion to the slopes."""
        _balance(self.members, self.starts, slopes, change)

    def levers(self, slopes: Array) -> tuple[Matrix, Array]:
        """L and weights, for which that balancing is to add L diag(weights) Lᵀ to the slopes."""
        [moving] = (slopes > 0)[self.members].nonzero()
        [starts] = np.diff(self.group[moving], prepend=-1, append=-1).nonzero()
        members, starts = self.members[moving], starts if len(moving) else np.zeros(1, np.intp)
        L = sparse.csc_array((slopes[members], members, starts), (len(slopes), len(starts) - 1))
        return L, -1 / np.add.reduceat(L.data, starts[:-1])

    def take(self, kept: Array) -> Self:
        """A group goes whole, or loses only members that are 0."""
        own = kept[self.members]
        is_left = np.bincount(self.group[own], minlength=len(self.total)) > 0
        members, group = (kept.cumsum() - 1)[self.members[own]], is_left.cumsum() - 1
        return type(self)(members, group[self.group[own]], self.total[is_left], self.is_smooth)


@light
@compiled
def _project(
    members: Array, starts: Array, total: Array, z: Array, compliance: Array, u: Array,
    slopes: Array,
) -> None:  # fmt: skip
    """u = compliance · (z − level)₊, where the level rises until it drops no further member."""
    above = np.empty(starts[-1] - starts[0] + 1, np.uint64)
    for g in range(len(total)):
        first, last = np.uint64(starts[g]), np.uint64(starts[g + 1])
        top = np.uint64(members[first])
        for k in range(first, last):
            j = np.uint64(members[k])
            top = j if z[j] > z[top] else top
        level, count, before = z[top] - total[g] / compliance[top], 0, 0
        for k in range(first, last):
            above[count] = j = np.uint64(members[k])
            count += z[j] >= level
            u[j] = slopes[j] = 0.0
        while 1 < count != before:
            weight = weighted = 0.0
            for k in range(count):
                j = above[k]
                weight, weighted = weight + compliance[j], weighted + compliance[j] * (z[j] - level)
            level, before, count = min(level + (weighted - total[g]) / weight, z[top]), count, 0
            for k in range(before):
                above[count] = j = above[k]
                count += z[j] >= level
        u[top] = total[g]
        for k in range(count * (count > 1)):
            j = above[k]
            u[j], slopes[j] = compliance[j] * (z[j] - level), compliance[j]


@light
@compiled
def _shortfall(members: Array, starts: Array, z: Array, u: Array) -> float:
    found = 0.0
    for g in range(len(starts) - 1):
        top, own = -np.inf, range(np.uint64(starts[g]), np.uint64(starts[g + 1]))
        for k in own:
            top = max(top, z[np.uint64(members[k])])
        for k in own:
            j = np.uint64(members[k])
            found += u[j] * (top - z[j])
    return found


@light
@compiled
def _balance(members: Array, starts: Array, slopes: Array, change: Array) -> None:
    for g in range(len(starts) - 1):
        weight, excess, own = 0.0, 0.0, range(np.uint64(starts[g]), np.uint64(starts[g + 1]))
        for k in own:
            j = np.uint64(members[k])
            weight, excess = weight + slopes[j], excess + change[j]
        if weight > 0:
            for k in own:
                j = np.uint64(members[k])
                change[j] -= slopes[j] * (excess / weight)
