"""A caller's X, y and weights, checked once and cut into binary tasks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_X_y, column_or_1d

from lcfamily import arrays
from lcfamily.arrays import Array, ArrayLike
from lcfamily.estimator.targets import Targets
from lcfamily.geometry import Data, Kernel
from lcfamily.geometry.data import HIDDEN_FEATURES
from lcfamily.geometry.regions import Regions
from lcfamily.geometry.spaces import Space, feature_space


@dataclass(frozen=True, eq=False)
class Task:
    """One binary problem.

    Attributes:
        rows: its rows of the training set.
        data: those rows in the input space, with labels ±1 and masses.
        space: the same rows under the kernel.
        cost: each row's mass times its class weight.
        regions: for each partition, the region of each row.
    """

    rows: Array
    data: Data
    space: Space
    cost: Array
    regions: list[Array]


class TrainingSet:
    """The rows of positive weight, and all that their binary problems share.

    `kept` gives their places among the caller's rows.
    """

    def __init__(
        self,
        model: Any,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        partitions: list[Any],
    ) -> None:
        X, y = check_X_y(
            X, y, accept_sparse="csr", dtype=np.float64, multi_output=True, estimator=model
        )
        X, y = arrays.canonical(X), arrays.dense(y)
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=True)
        weight = arrays.as_weight(sample_weight, len(y))
        self.kept = np.flatnonzero(weight)
        self.X, self.weight = arrays.take(X, self.kept), weight[self.kept]
        self.targets, self.codes = Targets.read(y[self.kept], model.multi_class)
        self.class_weights = self.targets.class_weights(model.class_weight, self.codes, self.weight)

        self.kernel = Kernel.for_data(
            self.X, self.weight, model.kernel, model.gamma, model.degree, model.coef0
        )
        self.precomputed = self.kernel.kind == "precomputed"
        if self.precomputed:
            if X.shape[0] != X.shape[1]:
                raise ValueError(
                    f"A precomputed kernel must be a square matrix, and X has shape {X.shape}: "
                    "pass the kernel's values between all pairs of training rows."
                )
            if partitions:
                raise ValueError(HIDDEN_FEATURES)
            self.X = arrays.take(self.X.T, self.kept).T
        self.space = feature_space(self.kernel, self.X)

        fitted = [Regions.fit(partition, self.X, self.weight) for partition in partitions]
        self.partitions = [regions for regions, _ in fitted]
        self._regions = [region for _, region in fitted]

    def tasks(self) -> Iterator[Task]:
        """The binary problems, made one at a time to keep memory flat."""
        for rows, y, class_weight in self.targets.splits(self.codes, self.class_weights):
            X = None if self.precomputed else arrays.take(self.X, rows)
            data = Data.unchecked(X, y, self.weight[rows])
            regions = [region[rows] for region in self._regions]
            yield Task(rows, data, self.space.take(rows), data.weight * class_weight, regions)

    def only_task(self) -> Task:
        """The binary problem, where there is just one."""
        if self.targets.scheme != "binary":
            kind = "labels" if self.targets.scheme == "multilabel" else "classes"
            raise ValueError(
                f"primal and dual take two classes, and y has {len(self.targets.classes)} {kind}: "
                "pass one binary problem, such as y == label. fit takes any number."
            )
        return next(self.tasks())
