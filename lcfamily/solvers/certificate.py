"""Bounds on the optimum, recomputed from a solution without trusting the solver."""

from dataclasses import dataclass

import numpy as np

from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import ROUNDING


@dataclass(frozen=True)
class Certificate:
    """dual ≤ optimum ≤ primal.

    Attributes:
        primal: the objective at the fitted model, rounded up.
        dual: the dual objective at feasible multipliers, rounded down.
        allowance: how much of `primal` − `dual` is that allowance for float64 rounding.
    """

    primal: float
    dual: float
    allowance: float = 0.0

    @property
    def gap(self) -> float:
        """The bounds' difference over the larger of their sizes, and 0 for 0/0."""
        size = max(abs(self.primal), abs(self.dual))
        if not np.isfinite(self.primal - self.dual):
            return np.inf
        return abs(self.primal - self.dual) / size if size else 0.0

    def __repr__(self) -> str:
        return f"Certificate(primal={self.primal:.10g}, dual={self.dual:.10g}, gap={self.gap:.2g})"


def certify(problem: Canonical, solution: Solution) -> Certificate:
    """Bound the optimum by any `solution`, however poor. Its multipliers are repaired first.

    >>> from lcfamily.solvers import Loss, Vectors
    >>> two = Canonical(Vectors(np.array([[1.0], [3.0]])), Loss.hinge(np.array([-1, 1]), 10.0))
    >>> certify(two, Solution(np.array([1.0]), -2.0, np.array([0.5, 0.5]))).gap < 1e-12
    True
    >>> round(certify(two, Solution(np.array([1.0]), -1.5, np.array([0.5, 0.5]))).primal, 9)
    5.5
    """
    loss, b = problem.loss, solution.intercept
    if b != 0 and not problem.intercept:
        raise ValueError(f"The solution has the intercept {b}, and the problem has none: use 0.")
    values, norm = problem.features.evaluate(solution.point)
    z = loss.shortfall(values.value + b)
    z_error = values.error + ROUNDING * (abs(b) + np.abs(z))
    at_z, below, above = map(loss.terms, (z, z - z_error, z + z_error))
    primal = norm.value / 2 + at_z.sum()
    primal_error = norm.error / 2 + (np.maximum(below, above) - at_z).sum()

    alpha = problem.feasible(solution.alpha)
    norm = problem.features.squared_norm_of_sum(loss.y * alpha)
    dual = alpha @ loss.margin - norm.value / 2
    dual_error = norm.error / 2 + ROUNDING * np.abs(alpha) @ np.abs(loss.margin)
    if problem.intercept:  # what rounding leaves of yᵀα acts on the bound through b
        dual_error += (abs(loss.y @ alpha) + ROUNDING * np.abs(alpha).sum()) * abs(b)

    upper, lower = float(primal + primal_error), float(dual - dual_error)
    return Certificate(
        np.inf if np.isnan(upper) else upper,
        -np.inf if np.isnan(lower) else lower,
        float(primal_error + dual_error),
    )
