"""Prediction for methods that solve a small problem for each query."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lcfamily import arrays, checks, threads
from lcfamily.arrays import Array, Matrix
from lcfamily.estimator.fitted import BinaryFit
from lcfamily.estimator.training import TrainingSet
from lcfamily.exceptions import ConvergenceWarning, PieceError
from lcfamily.geometry.data import HIDDEN_FEATURES
from lcfamily.geometry.neighbours import distinct_points, nearest
from lcfamily.solvers import Canonical, Certificate, Gram, Loss, Solver

_TRIAL_QUERIES = 8
# A problem that takes more nanoseconds than this for each kernel value goes to the full solver.
_WORK_A_VALUE = 2000


class Neighbourhoods:
    """The distinct labelled points of a training set, and those near a query."""

    def __init__(self, X: Matrix, labels: Array, method: Any) -> None:
        self.first, self.point_of_row = distinct_points(X, labels)
        self.points, self.method = arrays.gather(X, self.first), method
        self.k = checks.integer("n_neighbors", method.n_neighbors)

    def of(self, queries: Matrix) -> tuple[Array, Array]:
        """Each query's nearest points, and their similarities."""
        near, squared = nearest(self.points, arrays.like(self.points, queries), self.k)
        similarity = np.asarray(self.method.similarity(squared), dtype=np.float64)
        if (
            similarity.shape not in ((), squared.shape)
            or not (np.isfinite(similarity) & (similarity >= 0)).all()
        ):
            raise PieceError(
                f"In {type(self.method).__name__}, similarity must give a finite value >= 0 for "
                f"each of its {squared.shape} distances, and gave shape {similarity.shape}."
            )
        return near, np.broadcast_to(similarity, squared.shape)


class QueryPredictor:
    """All binary problems of a query share its neighbourhood and that one's kernel matrix."""

    def __init__(self, training: TrainingSet, method: Any) -> None:
        if training.precomputed:
            raise ValueError(HIDDEN_FEATURES)
        self.kernel, self.method = training.kernel, method
        self.around = Neighbourhoods(training.X, training.codes, method)
        point, self.problems = self.around.point_of_row, []
        for rows, y, factor in training.targets.splits(training.codes, training.class_weights):
            labels, cost = np.zeros((2, len(self.around.first)))
            labels[point[rows]] = y
            np.add.at(
                cost,
                point[rows],
                method.C * training.weight[rows] * (1 if factor is None else factor),
            )
            self.problems.append((labels, cost))

    def __call__(self, X: Matrix) -> Array:
        """Rows × binary problems."""
        values, primal, dual, _ = self._solve(X)
        worst = _worst(primal.ravel(), dual.ravel())
        if worst.gap > self.method.tol:
            warnings.warn(
                f"A query's problem has a certified gap of {worst.gap:.2g}, above "
                f"tol={self.method.tol:g}. Check the features' scaling, or lower C.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return values

    def certificates(self, X: Matrix) -> list[Certificate]:
        _, primal, dual, _ = self._solve(X)
        return [_worst(*bounds) for bounds in zip(primal, dual, strict=True)]

    def trial_fits(self) -> list[BinaryFit]:
        """Each binary problem's certificates with a few training points as queries."""
        points = self.around.points
        _, primal, dual, n_iter = self._solve(points[:: -(-points.shape[0] // _TRIAL_QUERIES)])
        solver = self.method._solver().chosen
        return [
            BinaryFit.without_multipliers(
                [], list(map(Certificate, upper.tolist(), lower.tolist())), int(steps.max()), solver
            )
            for upper, lower, steps in zip(primal.T, dual.T, n_iter.T, strict=True)
        ]

    def shared_coef(self) -> Array:
        raise AttributeError("coef_ and intercept_ differ by query: see at(query).fit(X, y).")

    shared_intercept = shared_coef

    def _solve(self, X: Matrix) -> Array:
        """The decision value, both bounds and the iterations, each queries × binary problems."""
        near, similarity = self.around.of(X)
        out, solver = np.empty((4, len(near), len(self.problems))), self.method._solver()

        def work(block: slice) -> None:
            K = self._grams(X[block], near[block])
            for problem, (labels, cost) in enumerate(self.problems):
                y, box = labels[near[block]], cost[near[block]] * similarity[block]
                out[:, block, problem] = _solve_queries(
                    K, y, box, self.method.fit_intercept, solver
                )

        blocks = list(self._blocks(len(near), near.shape[1], X.shape[1]))
        threads.each(work, blocks, spread=self.kernel.is_thread_safe)
        return out

    @staticmethod
    def _blocks(n: int, k: int, d: int) -> Iterator[slice]:
        checks.memory(4 * k * (k + d), f"A neighbourhood of {k:,} points", "Lower n_neighbors.")
        return arrays.row_blocks(n, 8 * k * (k + d))

    def _grams(self, queries: Matrix, near: Array) -> Array:
        """For each query, the kernel on its neighbours and, last, itself."""
        members = arrays.dense(arrays.gather(self.around.points, near.ravel())).reshape(
            *near.shape, -1
        )
        points = np.concatenate([members, arrays.dense(queries)[:, None]], axis=1)
        return self.kernel.stacked(points, shift=self.method.fit_intercept)


def _solve_queries(K: Array, y: Array, cost: Array, intercept: bool, solver: Solver) -> Array:
    """Each problem's decision value at its query, its two bounds, and its iterations.

    `K[p]` is problem p's Gram matrix, with the query as its last row and column. `y[p]` and
    `cost[p]` are for the other rows, and a row whose y is 0 takes no part.
    """
    from lcfamily.solvers.batch import Batch, solve_batch
    from lcfamily.solvers.native.kernel_rows import Source

    (n, side), (problem, member) = K.shape[:2], y.nonzero()
    starts, labels = problem.searchsorted(np.arange(n + 1)), y[problem, member]
    most_work = np.full(n, _WORK_A_VALUE * side**2 * float(solver.is_unattended))
    intercepts, rows = np.full(n, intercept), problem * side + member
    batch = Batch(starts, rows, labels, cost[problem, member], intercepts, most_work, 0 * labels)
    # Decision values are only as good as the root of the gap, and more steps are cheap.
    found = solve_batch(batch, Source(K.reshape(-1, side)), np.ones(1), solver.tol / 10, np.inf)
    alpha, b, primal, dual, _, n_iter, certified = (each[0] for each in found)
    for p in np.flatnonzero(~certified & (starts[1:] > starts[:-1])):
        own = slice(starts[p], starts[p + 1])
        features = Gram(K[p][np.ix_(member[own], member[own])])
        loss = Loss.hinge(labels[own], batch.cost[own])
        result = solver.solve(Canonical(features, loss, intercept))
        alpha[own], b[p] = labels[own] * result.solution.point, result.solution.intercept
        primal[p], dual[p] = result.certificate.primal, result.certificate.dual
        n_iter[p] = result.n_iter
        if result.certificate.gap > solver.tol:  # a second opinion will not help the others either
            solver = replace(solver, name=solver.chosen)
    values = np.bincount(problem, alpha * labels * K[problem, -1, member], n) + b
    return np.array([values, primal, dual, n_iter])


def _worst(primal: Array, dual: Array) -> Certificate:
    size = np.maximum(np.abs(primal), np.abs(dual))
    at = np.argmax((primal - dual) / np.where(size > 0, size, 1))
    return Certificate(float(primal[at]), float(dual[at]))
