"""Solve a canonical problem, and certify whatever comes back."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lcfamily import checks, threads
from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.certificate import Certificate, certify
from lcfamily.solvers.polish import polished


@dataclass(frozen=True, eq=False)
class Result:
    """A solution, its certificate, and the iterations that the solver took."""

    solution: Solution
    certificate: Certificate
    n_iter: int


@dataclass(frozen=True)
class Solver:
    """Which solver to run, and for how long.

    Args:
        name: "auto" or "native" for the package's own, or a CVXPY solver's name such as
            "CLARABEL", "OSQP" or "ECOS".
        tol: the certified relative gap to reach.
        max_iter: a limit on the iterations for each problem.
        time_limit: a limit on the seconds for all problems, counted from now.
        verbose: whether to print progress to standard error.
    """

    name: str = "auto"
    tol: float = 1e-4
    max_iter: int | None = None
    time_limit: float | None = None
    verbose: bool | int = False
    _created: float = field(default_factory=time.monotonic, repr=False)

    def __post_init__(self) -> None:
        checks.number("tol", self.tol, above=0)
        if self.max_iter is not None:
            checks.integer("max_iter", self.max_iter)
        if self.time_limit is not None:
            checks.number("time_limit", self.time_limit, above=0, infinite=True, also="None")
        if self.chosen != "native":
            from lcfamily.solvers import general

            general.require(self.chosen)

    @property
    def chosen(self) -> str:
        """The solver that runs."""
        name = str(self.name).upper()
        return "native" if name in ("AUTO", "NATIVE") else name

    @property
    def deadline(self) -> float:
        """When time is up, by `time.monotonic`."""
        return self._created + (self.time_limit or math.inf)

    def solve(self, problem: Canonical, start: Solution | None = None) -> Result:
        """The first result within `tol`, or else the best: check its certificate.

        `start` is the solution of a like problem, such as the same one at another C.
        """
        if constant := problem.constant_solution():
            return Result(constant, Certificate(0.0, 0.0), 0)
        budget = Budget(self.tol, self.max_iter or math.inf, self.deadline, bool(self.verbose))
        with threads.own_threads():
            start = start and problem.adapted(start)
            solution, certificate = (
                self._natively if self.chosen == "native" else self._generally
            )(problem, start, budget)
        budget.report(f"certified gap {certificate.gap:.1e}")
        return Result(solution, certificate, max(math.ceil(budget.n_iter), 1))

    def _natively(self, problem: Canonical, start: Solution | None, budget: Budget) -> "_Certified":
        from lcfamily.solvers import native

        best = _first_within(self.tol, _certified(problem, native.attempts(problem, start, budget)))
        return best if best[1].gap <= self.tol else _polish(problem, best, budget)

    def _generally(
        self, problem: Canonical, start: Solution | None, budget: Budget
    ) -> "_Certified":
        from lcfamily.solvers import general

        rough = _certified(problem, general.attempts(problem, self.chosen, budget))
        return _first_within(self.tol, (_polish(problem, each, budget) for each in rough))


_Certified = tuple[Solution, Certificate]


def _certified(problem: Canonical, solutions: Iterator[Solution]) -> Iterator[_Certified]:
    return ((solution, certify(problem, solution)) for solution in solutions)


def _first_within(tol: float, candidates: Iterator[_Certified]) -> _Certified:
    best = next(candidates)
    while best[1].gap > tol and (candidate := next(candidates, None)):
        best = candidate if candidate[1].gap <= tol else min(best, candidate, key=_width)
    return best


def _polish(problem: Canonical, rough: _Certified, budget: Budget) -> _Certified:
    if budget.spent:
        return rough
    best = min(_certified(problem, polished(problem, rough[0])), key=_width, default=rough)
    # Polished multipliers are exactly 0 off the support, so they win near ties.
    tie = 4 * best[1].allowance if best[1].gap <= budget.tol else 0
    return best if _width(best) <= _width(rough) + tie else rough


def _width(candidate: _Certified) -> float:
    return np.nan_to_num(abs(candidate[1].primal - candidate[1].dual), nan=np.inf)
