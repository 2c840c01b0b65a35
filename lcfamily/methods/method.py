"""What all methods share: a loss made of overridable pieces, and a statement in CVXPY."""

from __future__ import annotations

from typing import Self

import numpy as np
from sklearn.base import clone

from lcfamily import checks
from lcfamily.arrays import Array, ArrayLike
from lcfamily.estimator.classifier import Classifier
from lcfamily.estimator.fitted import BinaryFit
from lcfamily.estimator.training import Task
from lcfamily.exceptions import PieceError
from lcfamily.geometry import Data, MetricRule
from lcfamily.geometry.spaces import Piecewise
from lcfamily.problems import cp
from lcfamily.solvers import Loss


class Method(Classifier):
    """minimise  regulariser + C Σ qᵢsᵢξᵢ   subject to  yᵢf(xᵢ) ≥ marginᵢ − ξᵢ,  ξ ≥ 0.

    q is the sample weight times the class weight, and s the membership. `ScatterSVM`, `LSC` and
    `LSSVM` give the regulariser and the form of f.
    """

    def membership(self, data: Data) -> ArrayLike:
        """s, how far each row is trusted: one value a row, or one for all."""
        return 1.0

    def margin(self, data: Data) -> ArrayLike:
        """The value of yᵢf(xᵢ) that each row should reach: one a row, or one for all."""
        return 1.0

    def primal(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> cp.Problem:
        """The primal for two classes, unsolved, with the variables "w", "xi" and so on.

        C is the parameter "C". With a kernel, w is in an orthonormal basis of the rows' span.
        After PCA, it weighs the principal components, each scaled to unit variance.
        """
        return self._primal(self._training_set(X, y, sample_weight).only_task())

    def dual(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> cp.Problem:
        """The dual for two classes, unsolved, with the variable "alpha" and the parameter "C"."""
        return self._dual(self._training_set(X, y, sample_weight).only_task())

    def from_solution(
        self,
        problem: cp.Problem,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """A fitted copy of this method that predicts with a solved problem's variables.

        `problem` is `primal(X, y, sample_weight)`, or any problem made from its variables. The
        copy has no certificate, since the problem may have been edited.
        """
        training = self._training_set(X, y, sample_weight)
        task = training.only_task()
        values = {name: variable.value for name, variable in problem.var_dict.items()}
        if values.get("w") is None:
            raise ValueError(
                f"The problem has no value for 'w' (status: {problem.status}): solve one that is "
                "built on the variables of primal()."
            )
        margins = [c.dual_value for c in problem.constraints if c.label == "margin"]
        alpha = margins[0] if margins else np.zeros(len(task.rows))
        fit = BinaryFit.of(task, self._functions(task, values), alpha, [])
        return clone(self)._store(X, training, [fit], problem.solver_stats.solver_name)

    def _functions(self, task: Task, values: dict[str, Array]) -> list[Piecewise]:
        """The decision function on each partition, from the values of the primal's variables."""
        raise NotImplementedError

    def _primal(self, task: Task) -> cp.Problem:
        raise NotImplementedError

    def _dual(self, task: Task) -> cp.Problem:
        raise NotImplementedError

    def _loss(self, task: Task) -> Loss:
        """The loss at C = 1."""
        membership = self._piece("membership", task.data, signed=False)
        cost = task.cost if np.ndim(membership) == 0 and membership == 1 else task.cost * membership
        return Loss.hinge(task.data.y, cost, self._piece("margin", task.data))

    def _piece(self, name: str, data: Data, signed: bool = True) -> Array | float:
        values = getattr(self, name)(data)
        if type(values) is float and 0 <= values < np.inf:
            return values
        try:
            return checks.per_row(name, values, len(data.y), signed=signed)
        except ValueError as error:
            raise PieceError(f"In {type(self).__name__}, {error}") from None


class MetricMethod(Method):
    """A method whose regulariser uses the metric M(S) = (1 − ρ) S/ν + ρ I of a scatter S.

    Args:
        shrinkage: ρ. 1 ignores the scatter, and 0 is the papers' form.
        scatter_scale: ν, where "auto" is tr(S²)/tr(S).
        scatter_weight: λ, which if given replaces the rule by M = I + λS.
    """

    shrinkage: float = 0.5
    scatter_scale: float | str = "auto"
    scatter_weight: float | None = None

    @property
    def _rule(self) -> MetricRule:
        return MetricRule(self.shrinkage, self.scatter_scale, self.scatter_weight)
