"""Solve a canonical problem, and certify whatever comes back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lcfamily import checks
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.certificate import Certificate, certify
from lcfamily.solvers.polish import polished


@dataclass(frozen=True, eq=False)
class Result:
    """A solution, its certificate, and the iterations that the solver took."""

    solution: Solution
    certificate: Certificate
    n_iter: int

    @classmethod
    def zero(cls, n_rows: int) -> "Result":
        """For a problem that a constant solves at no cost."""
        return cls(Solution(np.zeros(0), 0.0, np.zeros(n_rows)), Certificate(0.0, 0.0), 0)


@dataclass(frozen=True)
class Solver:
    """Which solver to run, and for how long.

    Args:
        name: "auto", or a CVXPY solver's name such as "CLARABEL", "OSQP" or "ECOS".
        tol: the certified relative gap to reach.
        max_iter: a limit on the solver's iterations. None leaves its own.
    """

    name: str = "auto"
    tol: float = 1e-4
    max_iter: int | None = None

    def __post_init__(self) -> None:
        from lcfamily.solvers import general

        checks.number("tol", self.tol, above=0)
        if self.max_iter is not None:
            checks.integer("max_iter", self.max_iter)
        general.require(self.chosen)

    @property
    def chosen(self) -> str:
        """The solver that runs."""
        return "CLARABEL" if self.name == "auto" else str(self.name).upper()

    def solve(self, problem: Canonical) -> Result:
        """The first result within `tol`, or else the best. Check its certificate."""
        loss = problem.loss
        zero = problem.solution(problem.features.point(np.zeros(len(loss))), np.zeros(len(loss)))
        best = Result(zero, certify(problem, zero), 0)
        if best.certificate.gap == 0:  # as where a whole class costs nothing
            return best
        for result in self._results(problem):
            better = min(result, best, key=lambda each: _width(each.certificate))
            best = replace(better, n_iter=best.n_iter + result.n_iter)
            if best.certificate.gap <= self.tol:
                break
        return best

    def _results(self, problem: Canonical) -> Iterator[Result]:
        from lcfamily.solvers import general

        for rough, n_iter in general.attempts(problem, self.chosen, self.max_iter):
            best = Result(rough, certify(problem, rough), n_iter)
            if n_iter == self.max_iter:
                yield best
                return
            for solution in polished(problem, rough):
                certificate = certify(problem, solution)
                # Polished multipliers are exactly 0 off the support, so they win near ties.
                bar = (
                    _width(best.certificate) + (best.solution is rough) * 4 * certificate.allowance
                )
                if _width(certificate) < bar:
                    best = Result(solution, certificate, n_iter)
            yield best


def _width(certificate: Certificate) -> float:
    return abs(certificate.primal - certificate.dual)
