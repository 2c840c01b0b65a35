"""Tell the user that a fit missed its tolerance, and the likely reason."""

import time
import warnings

import numpy as np

from lcfamily import arrays
from lcfamily.estimator.fitted import BinaryFit
from lcfamily.estimator.training import TrainingSet
from lcfamily.exceptions import ConvergenceWarning
from lcfamily.solvers import Solver
from lcfamily.solvers.certificate import PRIMAL_ONLY

# Features this unequal, or this far from unit size, square to half of float64's digits.
_BADLY_SCALED = 1e4


def warn_if_uncertified(
    name: str, C: float, solver: Solver, training: TrainingSet, fits: list[BinaryFit]
) -> None:
    """Warn once, about the worst certificate, if its gap exceeds the solver's `tol`."""
    certificates = [c for fit in fits for c in fit.certificates + fit.fallback_certificates]
    bounded = (certificate for certificate in certificates if certificate.scope != PRIMAL_ONLY)
    worst = max(bounded, key=lambda certificate: certificate.gap, default=None)
    if worst is None or worst.gap <= solver.tol:
        return
    most_iterations = max(n for fit in fits for n in fit.n_iter)
    if solver.max_iter is not None and most_iterations >= solver.max_iter:
        cause = f"the solver stopped at max_iter={solver.max_iter}. Raise it."
    elif time.monotonic() >= solver.deadline:
        cause = f"the solver stopped at time_limit={solver.time_limit:g}. Raise it."
    elif scaling := _scaling(training):
        cause = f"poor scaling, since {scaling}. Scale the features, as StandardScaler does."
    elif worst.is_mostly_rounding:
        cause = f"float64 rounding, which hides a smaller gap at C={C:g}. Raise tol, or lower C."
    else:
        other = ", or try solver=" + ("'CLARABEL'" if solver.name == "auto" else "'auto'")
        cause = (
            f"the problem is too ill-conditioned for {solver.chosen} at C={C:g}. "
            f"Lower C, check the features' scaling{other}."
        )
    warnings.warn(
        f"{name} has a certified gap of {worst.gap:.2g}, above tol={solver.tol:g}: the optimum "
        f"lies between {worst.dual:.8g} and {worst.primal:.8g}. Likely cause: {cause}",
        ConvergenceWarning,
        stacklevel=4,
    )


def _scaling(training: TrainingSet) -> str:
    """What is wrong with the features' scales, if anything."""
    if training.precomputed:
        return ""
    low, high = arrays.column_range(training.X)
    ranges = (high - low)[high > low]
    if len(ranges) and ranges.max() > _BADLY_SCALED * ranges.min():
        return f"the features' ranges run from {ranges.min():.2g} to {ranges.max():.2g}"
    size = np.maximum(high, -low).max()
    return f"the features reach {size:.2g}" if size > _BADLY_SCALED else ""
