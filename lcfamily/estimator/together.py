"""Fit small plain SVMs all at once: the pairs of classes, the regions, and each C of a path.

Importing this loads Numba.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from lcfamily import arrays
from lcfamily.arrays import Array
from lcfamily.estimator.assembly import Assembly, Place
from lcfamily.estimator.fitted import BinaryFit
from lcfamily.estimator.targets import Split
from lcfamily.estimator.training import TrainingSet
from lcfamily.geometry import Kernel
from lcfamily.geometry.functions import Function, Functions
from lcfamily.geometry.spaces import KernelSpace, LinearSpace, Space
from lcfamily.reductions.scatter import plain
from lcfamily.solvers import Canonical, Loss, Result, Solution, Solver, small
from lcfamily.solvers.batch import Batch, Solved, solve_batch
from lcfamily.solvers.native.kernel_rows import Source

# The most values of sparse data that are made dense.
_DENSE_COPY = 2**22
_LINEAR = Kernel("linear")

Places = Callable[[Array, list[Array]], list[Place]]
"""From a task's labels and its regions in each partition, the places of its plain SVMs."""


def fit_together(
    training: TrainingSet, places: Places, Cs: Sequence[float], solver: Solver
) -> list[list[BinaryFit]] | None:
    """For each of the ascending `Cs` the fit of each task, or None if nothing would be gained."""
    linear = isinstance(training.space, LinearSpace)
    n, d = getattr(training.space, "X", training.X).shape
    whole = training.targets.scheme != "ovo" and not training.regions
    largest = small.SMALL
    if isinstance(training.space, KernelSpace):
        matrix = training.space.matrix
        largest = min(matrix.most_stored, n if matrix.reused and whole else small.SMALL)
    if (whole and n > largest) or (linear and sparse.issparse(training.X) and n * d > _DENSE_COPY):
        return None
    splits = list(training.targets.splits(training.codes, training.class_weights))
    tasks = [places(y, [region[rows] for region in training.regions]) for rows, y, _ in splits]
    costs = (split.cost(training.weight[split.rows]) for split in splits)
    entries = [
        (split.rows[place.rows], split.y[place.rows], cost[place.rows])
        for split, cost, task in zip(splits, costs, tasks, strict=True)
        for place in task
    ]
    sizes = np.array([len(rows) for rows, _, _ in entries])
    intercept = np.array([place.intercept for task in tasks for place in task])
    space = training.space.centred() if intercept.all() else training.space
    most_work = np.where(sizes <= largest, small.linear_effort(sizes, d) if linear else np.inf, 0)
    source = _source(training, space, sizes[sizes <= largest], shared=whole and len(tasks) > 1)
    if source is None or (training.targets.scheme == "multilabel" and _has_constant(splits)):
        return None
    starts = np.concatenate([[0], sizes.cumsum()])
    rows, y, cost = map(np.concatenate, zip(*entries, strict=True))
    batch = Batch(starts, rows, y, cost, intercept, most_work, np.zeros(len(y)))
    solved = solve_batch(batch, source, np.array(Cs, float), solver.tol, training.cache_bytes)

    if linear:
        small.reject_blurred(solved, sizes)
    outcomes = [_outcomes(space, batch, solved, c) for c in range(len(Cs))]
    for p in np.flatnonzero(~solved.certified.all(axis=0)).tolist():
        _solve_alone(training.space, batch, p, Cs, solved.certified[:, p], solver, outcomes)
    fits: list[list[BinaryFit]] = [[] for _ in Cs]
    for own, found in zip(fits, map(iter, outcomes), strict=True):
        for split, task in zip(splits, tasks, strict=True):
            assembly = Assembly(split.rows, split.y, len(training.regions))
            for place in task:
                assembly.add(place, *next(found))
            own.append(assembly.fit())
    return fits


def _has_constant(splits: list[Split]) -> bool:
    return any(split.y.min() == split.y.max() for split in splits)


def _source(training: TrainingSet, space: Space, sizes: Array, shared: bool) -> Source | None:
    """The cheapest supply of kernel values for problems of these sizes, if there is one."""
    if len(sizes) == 0:
        return None
    linear = isinstance(space, LinearSpace)
    kernel, X = (_LINEAR, space.coordinates()) if linear else (training.kernel, training.X)
    n, d = X.shape
    if kernel.is_standard:
        kernel.check_range(X, X)
    most_are_read = 2 * np.sum(sizes**2) >= n * n or not kernel.is_standard
    if kernel.is_standard and d <= small.FEW_FEATURES and (linear or not shared):
        return Source.of_points(kernel, arrays.dense(X))
    if isinstance(space, LinearSpace):
        wide = 4 * d >= sizes.max() or sizes.max() <= small.FULL_TRY
        return Source(space.gram()) if wide and n <= small.SMALL and most_are_read else None
    fits = n <= space.matrix.most_stored or not kernel.is_standard
    return Source(space.gram()) if fits and most_are_read else None


def _outcomes(space: Space, batch: Batch, solved: Solved, c: int) -> list[tuple[Any, Result]]:
    """Each problem's function and result at the C with this number."""
    runs = Functions.nonzero(
        batch.starts, batch.rows, solved.alpha[c] * batch.y, solved.intercept[c]
    )
    return list(zip(space.expansions(*runs).each(), small.results(batch, solved, c), strict=True))


def _solve_alone(
    space: Space,
    batch: Batch,
    p: int,
    Cs: Sequence[float],
    certified: Array,
    solver: Solver,
    outcomes: list[list[tuple[Function, Result]]],
) -> None:
    """Replace the outcomes of problem p that are not `certified`, by the full solver's."""
    own, intercept = slice(batch.starts[p], batch.starts[p + 1]), bool(batch.intercept[p])
    space = space.take(batch.rows[own])
    features, function, _ = plain(space.centred() if intercept else space)
    first, start = int(certified.argmin()), None
    # Newton's method starts better from the last solution than from where SMO gave up.
    if (known := first - isinstance(space, LinearSpace)) >= 0 and batch.most_work[p]:
        start = outcomes[known][p][1].solution
        start = Solution(features.point(start.point), start.intercept, start.alpha)
    for c in range(first, len(Cs)):
        loss = Loss.hinge(batch.y[own], Cs[c] * batch.cost[own])
        result = solver.solve(Canonical(features, loss, intercept), start)
        start = result.solution
        outcomes[c][p] = function(start.point, start.intercept), result
