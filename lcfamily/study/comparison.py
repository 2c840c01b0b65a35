"""Cross-validate several methods on several data sets, on folds that they all share."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline

from lcfamily import checks
from lcfamily.arrays import Array, ArrayLike
from lcfamily.estimator.targets import is_labelled
from lcfamily.study.preparation import as_table, preparation


@dataclass(frozen=True, eq=False)
class Study:
    """The outcome of `compare`.

    `folds` has a row for each data set, method and fold, with its `score`, the `seconds` that
    fitting took, and its worst certified `gap` (NaN for a classifier that has no certificate).
    """

    folds: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """Mean scores, data sets × methods."""
        return self._by_cell("score", "mean")

    @property
    def gaps(self) -> pd.DataFrame:
        """The worst certified gap over the folds, data sets × methods."""
        return self._by_cell("gap", "max")

    def _by_cell(self, column: str, summary: str) -> pd.DataFrame:
        cells = self.folds.groupby(["dataset", "method"])[column].agg(summary).unstack()
        return cells.loc[self.folds["dataset"].unique(), self.folds["method"].unique()]


def compare(
    methods: Mapping[str, Any],
    datasets: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    cv: int = 5,
    scoring: Any = "accuracy",
    n_jobs: int = 1,
    random_state: int = 0,
    progress: bool = False,
) -> Study:
    """Score each method on each data set by stratified cross-validation, without tuning.

    Missing values are filled, text is one-hot encoded and features are standardised, all from
    each fold's training rows alone.

    >>> from sklearn.datasets import load_wine
    >>> from lcfamily import SVM
    >>> compare({"SVM": SVM()}, {"wine": load_wine(return_X_y=True)}).table.shape
    (1, 1)
    """
    from tqdm.auto import tqdm

    if not methods or not datasets:
        raise ValueError("There is nothing to compare: give at least one method and one data set.")
    splitter = StratifiedKFold(
        checks.integer("cv", cv, least=2), shuffle=True, random_state=random_state
    )
    cells, jobs = [], []
    for dataset, (X, y) in datasets.items():
        X, y = as_table(X), np.asarray(y)
        _check_classes(dataset, y, cv)
        for fold, (train, test) in enumerate(splitter.split(X, y)):
            for method, estimator in methods.items():
                cells.append({"dataset": dataset, "method": method, "fold": fold})
                jobs.append(delayed(_fold)(estimator, X, y, train, test, scoring))
    outcomes = Parallel(n_jobs, return_as="generator")(jobs)
    outcomes = tqdm(outcomes, total=len(jobs), unit="fit", leave=False, disable=not progress)
    return Study(pd.DataFrame([cell | found for found, cell in zip(outcomes, cells, strict=True)]))


def _check_classes(dataset: str, y: Array, cv: int) -> None:
    classes, sizes = np.unique(y, return_counts=True)
    if len(classes) < 2:
        raise ValueError(f"{dataset} has only one class: check which column is its target.")
    if sizes.min() < cv:
        raise ValueError(
            f"In {dataset}, class {classes.tolist()[sizes.argmin()]!r} has {sizes.min()} rows, too "
            f"few for {cv} folds: use fewer folds, or check which column is the target."
        )


def _fold(estimator: Any, X: Any, y: Array, train: Array, test: Array, scoring: Any) -> dict:
    pipeline = make_pipeline(preparation(X), clone(estimator))
    if getattr(estimator, "semi_supervised", False) and not is_labelled(y).all():
        y = np.unique(y, return_inverse=True)[1]  # here −1 is a class like any other
    rows = getattr(X, "iloc", X)
    start = time.perf_counter()
    model = pipeline.fit(rows[train], y[train])[-1]
    seconds = time.perf_counter() - start
    while isinstance(model, Pipeline):
        model = model[-1]
    certificates = getattr(model, "certificates_", []) + getattr(
        model, "fallback_certificates_", []
    )
    return {
        "score": check_scoring(pipeline, scoring)(pipeline, rows[test], y[test]),
        "seconds": seconds,
        "gap": max((certificate.gap for certificate in certificates), default=np.nan),
    }
