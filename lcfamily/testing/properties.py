"""What must hold between a method's primal, dual and fit on one data set."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from sklearn.base import clone

from lcfamily.methods.method import Method
from lcfamily.methods.query_svm import QuerySVM
from lcfamily.solvers.certificate import PRIMAL_ONLY
from lcfamily.strategies import Example
from lcfamily.testing.decisions import disagreement, queries, tightened
from lcfamily.testing.search import Inconclusive, Refuted, fitted

# Each solver's settings, and the relative accuracy in value that they can be trusted for.
_SOLVERS: dict[str, tuple[dict[str, Any], float]] = {
    "CLARABEL": ({"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}, 1e-6),
    "ECOS": ({}, 1e-5),
    "OSQP": ({"eps_abs": 1e-7, "eps_rel": 1e-7, "max_iter": 10_000, "polishing": False}, 1e-3),
}
_OTHER_SOLVERS = [name for name in ("OSQP", "ECOS") if name in cp.installed_solvers()]
# An interior-point solver finds decision values to the square root of its gap.
_DECISIONS = 1e-3


class Trial:
    """A method on one example. Each solve happens once, when first needed."""

    def __init__(self, model: Any, example: Example) -> None:
        self.example, self.tol = example, model.tol
        self.model = tightened(model)
        self.batched = None
        if isinstance(model, QuerySVM):  # the rest then tests the problem of one query
            self.batched = fitted(clone(self.model), example)
            self.query = queries(example.X)[len(example.y)]
            self.model = self.model.at(self.query)
        self.fit = fitted(clone(self.model), example)
        self.lower, self.upper = _bounds(self.fit)
        self.has_dual = PRIMAL_ONLY not in self.fit.certificate_.scope
        if not self.has_dual:
            self.lower = self.upper
        # Solvers also have absolute tolerances, which rule where the optimum is near 0.
        self.size = max(abs(self.upper), abs(self.lower), model.C / 10)

    @cached_property
    def primal(self) -> cp.Problem:
        return self.solved("primal", "CLARABEL")

    @cached_property
    def dual(self) -> cp.Problem:
        return self.solved("dual", "CLARABEL")

    def solved(self, side: str, solver: str) -> cp.Problem:
        X, y, weight = self.example
        extra = {} if weight is None else {"sample_weight": weight}
        problem = getattr(self.model, side)(X, y, **extra)
        try:
            problem.solve(solver=solver, **_SOLVERS[solver][0])
        except cp.SolverError as error:
            raise Inconclusive(f"were too hard for {solver}") from error
        trusted = (
            (cp.OPTIMAL, cp.INFEASIBLE, cp.UNBOUNDED) if solver == "CLARABEL" else [cp.OPTIMAL]
        )
        if problem.status not in trusted:
            raise Inconclusive(f"were too hard for {solver}")
        return problem

    def require_optimum(self, what: str, name: str, value: float, solver: str = "CLARABEL") -> None:
        slack = _SOLVERS[solver][1] * self.size
        if not self.lower - slack <= value <= self.upper + slack:
            raise Refuted(
                what,
                f"At C={self.model.C:g}, {name} is {value:.8g}, and the fit is certified between "
                f"{self.lower:.8g} and {self.upper:.8g}.",
            )


def _bounds(fit: Any) -> tuple[float, float]:
    """On the sum of the optima of the fit's problems."""
    return sum(c.dual for c in fit.certificates_), sum(c.primal for c in fit.certificates_)


def _certified(trial: Trial) -> None:
    if (worst := trial.fit.certificate_).gap > trial.tol and trial.has_dual:
        raise Refuted("certified", f"At C={trial.model.C:g}, the fit misses tol: {worst}.")


def _primal(trial: Trial) -> None:
    trial.require_optimum("primal", "the primal's optimum", trial.primal.value)


def _dual(trial: Trial) -> None:
    if trial.has_dual or type(trial.model).dual is not Method.dual:
        trial.require_optimum("dual", "the dual's optimum", trial.dual.value)


def _decisions(trial: Trial) -> None:
    if trial.batched is not None:
        batched, alone = (m.decision_function([trial.query])[0] for m in (trial.batched, trial.fit))
        if abs(batched - alone) > _DECISIONS * max(abs(alone), 1):
            raise Refuted(
                "decisions",
                f"At {trial.query}, predict has {batched:.6g}, and its own problem {alone:.6g}.",
            )
    if not trial.has_dual:  # the fit is then the primal's solution, which need not be unique
        return
    if type(trial.model).primal is not Method.primal:  # its variables may mean anything
        return
    stated = trial.model.from_solution(trial.primal, *trial.example)
    if where := disagreement(trial.fit, stated, trial.example, _DECISIONS):
        raise Refuted(
            "decisions",
            f"At C={trial.model.C:g}, the fit and the primal's solution differ. {where}",
        )


def _kkt(trial: Trial) -> None:
    """Any optimal α meets these with any optimal primal point, so uniqueness plays no part."""
    if not trial.has_dual:
        return
    alpha, variable = trial.fit.alphas_[0], trial.dual.var_dict.get("alpha")
    if variable is None or variable.shape != alpha.shape or len(trial.dual.variables()) > 1:
        return
    variable.value = alpha
    for constraint in trial.dual.constraints:
        if (by := np.max(constraint.violation())) > 1e-7 * max(np.abs(alpha).max(), trial.model.C):
            name = constraint.label or constraint
            raise Refuted(
                "KKT", f"The fit's multipliers break the dual's constraint {name} by {by:.3g}."
            )
    # Reaching the optimum is stationarity and complementary slackness together.
    trial.require_optimum("KKT", "the dual at the fit's multipliers", trial.dual.objective.value)
    floors = [c for c in trial.dual.constraints if c.label == "lower" and c.shape == alpha.shape]
    margins = [
        c for c in trial.primal.constraints if c.label == "margin" and c.shape == alpha.shape
    ]
    for floor, margin in zip(floors, margins, strict=False):
        idle = np.abs(floor.expr.value) @ np.abs(margin.expr.value)
        if idle > 1e-5 * trial.size:
            raise Refuted(
                "KKT", f"Rows beyond the primal's margin have multipliers: Σ α·slack = {idle:.3g}."
            )


def _solvers(trial: Trial) -> None:
    for solver in _OTHER_SOLVERS:
        if trial.has_dual and not trial.fit.certificate_.scope:
            other = fitted(clone(trial.model).set_params(solver=solver), trial.example)
            lower, upper = _bounds(other)
            if lower > trial.upper or upper < trial.lower:
                raise Refuted(
                    "solvers",
                    f"The certificates of {solver} and {trial.fit.solver_} do not overlap.",
                )
        for side in ("primal", "dual") if trial.has_dual else ["primal"]:
            try:
                value = trial.solved(side, solver).value
            except Inconclusive:  # the solver itself says that it has no answer
                continue
            trial.require_optimum("solvers", f"the {side}'s optimum by {solver}", value, solver)


PROPERTIES: dict[str | None, Callable[[Trial], None]] = {
    "certified": _certified,
    "primal": _primal,
    "dual": _dual,
    "decisions": _decisions,
    "KKT": _kkt,
    "solvers": _solvers,
}
