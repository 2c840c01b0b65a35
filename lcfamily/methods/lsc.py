"""The locality-sensitive classifier: Algorithm 1 of Qi, Tian and Huang (2011)."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from lcfamily import arrays
from lcfamily.arrays import Array
from lcfamily.estimator.assembly import Place
from lcfamily.estimator.parts import Part, Recipe
from lcfamily.estimator.training import Task
from lcfamily.geometry.functions import Piecewise
from lcfamily.geometry.regions import by_region
from lcfamily.methods.region_svm import RegionSVM, Stack
from lcfamily.problems import DualForm, PrimalForm, Term, cp
from lcfamily.reductions.scatter import plain


class LSC(RegionSVM):
    """minimise  Σ_l ½‖w_l‖² + C Σ ξᵢ   subject to  yᵢ(w_l·xᵢ + b_l) ≥ 1 − ξᵢ,  ξ ≥ 0.

    l is the region of xᵢ, so this is one SVM a region. The dual is the sum of their duals:

        maximise  Σ αᵢ − ½ Σ_l ‖Σ_{i in l} αᵢyᵢxᵢ‖²   subject to  0 ≤ α ≤ C,  Σ_{i in l} αᵢyᵢ = 0

    A region with one class predicts it, with the decision value ±1, with or without
    `fit_intercept`. A region unseen in training uses an SVM on all the data, which is no part of
    the problem above and is certified in `fallback_certificates_`. The default form is the
    printed one. Use it as the baseline that shows what `LSSVM` gains by coupling the regions.
    Its capacity is bounded in proofs/lsc-vc-bound.md.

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

    def _primal(self, task: Task) -> PrimalForm:
        X, stack = task.space.coordinates(), self._stack(task)
        L = len(stack.owner)
        w, b = cp.Variable((L, X.shape[1]), name="w"), cp.Variable(L, name="b")
        values = by_region(X[stack.row], stack.region, L) @ cp.vec(w, order="C") + b[stack.region]
        f = Term("f", rf"(w_{{l(i)}}^\top {self._x(task)} + b_{{l(i)}})", values)
        regulariser = Term("regulariser", r"\tfrac12 \sum_l \|w_l\|^2", cp.sum_squares(w) / 2)
        fixed = np.flatnonzero(~(self._is_pure(task, stack) | self.fit_intercept))
        tex = r"b_l = 0 \text{ where region } l \text{ has both classes}"
        constraints = [Term("no intercept", tex, b[fixed] == 0)] if len(fixed) else []
        variables = {"w": w, "b": b} if self._is_linear(task) else {"b": b}
        return PrimalForm(regulariser, f, stack.row, variables, constraints, self._symbols(task))

    def _dual(self, task: Task) -> DualForm:
        space, stack = task.space.centred() if self.fit_intercept else task.space, self._stack(task)
        X = by_region(space.coordinates()[stack.row], stack.region, len(stack.owner))
        tex = rf"\sum_l \Big\|\sum_{{l(i) = l}} \alpha_i y_i {self._x(task)}\Big\|^2"
        quadratic = Term("quadratic", tex, lambda signed: cp.sum_squares(X.T @ signed))
        free = np.flatnonzero(self._is_pure(task, stack) | self.fit_intercept)
        members = arrays.indicator(stack.region, len(stack.owner)).T.tocsr()[free]
        tex = r"\sum_{l(i) = l} y_i \alpha_i = 0 \text{ for each region with an intercept}"
        balance = Term("balance", tex, members) if len(free) else None
        return DualForm(quadratic, stack.row, balance, self._symbols(task))

    def _functions(self, task: Task, values: dict[str, Array]) -> list[Piecewise]:
        stack, costs = self._stack(task), self._costs(task)
        if self._free_pieces(task):  # the fallback has no reduction, so average the regions
            everywhere = task.space.hyperplane(values["w"].mean(axis=0), values["b"].mean())
        else:
            fallback = self._part(task, self._places(task.data.y, [])[0])
            result, _ = fallback.solve(costs, self.C, self._solver(), None)
            everywhere = fallback.decision(result.solution)
        b = values["b"]
        if not (costs.named - {"membership"} or self._free_pieces(task)):
            label = np.sign(np.bincount(stack.region, costs.y[stack.row]))
            b = np.where(self._is_pure(task, stack), label, b)  # any b past ±1 is as good
        local = [task.space.hyperplane(*plane) for plane in zip(values["w"], b, strict=True)]
        return stack.piecewise([everywhere] * len(task.regions), local)

    def _recipes(self, task: Task) -> list[Recipe]:
        places = self._places(task.data.y, task.regions)
        return [partial(self._part, task, place) for place in places]

    @property
    def _is_plain(self) -> bool:
        return True

    def _places(self, y: Array, regions: list[Array]) -> list[Place]:
        places = [Place(self.fit_intercept, None, None, np.arange(len(y)))]  # the fallback
        for layer, labels in enumerate(regions):
            balance = np.abs(np.bincount(labels, y)).tolist()
            places += [
                Place(self.fit_intercept or balance[region] == len(rows), layer, region, rows)
                for region, rows in enumerate(arrays.groups(labels, len(balance)))
                if len(rows)
            ]
        return places

    def _part(self, task: Task, place: Place) -> Part:
        space = task.space.take(np.asarray(place.rows))
        features, function, _ = plain(space.centred() if place.intercept else space)
        return Part(features, place, function)

    @staticmethod
    def _is_pure(task: Task, stack: Stack) -> Array:
        balance = np.bincount(stack.region, task.data.y[stack.row])
        return np.abs(balance) == np.bincount(stack.region)
