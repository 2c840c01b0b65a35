"""The canonical problem by CVXPY's general solvers."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from lcfamily import checks
from lcfamily.arrays import Array
from lcfamily.geometry.kernels import gram_root
from lcfamily.solvers.budget import Budget
from lcfamily.solvers.canonical import Canonical, Solution
from lcfamily.solvers.features import Explicit

# The certificate judges the answer, so each solver is asked for about all that it can give.
_OPTIONS: dict[str, dict[str, Any]] = {
    # One thread, because Clarabel's pool hangs in a forked child.
    "CLARABEL": {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11, "max_threads": 1},
    "OSQP": {"eps_abs": 1e-8, "eps_rel": 1e-8, "max_iter": 50_000, "polishing": False},
    "ECOS": {"abstol": 1e-10, "reltol": 1e-10, "feastol": 1e-10},
}
_ITERATION_LIMIT = {"ECOS": "max_iters", "SCS": "max_iters"}
# OSQP and ECOS catch Ctrl-C themselves, and report it by these codes.
_OSQP_INTERRUPTED, _ECOS_INTERRUPTED = 10, -4
# A box this many times the natural size of α is no limit to a separable problem.
_HARD_MARGIN = 1e7
# CVXPY and a solver hold about this many copies of a Gram matrix between them.
_COPIES = 16


def require(name: str) -> None:
    """Refuse a solver that CVXPY does not know or cannot load."""
    if name in _installed():
        return
    if name in cp.settings.SOLVERS:
        remedy = "pip install ecos" if name == "ECOS" else "see CVXPY's installation guide"
        raise ImportError(f"solver={name!r} is not installed: {remedy}, or use solver='auto'.")
    raise ValueError(f"solver={name!r} is unknown: use 'auto' or one of {_installed()}.")


@cache
def _installed() -> list[str]:
    return cp.installed_solvers()


def attempts(problem: Canonical, name: str, budget: Budget) -> Iterator[Solution]:
    """Solutions, each from another scaling of the dual.

    General solvers judge by absolute tolerances, and α may be as large as its box or, where the
    classes separate, as small as 1/‖φ‖². So the unit of α is tried at each.
    """
    box = problem.loss.box
    natural = 1 / (problem.features.squared_norms.mean() or 1 / box)
    scalings = [(box, np.inf), (natural, _HARD_MARGIN), (np.sqrt(box * natural), np.inf)]
    for unit, cap in scalings if box > natural else scalings[:1]:
        yield _solve(problem, name, budget, unit, cap)
        if budget.spent:
            return


def _solve(problem: Canonical, name: str, budget: Budget, unit: float, cap: float) -> Solution:
    """Solve the dual for α = unit · a, with |a| ≤ cap."""
    features, loss = problem.features, problem.loss
    a = cp.Variable(len(loss))
    beta = cp.multiply(loss.y, a)
    constraints = [a >= np.clip(loss.lo / unit, -cap, cap), a <= np.clip(loss.hi / unit, -cap, cap)]
    if problem.intercept:
        constraints.append(cp.sum(beta) == 0)

    u = None
    matrix = features.matrix if isinstance(features, Explicit) else None
    if matrix is not None and (sparse.issparse(matrix) or matrix.shape[1] < len(loss)):
        u = cp.Variable(matrix.shape[1])
        constraints.append(u == np.sqrt(unit) * matrix.T @ beta)
        norm = cp.sum_squares(u)
    else:
        checks.memory(
            _COPIES * len(loss) ** 2, f"{name} on {len(loss):,} rows", "Use solver='auto'."
        )
        K = unit * features.gram()
        if name == "ECOS":  # it takes cones only, and CVXPY's own factoring cuts K short
            norm = cp.sum_squares(gram_root(K).T @ beta)
        else:
            norm = cp.quad_form(a, cp.psd_wrap(loss.y[:, None] * K * loss.y))

    options = dict(_OPTIONS.get(name, {}))
    if budget.max_iter < np.inf:
        options[_ITERATION_LIMIT.get(name, "max_iter")] = int(budget.max_iter - budget.n_iter)
    if budget.deadline < np.inf:
        options["time_limit"] = max(budget.deadline - time.monotonic(), 1e-9)
        if name not in ("CLARABEL", "OSQP"):
            raise ValueError(f"solver={name!r} cannot keep a time_limit: use max_iter with it.")
    values, n_iter = _run(
        cp.Problem(cp.Minimize(norm / 2 - loss.margin @ a), constraints), name, options
    )
    budget.n_iter += n_iter

    def found(variable: cp.Variable) -> Array:
        value = values.get(variable.id, 0.0) + np.zeros(variable.shape)
        return value if np.isfinite(value).all() else np.zeros(variable.shape)

    alpha = problem.feasible(unit * found(a))
    point = features.point(loss.y * alpha) if u is None else np.sqrt(unit) * found(u)
    return problem.solution(point, alpha)


def _run(problem: cp.Problem, name: str, options: dict[str, Any]) -> tuple[dict[int, Array], int]:
    """The variables' values by id, none if the solver failed, and the iteration count."""
    data, chain, inverse = problem.get_problem_data(name, solver_opts=options)
    try:
        if name == "CLARABEL":
            raw = _interruptible(lambda stop: _clarabel(data, options, stop))
        elif name == "ECOS":
            raw = _interruptible(lambda _: chain.solve_via_data(problem, data, solver_opts=options))
        else:
            raw = chain.solve_via_data(problem, data, solver_opts=options)
    except cp.SolverError:
        return {}, 0
    if (name == "OSQP" and raw.info.status_val == _OSQP_INTERRUPTED) or (
        name == "ECOS" and raw["info"]["exitFlag"] == _ECOS_INTERRUPTED
    ):
        raise KeyboardInterrupt
    for step in inverse:  # even a stalled iterate is worth polishing
        getattr(step, "solver_options", {})["accept_unknown"] = True
    solution = chain.invert(raw, inverse)
    return solution.primal_vars or {}, solution.attr.get("num_iters") or 0


def _clarabel(data: dict[str, Any], options: dict[str, Any], stop: threading.Event) -> Any:
    """Call Clarabel directly, since CVXPY gives no access to its termination callback."""
    import clarabel

    settings = clarabel.DefaultSettings()
    for option, value in {"verbose": False, **options}.items():
        setattr(settings, option, value)
    cones = [clarabel.ZeroConeT(data["dims"].zero), clarabel.NonnegativeConeT(data["dims"].nonneg)]
    P = sparse.triu(data["P"], format="csc")
    solver = clarabel.DefaultSolver(P, data["c"], data["A"], data["b"], cones, settings)
    solver.set_termination_callback(lambda _: stop.is_set())
    return solver.solve()


def _interruptible(work: Callable[[threading.Event], Any]) -> Any:
    """Do the work on another thread, so that this one can take Ctrl-C and tell it to stop."""
    stop, outcome = threading.Event(), Future[Any]()

    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except BaseException as error:
            outcome.set_exception(error)

    main = threading.current_thread() is threading.main_thread()
    handler = signal.getsignal(signal.SIGINT) if main else None
    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([outcome], timeout=0.01).done:
            if handler is not None:  # ECOS installs its own, and then may drop the signal
                signal.signal(signal.SIGINT, handler)
        return outcome.result()
    finally:
        stop.set()
