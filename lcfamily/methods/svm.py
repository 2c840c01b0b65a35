"""The soft-margin SVM: Eq. 1 of Zhang, Cao and Gao (2014)."""

from typing import Any, ClassVar

from lcfamily.methods.scatter_svm import ScatterSVM


class SVM(ScatterSVM):
    """minimise  ½‖w‖² + C Σ ξᵢ   subject to  yᵢ(w·xᵢ + b) ≥ 1 − ξᵢ,  ξ ≥ 0.

    The dual is

        maximise  Σ αᵢ − ½ Σ αᵢαⱼ yᵢyⱼ k(xᵢ, xⱼ)   subject to  0 ≤ α ≤ C,  yᵀα = 0

    This is the baseline, and the problem that scikit-learn's `SVC` solves. It has no scatter, so
    the metric's parameters do nothing, and the default form is the printed one.

    >>> model = SVM(C=10).fit([[1.0], [3.0]], [-1, 1])
    >>> model.coef_.round(6), model.intercept_.round(6), round(model.certificate_.primal, 6)
    (array([[1.]]), array([-2.]), 0.5)
    """

    printed: ClassVar[dict[str, Any]] = {}
