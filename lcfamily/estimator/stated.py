"""Fit a binary task through its CVXPY primal, for a method with terms that only CVXPY knows."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lcfamily.arrays import Array
from lcfamily.estimator.fitted import BinaryFit
from lcfamily.estimator.training import Task
from lcfamily.exceptions import ConvergenceWarning
from lcfamily.geometry.spaces import Piecewise
from lcfamily.problems import cp
from lcfamily.problems.statement import Statement
from lcfamily.solvers import Certificate, Solver
from lcfamily.solvers.certificate import PRIMAL_ONLY

Functions = Callable[[Task, dict[str, Array]], list[Piecewise]]

# An interior-point solver leaves multipliers of about this relative size where they should be 0.
_NOT_ZERO = 1e-6
_FEASIBLE = 1e-6


def solved_fit(task: Task, problem: cp.Problem, functions: Functions) -> BinaryFit:
    """The fit that a solved problem's variables give, without a certificate."""
    values = {name: variable.value for name, variable in problem.var_dict.items()}
    if values.get("w") is None:
        raise ValueError(
            f"The problem has no value for 'w' (status: {problem.status}): solve one that is "
            "built on the variables of primal()."
        )
    margins = [c.dual_value for c in problem.constraints if c.label == "margin"]
    alpha = np.array(margins[0]) if margins else np.zeros(len(task.rows))
    alpha[alpha < _NOT_ZERO * alpha.max()] = 0
    solvers = {problem.solver_stats.solver_name} if problem.solver_stats else set()
    return replace(BinaryFit.of(task, functions(task, values), alpha, []), solvers=solvers)


def fit_statement(
    task: Task, statement: Statement, solver: Solver, functions: Functions
) -> BinaryFit:
    """Solve it. The certificate holds what can be checked without a dual: the primal side."""
    from lcfamily.solvers.running import run

    name, problem = "CLARABEL" if solver.chosen == "native" else solver.chosen, statement.problem()
    budget = solver.budget()
    found = run(problem, name, budget)
    if found is None or not found.primal_vars:
        raise ValueError(
            f"{name} found no solution ({found.status if found else 'it failed'}): check that the "
            "constraints can be met, that the objective is bounded, and the features' scaling."
        )
    problem.unpack(found)
    for margin in (c for c in problem.constraints if c.label == "margin"):
        xi = problem.var_dict["xi"]
        xi.value = np.maximum(margin.expr.value + xi.value, 0)  # the slack that this f really needs
    violation = max((float(np.max(c.violation())) for c in problem.constraints), default=0.0)
    if (
        violation > _FEASIBLE
        or budget.spent
        or found.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)
    ):
        warnings.warn(
            f"{name} ended with the status {found.status!r} and constraints violated by "
            f"{violation:.2g}. Check the features' scaling, and any max_iter or time_limit.",
            ConvergenceWarning,
            stacklevel=2,
        )
    certificate = Certificate(float(problem.objective.value), -np.inf, 0.0, PRIMAL_ONLY, violation)
    fit = solved_fit(task, problem, functions)
    return replace(
        fit, certificates=[certificate], n_iter=[max(int(budget.n_iter), 1)], solvers={name}
    )
