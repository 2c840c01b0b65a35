"""Write a linear fit, with its data and metric, in the format that `checker` reads."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lcfamily import arrays
from lcfamily.arrays import Array, ArrayLike
from lcfamily.estimator.training import Task
from lcfamily.exact import checker
from lcfamily.files import write_text
from lcfamily.geometry import Metric
from lcfamily.methods.lssvm import LSSVM
from lcfamily.methods.method import Method
from lcfamily.methods.scatter_svm import ScatterSVM
from lcfamily.problems.costs import Costs
from lcfamily.reductions.regions import LocalMetrics, explicit_rows
from lcfamily.solvers import Loss

# The exact gap may exceed the float64 one by this much before the data must be another set.
_SAME_DATA = 1e-6


def export(
    model: Method,
    X: ArrayLike,
    y: ArrayLike,
    path: str | os.PathLike,
    sample_weight: ArrayLike | None = None,
) -> list[checker.Bounds]:
    """Save a fitted linear model and its training data, and return the exact bounds they prove.

    The file has a problem for each of `model.certificates_`, in that order. Its metric and costs
    are the float64 values that the method computed, and the bounds are for those.
    """
    check_is_fitted(model)
    if not isinstance(model, Method) or model._predictor.kernel.kind != "linear":
        raise ValueError(
            f"Exact certificates need one problem a fit and kernel='linear', unlike {model!r}."
        )
    training = model._training_set(X, y, sample_weight)
    _check_size(math.prod(training.X.shape))
    tasks = list(training.tasks())
    if any(model._free_pieces(task) for task in tasks if task.has_both_classes):
        raise ValueError(f"{model!r} has terms of its own, for which no exact dual is known.")
    uneven = (
        len(alpha) % len(task.rows) for alpha, task in zip(model.alphas_, tasks, strict=False)
    )
    if (
        len(tasks) != len(model.alphas_)
        or any(uneven)
        or training.X.shape[1] != model.n_features_in_
    ):
        raise _other_data()
    problems = [p for index, task in enumerate(tasks) for p in _problems(model, task, index)]
    _check_size(sum(np.size(problem["X"]) for problem in problems))

    def text() -> str:
        fit = {"format": checker.FORMAT, "model": repr(model), "problems": problems}
        return json.dumps(fit, default=np.ndarray.tolist, allow_nan=False)

    found = [checker.bound(problem) for problem in checker.parse(text())["problems"]]
    if len(found) != len(model.certificates_):
        raise _other_data()
    for problem, bounds, rounded in zip(problems, found, model.certificates_, strict=True):
        if bounds.gap > rounded.gap + _SAME_DATA:
            raise _other_data()
        outward = zip(bounds, (-math.inf, math.inf), strict=True)
        problem["claim"] = [math.nextafter(float(end), away) for end, away in outward]
    write_text(Path(path), text())
    return found


def _check_size(numbers: int) -> None:
    if numbers > checker.MOST_NUMBERS:
        raise ValueError(
            f"The file would hold {numbers:,} numbers, and the limit is {checker.MOST_NUMBERS:,}: "
            "use less data, or the float64 bounds in certificates_."
        )


def _other_data() -> ValueError:
    return ValueError(
        "This data does not give the model's certificate: pass the X, y and sample_weight of its "
        "fit, with its parameters unchanged."
    )


def _problems(model: Method, task: Task, index: int) -> Iterator[dict[str, Any]]:
    """The problems of the binary task number `index`."""
    X, predictor = arrays.dense(task.space.coordinates()), model._predictor
    n, layers = len(X), task.n_layers
    if not task.has_both_classes:
        hinge = Costs(task.data.y, task.cost).canonical(model.C)
        yield _hyperplane(X, hinge, np.zeros(n), np.zeros(X.shape[1]), task.data.y[0])
        return
    alphas = model.alphas_[index].reshape(-1, layers, n)
    factors = getattr(model, "loss_weights_", np.ones(layers * n))
    factors = (factors[index] if isinstance(factors, list) else factors).reshape(layers, n)
    for layer in range(layers):
        costs, alpha = model._costs(task).reweighted(factors[layer]), alphas[:, layer]
        if isinstance(model, ScatterSVM):
            yield _scatter(
                model, task, costs.canonical(model.C), alpha, *predictor.hyperplane(index)
            )
            return
        names, region = np.unique(task.regions[layer], return_inverse=True)
        local = [predictor.hyperplane(index, layer, name) for name in names.tolist()]
        if isinstance(model, LSSVM):
            planes = [predictor.hyperplane(index, layer), *local]
            yield _regions(model, task, costs.canonical(model.C), alpha, region, planes)
            continue
        for rows, (w, b) in zip(arrays.groups(region, len(names)), local, strict=True):
            free, loss = (
                model.fit_intercept or not np.ptp(costs.y[rows]),
                costs.take(rows).canonical(model.C),
            )
            yield _hyperplane(X[rows], loss, alpha[:, rows], w, b if free else None)


def _rows(X: Array, loss: Loss, alpha: Array) -> dict[str, Any]:
    """A loss with several kinks has each row once for each."""
    return {"X": np.tile(X, (len(loss) // len(X), 1)), **vars(loss), "alpha": alpha.ravel()}


def _hyperplane(
    X: Array, loss: Loss, alpha: Array, w: Array, b: float | None, metric: Metric | None = None
) -> dict[str, Any]:
    rows = _rows(X, loss, alpha)
    hint = w[:0] if metric is None else metric.solve((loss.y * rows["alpha"]) @ rows["X"])
    return {"kind": "hyperplane", **rows, "metric": _metric(metric), "w": w, "b": b, "hint": hint}


def _scatter(model: ScatterSVM, task: Task, loss: Loss, alpha: Array, w: Array, b: float) -> dict:
    space, scatter = model._setting(task)
    X = arrays.dense(space.uncentred().coordinates())
    if getattr(space, "deviations", None) is not None:  # the problem is on principal components
        design = np.column_stack([X, np.full(len(X), float(model._has_intercept))])
        *coef, b = np.linalg.lstsq(design, task.space.coordinates() @ w + b)[0]
        w = np.array(coef)
    metric = None if scatter is None else model._metric(task, space, scatter)
    return _hyperplane(X, loss, alpha, w, b if model._has_intercept else None, metric)


def _regions(
    model: LSSVM,
    task: Task,
    loss: Loss,
    alpha: Array,
    region: Array,
    planes: list[tuple[Array, float]],
) -> dict[str, Any]:
    X = explicit_rows(task.space, model.fit_intercept)
    local = LocalMetrics(X, task.data.weight, region, model._rule)
    w, *normals = (np.r_[w, b] if model.fit_intercept else w for w, b in planes)
    # The fit keeps M_l w_l. Where M_l is singular, any w_l with that product is as good.
    w_local = [
        w + M.solve(normal - M.power(w, 1))
        for M, normal in zip(local.metrics, normals, strict=True)
    ]
    return {
        "kind": "regions",
        **_rows(X, loss, alpha),
        "region": np.tile(region, len(alpha)),
        "lam": float(model.lam),
        "metrics": [_metric(metric) for metric in local.metrics],
        "w": w,
        "w_local": w_local,
    }


def _metric(metric: Metric | None) -> dict[str, Any]:
    if metric is None or metric.blend.weight == 0:
        return {"rho": 1.0, "F": []}
    return {"rho": metric.blend.identity, "F": np.linalg.qr(metric.scatter_root(), mode="r")}
