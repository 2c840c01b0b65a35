"""The locality-sensitive classifier: Algorithm 1 of Qi, Tian and Huang (2011)."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from lcfamily import arrays
from lcfamily.arrays import Array
from lcfamily.estimator.parts import Part, Recipe
from lcfamily.estimator.training import Task
from lcfamily.geometry.regions import by_region
from lcfamily.geometry.spaces import Piecewise
from lcfamily.methods.region_svm import RegionSVM, Stack
from lcfamily.problems import cp, soft_margin_dual, soft_margin_primal
from lcfamily.reductions.scatter import plain
from lcfamily.solvers import Canonical, Loss


class LSC(RegionSVM):
    """minimise  Σ_l ½‖w_l‖² + C Σ ξᵢ   subject to  yᵢ(w_l·xᵢ + b_l) ≥ 1 − ξᵢ,  ξ ≥ 0.

    l is the region of xᵢ, so this is one SVM a region. The dual is the sum of their duals:

        maximise  Σ αᵢ − ½ Σ_l ‖Σ_{i in l} αᵢyᵢxᵢ‖²   subject to  0 ≤ α ≤ C,  Σ_{i in l} αᵢyᵢ = 0

    A region with one class predicts it, with the decision value ±1, with or without
    `fit_intercept`. A region unseen in training uses an SVM on all the data, which is no part of
    the problem above and is certified in `fallback_certificates_`. The default form is the
    printed one. Use it as the baseline that shows what `LSSVM` gains by coupling the regions.

    >>> X, y = [[0, 0], [0, 1], [9, 9], [9, 8]], [0, 0, 1, 1]
    >>> LSC().fit(X, y).decision_function(X)
    array([-1., -1.,  1.,  1.])
    """

    printed: ClassVar[dict[str, Any]] = {"n_partitions": 1}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn expects a large class weight to win everywhere. In a pure region it cannot.
        tags.classifier_tags.poor_score = True
        return tags

    def _primal(self, task: Task) -> cp.Problem:
        X, stack = task.space.coordinates(), self._stack(task)
        L = len(stack.owner)
        w, b = cp.Variable((L, X.shape[1]), name="w"), cp.Variable(L, name="b")
        f = by_region(X[stack.row], stack.region, L) @ cp.vec(w, order="C") + b[stack.region]
        fixed = np.flatnonzero(~self._has_intercept(task, stack))
        constraints = [(b[fixed] == 0).set_label("no intercept")] if len(fixed) else []
        loss = self._loss(task).take(stack.row)
        return soft_margin_primal(cp.sum_squares(w) / 2, f, loss, self.C, constraints)

    def _dual(self, task: Task) -> cp.Problem:
        space = task.space.centred() if self.fit_intercept else task.space
        stack = self._stack(task)
        X = by_region(space.coordinates()[stack.row], stack.region, len(stack.owner))
        members = arrays.indicator(stack.region, len(stack.owner)).T.tocsr()
        return soft_margin_dual(
            lambda signed: cp.sum_squares(X.T @ signed),
            self._loss(task).take(stack.row),
            self.C,
            members[np.flatnonzero(self._has_intercept(task, stack))],
        )

    def _has_intercept(self, task: Task, stack: Stack) -> Array:
        one_class = np.abs(np.bincount(stack.region, task.data.y[stack.row])) == np.bincount(
            stack.region
        )
        return one_class | self.fit_intercept

    def _functions(self, task: Task, values: dict[str, Array]) -> list[Piecewise]:
        loss, stack = self._loss(task), self._stack(task)
        fallback = self._part(task, loss.times(self.C), np.arange(len(loss)), None, None)
        solution = self._solver().solve(fallback.problem).solution
        everywhere = fallback.function(solution.point, solution.intercept)
        local = []
        for w, b, entries in zip(
            values["w"], values["b"], arrays.groups(stack.region, len(stack.owner)), strict=True
        ):
            own = loss.take(stack.row[entries])
            local.append(
                (task.space.hyperplane if np.ptp(own.y) else Part.constant(own).function)(w, b)
            )
        return stack.piecewise([everywhere] * len(task.regions), local)

    def _recipes(self, task: Task) -> list[Recipe]:
        part = partial(self._part, task, self._loss(task))
        fallback: list[Recipe] = [partial(part, np.arange(len(task.rows)), None, None)]
        return fallback + [
            partial(part, rows, layer, region)
            for layer, labels in enumerate(task.regions)
            for region, rows in enumerate(arrays.groups(labels, labels.max() + 1))
            if len(rows)
        ]

    def _part(
        self, task: Task, loss: Loss, rows: Array, layer: int | None, region: int | None
    ) -> Part:
        """The SVM on these rows."""
        loss, space = loss.take(rows), task.space.take(rows)
        if not np.ptp(loss.y):
            return Part.constant(loss, layer=layer, region=region, rows=rows)
        features, function, _ = plain(space.centred() if self.fit_intercept else space)
        return Part(Canonical(features, loss, self.fit_intercept), function, layer, region, rows)
