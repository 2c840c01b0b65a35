"""Bounds on the optimum, recomputed from a solution without trusting the solver."""

import math
from dataclasses import dataclass

import numpy as np

from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import ROUNDING

LAST_ROUND = "the last convex round of a non-convex loss"
PRIMAL_ONLY = "the primal side only"


@dataclass(frozen=True)
class Certificate:
    """dual ≤ optimum ≤ primal.

    Attributes:
        primal: the objective at the fitted model, rounded up.
        dual: the dual objective at feasible multipliers, rounded down.
        allowance: how much of `primal` − `dual` is that allowance for float64 rounding.
        scope: empty if the bounds are for the method's own problem, and else what they are for.
        violation: how far the model breaks a researcher's own constraints.
    """

    primal: float
    dual: float
    allowance: float = 0.0
    scope: str = ""
    violation: float = 0.0

    @property
    def gap(self) -> float:
        """The bounds' difference over the larger of their sizes, and 0 for 0/0."""
        size = max(abs(self.primal), abs(self.dual))
        if not math.isfinite(self.primal - self.dual):
            return math.inf
        return abs(self.primal - self.dual) / size if size else 0.0

    @property
    def is_mostly_rounding(self) -> bool:
        """Whether no solver could narrow these bounds much, in float64."""
        return self.primal - self.dual <= 2 * self.allowance < math.inf

    def __repr__(self) -> str:
        bounds = f"primal={self.primal:.10g}, dual={self.dual:.10g}, gap={self.gap:.2g}"
        return f"Certificate({bounds}{self.scope and f', scope={self.scope!r}'})"


def certify(problem: Canonical, solution: Solution) -> Certificate:
    """Bound the optimum by any `solution`, however poor: proofs/weak-duality.md.

    >>> from lcfamily.solvers import Loss, Vectors
    >>> two = Canonical(Vectors(np.array([[1.0], [3.0]])), Loss.hinge(np.array([-1, 1]), 10.0))
    >>> certify(two, Solution(np.array([1.0]), -2.0, np.array([0.5, 0.5]))).gap < 1e-12
    True
    >>> round(certify(two, Solution(np.array([1.0]), -1.5, np.array([0.5, 0.5]))).primal, 9)
    5.5
    """
    from lcfamily.solvers import sums

    loss, b = problem.loss, solution.intercept
    if b != 0 and not problem.intercept:
        raise ValueError(f"The solution has the intercept {b}, and the problem has none: use 0.")
    values, norm = problem.features.evaluate(solution.point)
    long_sum = ROUNDING * math.sqrt(1 + len(loss) / 64)
    errors = np.atleast_1d(values.error)
    total, extra, size = sums.loss_sums(
        loss.y, loss.margin, loss.lo, loss.hi, values.value, float(b), errors, ROUNDING
    )
    primal, primal_error = norm.value / 2 + total, norm.error / 2 + extra + long_sum * size
    if not math.isfinite(b + norm.value + values.value.sum()):
        primal = math.inf

    alpha = problem.feasible(solution.alpha)
    gain, gain_size, balance, size = sums.multiplier_sums(loss.y, loss.margin, alpha)
    norm = problem.features.squared_norm_of_sum(loss.y * alpha)
    dual, dual_error = gain - norm.value / 2, norm.error / 2 + long_sum * gain_size
    if problem.intercept and math.isfinite(b):  # what rounding leaves of yᵀα acts through b
        dual_error += (abs(balance) + long_sum * size) * abs(b)

    upper, lower = (
        float(primal + loss.offset + primal_error),
        float(dual + loss.offset - dual_error),
    )
    return Certificate(
        math.inf if math.isnan(upper) else upper,
        -math.inf if math.isnan(lower) else lower,
        float(primal_error + dual_error),
    )
