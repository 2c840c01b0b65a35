"""The scikit-learn interface, for any method that can fit one binary task."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lcfamily import arrays, checks
from lcfamily.arrays import Array, ArrayLike
from lcfamily.estimator.diagnosis import warn_if_uncertified
from lcfamily.estimator.fields import Declared
from lcfamily.estimator.fitted import BinaryFit, choice_attributes, support_attributes
from lcfamily.estimator.predictor import Predictor
from lcfamily.estimator.training import Task, TrainingSet
from lcfamily.solvers import Solver


class Classifier(ClassifierMixin, Declared):
    """The parameters and fitted attributes that every method has.

    Args:
        C: the cost of a unit of slack.
        kernel: "linear", "rbf", "poly", a function of two matrices, or "precomputed" for a
            method that needs no graph or partition.
        gamma, degree, coef0: as in `SVC`.
        fit_intercept: whether the decision function has a constant term.
        class_weight: a factor on each class's costs, as a dict or "balanced". For several labels
            it applies to each label's 0 and 1, and may be a list with one entry a label.
        multi_class: "ovo" for one-against-one, or "ovr" for one-against-rest.
        solver: "auto", or a CVXPY solver's name such as "CLARABEL", "OSQP" or "ECOS".
        tol: the certified relative gap to reach. A fit that misses it warns.
        max_iter: a limit on the solver's iterations.

    Attributes:
        certificates_: bounds on the optimum of each problem solved.
        certificate_: the one with the largest gap.
        classes_, class_weight_, support_, support_vectors_, n_support_: as in `SVC`.
        dual_coef_: the multipliers yᵢαᵢ, laid out as in `SVC`.
        alphas_: for each binary problem, α laid out as the variable of `dual`.
        coef_, intercept_: w, for the linear kernel, and b, for each binary problem.
        n_iter_: the solver's iterations on each binary problem.
        solver_, gamma_: the solver that ran, and the γ of an RBF or polynomial kernel.
    """

    C: float = 1.0
    kernel: str | Callable = "linear"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    fit_intercept: bool = True
    class_weight: dict | list | str | None = None
    multi_class: str = "ovo"
    solver: str = "auto"
    tol: float = 1e-4
    max_iter: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit and certify. `sample_weight` is a mass: a weight of 2 equals a repeated row."""
        solver = Solver(self.solver, self.tol, self.max_iter)
        training = self._training_set(X, y, sample_weight)
        fits = [
            self._fit_task(task, solver) if np.ptp(task.data.y) else BinaryFit.constant(task)
            for task in training.tasks()
        ]
        warn_if_uncertified(type(self).__name__, self.C, solver, training, fits)
        return self._store(X, training, fits, solver.chosen)

    def binary_decisions(self, X: ArrayLike) -> Array:
        """The decision value of each binary problem, rows × problems."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
        return self._predictor(arrays.canonical(X))

    def decision_function(self, X: ArrayLike) -> Array:
        """For two classes a value, positive for `classes_[1]`; else a score a class or label.

        One-against-one scores are votes, with ties settled by the summed decision values.
        """
        decisions = self.binary_decisions(X)
        return self._targets.scores(decisions)

    def predict(self, X: ArrayLike) -> Array:
        """The class with the top score, or 0 or 1 for each label."""
        scores = self.decision_function(X)
        return self._targets.labels(scores)

    @property
    def coef_(self) -> Array:
        check_is_fitted(self)
        if self._predictor.kernel.kind != "linear":
            raise AttributeError("coef_ exists only with kernel='linear'.")
        return self._predictor.shared_coef()

    def _store(
        self, X: ArrayLike, training: TrainingSet, fits: list[BinaryFit], solver: str
    ) -> Self:
        """Set the fitted attributes, all at once: a fit that fails leaves an earlier one whole."""
        attributes = support_attributes(training, fits) | self._attributes(training, fits)
        predictor = Predictor(training, [fit.functions for fit in fits])
        validate_data(self, X, skip_check_array=True)
        for name in vars(self).get("_attribute_names", ()):
            delattr(self, name)
        self.__dict__.update(attributes, _attribute_names=tuple(attributes))
        self._targets, self._predictor = training.targets, predictor
        self.classes_, self.class_weight_ = training.targets.classes, training.class_weights
        self.certificates_ = [certificate for fit in fits for certificate in fit.certificates]
        self.certificate_ = max(self.certificates_, key=lambda each: each.gap, default=None)
        self.alphas_ = [fit.alpha for fit in fits]
        self.intercept_ = predictor.shared_intercept()
        self.n_iter_ = np.array([sum(fit.n_iter) for fit in fits])
        self.solver_ = solver
        return self

    def _fit_task(self, task: Task, solver: Solver) -> BinaryFit:
        """Solve one binary task that has both classes."""
        raise NotImplementedError

    def _partitions(self) -> list[Any]:
        """Unfitted partitions of the input space, which all tasks will share."""
        return []

    def _attributes(self, training: TrainingSet, fits: list[BinaryFit]) -> dict[str, Any]:
        """The fitted attributes that only some fits have."""
        gamma = {"gamma_": training.kernel.gamma} if training.kernel.uses_gamma else {}
        return gamma | choice_attributes(fits)

    def _training_set(self, X: ArrayLike, y: ArrayLike, weight: ArrayLike | None) -> TrainingSet:
        checks.number("C", self.C, above=0)
        checks.flag("fit_intercept", self.fit_intercept)
        return TrainingSet(self, X, y, weight, self._partitions())

    def __sklearn_is_fitted__(self) -> bool:
        return "_predictor" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.classifier_tags.multi_label = True
        return tags
