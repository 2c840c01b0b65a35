"""When a problem is small enough for `solve_batch`, and that loop for one problem's path."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from lcfamily.arrays import Array
from lcfamily.geometry.kernels import Kernel
from lcfamily.solvers.batch import Batch, Solved, solve_batch
from lcfamily.solvers.canonical import Solution
from lcfamily.solvers.certificate import Certificate
from lcfamily.solvers.deformed import Deformed
from lcfamily.solvers.features import Features, Gram, Vectors
from lcfamily.solvers.native import newton
from lcfamily.solvers.native.kernel_rows import Source
from lcfamily.solvers.solver import TINY_ROWS, Result

# Up to this many rows SMO beats working sets, and for a linear kernel is worth a try before Newton.
SMALL = 2000
# Up to this many features, computing the rows asked for beats computing all of them with BLAS.
FEW_FEATURES = 64
# On more rows than this a linear problem's try is shortened, since only an easy one can succeed.
FULL_TRY = 400
# A share of the optimum that rounding should not hide.
_BLURRED = 1e-7


def linear_effort(sizes: Array, d: int) -> Array:
    """Nanoseconds to try for with d explicit features: no more than Newton's method would take."""
    cost = newton.cost(sizes, np.minimum(sizes, d), sizes * d)
    return np.where(sizes <= 2 * d, cost, cost * np.minimum(FULL_TRY / sizes, 1))


def reject_blurred(solved: Solved, sizes: Array) -> None:
    """`Solver` polishes tiny problems on their explicit features, which keeps more digits."""
    solved.certified[(solved.allowance > _BLURRED * solved.primal) & (sizes <= TINY_ROWS)] = False


def results(batch: Batch, solved: Solved, c: int) -> list[Result]:
    """Each problem's at the C with this number. Their points are the coefficients β."""
    alpha, starts = solved.alpha[c], batch.starts.tolist()
    beta, numbers = alpha * batch.y, np.array([each[c] for each in solved[1:6]]).T.tolist()
    return [
        Result(Solution(beta[run], b, alpha[run]), Certificate(*bounds), int(n_iter), "native")
        for run, (b, *bounds, n_iter) in zip(map(slice, starts, starts[1:]), numbers, strict=True)
    ]


def try_path(
    features: Features, y: Array, cost: Array, intercept: bool, Cs: Sequence[float], tol: float
) -> list[Result]:
    """The hinge problem's results for as many of the ascending `Cs` as are quickly certified."""
    n, sizes = len(y), np.array([len(y)])
    gram = features
    if n <= SMALL and isinstance(features, Deformed) and features.is_worth_forming(len(Cs)):
        gram = features.formed
    if n <= SMALL and isinstance(gram, Gram):
        source, effort, rounded_as = Source(gram.matrix), 5e6 + 40.0 * sizes**2, gram.source
    elif n <= SMALL and isinstance(features, Vectors) and not sparse.issparse(features.matrix):
        X, rounded_as = features.matrix, 0.0
        effort = linear_effort(sizes, X.shape[1])
        if X.shape[1] > FEW_FEATURES and n > FULL_TRY:
            return []
        wide = X.shape[1] > FEW_FEATURES
        source = Source(features.gram()) if wide else Source.of_points(Kernel("linear"), X)
    else:
        return []
    batch = Batch(
        np.array([0, n]), np.arange(n), np.array(y, float), np.array(cost, float),
        np.array([intercept]), effort, np.zeros(n) + rounded_as,
    )  # fmt: skip
    solved = solve_batch(batch, source, np.array(Cs, float), tol, np.inf)
    reject_blurred(solved, sizes)
    found = []
    for c in range(len(Cs) if solved.certified.all() else solved.certified.argmin()):
        [result] = results(batch, solved, c)
        point, b, alpha = result.solution
        found.append(result._replace(solution=Solution(features.point(point), b, alpha)))
    return found
