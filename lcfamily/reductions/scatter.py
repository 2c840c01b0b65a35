"""minimise ½ wᵀM(S)w + loss, as a plain SVM on whitened features or on a deformed kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from lcfamily import arrays
from lcfamily.arrays import Array
from lcfamily.geometry.metric import Blend, MetricRule
from lcfamily.geometry.scatter import Scatter
from lcfamily.geometry.spaces import Function, LinearSpace, Space
from lcfamily.solvers.features import Features, Gram, Kernelised, Vectors


class Reduction(NamedTuple):
    """The canonical `features`, the way back from a point and intercept, and the metric used."""

    features: Features
    function: Callable[[Array, float], Function]
    blend: Blend = Blend()


def plain(space: Space) -> Reduction:
    """M = I needs no change."""
    if isinstance(space, LinearSpace):
        return Reduction(Vectors(space.vectors), space.hyperplane)
    matrix = space.matrix
    if matrix.is_worth_storing(len(space.rows)):
        return Reduction(Gram(space.gram()), space.expansion)
    features = Kernelised(matrix.kernel, arrays.take(matrix.X, space.rows), matrix.cache_bytes)
    return Reduction(features, space.expansion)


def reduce(space: Space, scatter: Scatter, rule: MetricRule, weight: Array) -> Reduction:
    """Whichever form holds the smaller matrices."""
    if isinstance(space, LinearSpace) and space.is_narrow:
        return _whitened(space, scatter, rule, weight)
    return _deformed(space, scatter, rule, weight)


def _whitened(space: LinearSpace, scatter: Scatter, rule: MetricRule, weight: Array) -> Reduction:
    """u = M^½ w, and φ = M^−½ x."""
    X = arrays.dense(space.vectors)
    metric = rule.metric(scatter.root(X), space.total_scatter(weight))
    whitening = metric.power(np.eye(X.shape[1]), -0.5)
    features = Vectors(X @ whitening)
    return Reduction(features, lambda u, b: space.hyperplane(whitening @ u, b), metric.blend)


def _deformed(space: Space, scatter: Scatter, rule: MetricRule, weight: Array) -> Reduction:
    """With M = ρI + c XᵀRᵀRX, the kernel xᵀM⁻¹z is K(ρI + cRᵀRK)⁻¹ on the training rows."""
    K = space.gram()
    system = scatter.quadratic(K)
    blend = rule.blend(system, space.total_scatter(weight))
    system *= blend.weight
    system[np.diag_indices(len(K))] += blend.identity
    factors = linalg.lu_factor(system, overwrite_a=True)
    deformed = linalg.lu_solve(factors, K, trans=1)
    features = Gram((deformed + deformed.T) / 2, source=K.diagonal() / blend.identity)
    return Reduction(features, lambda c, b: space.expansion(linalg.lu_solve(factors, c), b), blend)
