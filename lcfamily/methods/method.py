"""What all methods share: a loss made of overridable pieces, and a statement in CVXPY."""

from __future__ import annotations

from lcfamily import checks
from lcfamily.arrays import ArrayLike
from lcfamily.estimator.classifier import Classifier
from lcfamily.estimator.training import Task
from lcfamily.geometry import Data, MetricRule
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
        """
        return self._primal(self._training_set(X, y, sample_weight).only_task())

    def dual(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> cp.Problem:
        """The dual for two classes, unsolved, with the variable "alpha" and the parameter "C"."""
        return self._dual(self._training_set(X, y, sample_weight).only_task())

    def _primal(self, task: Task) -> cp.Problem:
        raise NotImplementedError

    def _dual(self, task: Task) -> cp.Problem:
        raise NotImplementedError

    def _loss(self, task: Task) -> Loss:
        """The loss at C = 1."""
        data, n = task.data, len(task.rows)
        membership = checks.per_row("membership", self.membership(data), n)
        margin = checks.per_row("margin", self.margin(data), n, signed=True)
        return Loss.hinge(data.y, task.cost * membership, margin)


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
