"""The Laplacian SVM, which Zhang, Cao and Gao (2014) name as related work."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from lcfamily import checks
from lcfamily.geometry import Data, Operator
from lcfamily.methods.scatter_svm import ScatterSVM


class LapSVM(ScatterSVM):
    """minimise  (1/l) Σ_labelled (1 − yᵢfᵢ)₊ + γ_A‖w‖² + γ_I fᵀLf/n².

    L is the Laplacian of one neighbour graph on all n rows, of which l have a label. As in
    scikit-learn, **the label −1 marks an unlabelled row**. Use it where labels are few and the
    classes lie on separate sheets.

    The problem is stated and certified divided by 2γ_A, which makes it a scatter method with
    M = I + γ_I XᵀLX/(γ_A n²) and the cost C/(2γ_A l), at C = 1. The objective is the source's;
    the graph, the default weights and the narrow kernel, which can follow a sheet, are ours.

    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> few = np.full(200, -1)
    >>> few[[y.argmin(), y.argmax()]] = 0, 1
    >>> LapSVM().fit(X, few).score(X, y)
    1.0
    """

    kernel: str | Callable = "rbf"
    gamma: float | str = "narrow"
    gamma_A: float = 1e-6
    gamma_I: float = 100.0
    n_neighbors: int = 10
    sigma: float | str = "auto"
    scatter_weight: float | None = 1.0

    semi_supervised: ClassVar[bool] = True
    printed: ClassVar[dict[str, Any]] = {}

    def scatter(self, data: Data) -> Operator:
        ratio = checks.number("gamma_I", self.gamma_I, above=0) / self._ambient
        incidence = data.graph(self.n_neighbors, self.sigma, among="all").incidence()
        return np.sqrt(ratio) / data.weight.sum() * incidence

    def membership(self, data: Data) -> float:
        return 1 / (2 * self._ambient * float(data.weight @ np.abs(data.y)))

    @property
    def _ambient(self) -> float:
        return checks.number("gamma_A", self.gamma_A, above=0)
