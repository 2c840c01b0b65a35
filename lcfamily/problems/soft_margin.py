"""What every primal and dual of the family has in common: slacks, margins and the box."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lcfamily.arrays import Matrix
from lcfamily.problems.lazy import cp
from lcfamily.solvers import Loss


def soft_margin_primal(
    regulariser: cp.Expression,
    f: cp.Expression,
    loss: Loss,
    C: float,
    constraints: Sequence[cp.Constraint] = (),
) -> cp.Problem:
    """minimise  regulariser + C Σ costᵢ ξᵢ   subject to  yᵢfᵢ ≥ marginᵢ − ξᵢ,  ξ ≥ 0."""
    xi = cp.Variable(len(loss), name="xi")
    penalty = _parameter(C) * (loss.hi @ xi)
    return cp.Problem(
        cp.Minimize(regulariser.set_label("regulariser") + penalty.set_label("loss")),
        [
            (cp.multiply(loss.y, f) >= loss.margin - xi).set_label("margin"),
            (xi >= 0).set_label("slack"),
            *constraints,
        ],
    )


def soft_margin_dual(
    quadratic: Callable[[cp.Expression], cp.Expression],
    loss: Loss,
    C: float,
    intercepts: Matrix | None,
) -> cp.Problem:
    """maximise  Σ marginᵢ αᵢ − ½ quadratic(y∘α)   subject to  0 ≤ αᵢ ≤ C costᵢ.

    Each row of `intercepts` marks the samples that share an intercept. Their yᵢαᵢ sum to 0.
    """
    alpha = cp.Variable(len(loss), name="alpha")
    signed = cp.multiply(loss.y, alpha)
    constraints = [
        (alpha >= 0).set_label("lower"),
        (alpha <= _parameter(C) * loss.hi).set_label("upper"),
    ]
    if intercepts is not None and intercepts.shape[0]:
        constraints.append((intercepts @ signed == 0).set_label("balance"))
    gain, penalty = loss.margin @ alpha, quadratic(signed) / 2
    objective = gain.set_label("margins") - penalty.set_label("quadratic")
    return cp.Problem(cp.Maximize(objective), constraints)


def _parameter(C: float) -> cp.Parameter:
    return cp.Parameter(name="C", nonneg=True, value=C)
