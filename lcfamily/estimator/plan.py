"""The planner's choice, as data."""

from typing import NamedTuple


class Plan(NamedTuple):
    """How a problem is solved. It depends on the problem's structure and size, and on `solver`.

    Attributes:
        form: "hinge" for the canonical problem of the fastest solvers, "separable" for that of
            the other native solvers, and else "conic".
        reduction: what brings it to that form: "none", "scatter", which is folded into the
            features or the kernel, or "regions".
        solver: "native", or the name of one of CVXPY's.
        reason: why a conic problem has no native solver.
    """

    form: str
    reduction: str
    solver: str
    reason: str = ""
