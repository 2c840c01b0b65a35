"""The features and labels among the arrays of a MATLAB or NumPy file."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lcfamily.datasets.dataset import Dataset
from lcfamily.datasets.options import Options, listed, some
from lcfamily.datasets.source import Source
from lcfamily.datasets.table import Table
from lcfamily.datasets.values import (
    class_labels,
    label_matrix,
    refuse_distinct,
    refuse_infinite,
    settled,
)
from lcfamily.datasets.variables import read_matlab, read_numpy

SUFFIXES = (".mat", ".npz", ".npy")
_FEATURES = ("x", "fea", "features", "data")
_LABELS = ("y", "gnd", "labels", "label", "target", "targets", "class")
_REMEDY = "name the labels with `target=VARIABLE`"
_SAVE_AGAIN = "Save the features as a numeric matrix X, and the labels as a numeric vector y."


def read_matrices(source: Source) -> Dataset | Table:
    """The features and labels, or a table if the file holds one matrix with both."""
    options = source.options
    variables = read_matlab(source) if source.suffix == ".mat" else read_numpy(source)
    only: Any = next(iter(variables.values()), None)
    if len(variables) == 1 and _is_matrix(only) and only.ndim == 2:
        numbers = only.astype(float).tocsc() if sparse.issparse(only) else only.astype(float)
        return Table([""] * only.shape[1], numbers, {}, pd.RangeIndex(1, only.shape[0] + 1))
    if options.labels is not None or len(listed(options.target)) > 1:
        raise ValueError(f"its labels are a variable, and not columns: {_REMEDY}.")
    features, target = _choose(variables, options)
    X, y = variables[features], variables[target]
    if not _is_matrix(X):
        raise ValueError(f"{features} is not a matrix of real numbers. {_SAVE_AGAIN}")
    y = y.toarray() if sparse.issparse(y) else y
    y = y.ravel() if y.size in y.shape else y

    notes = []
    n = max({*X.shape[: 2 if X.ndim == 2 else 1]} & {*y.shape}, default=0)
    if not n or y.ndim > 2:
        raise ValueError(
            f"{features} has the shape {X.shape} and {target} {y.shape}. Save one label a sample."
        )
    if X.shape[0] != n:
        X, notes = X.T, [f"took the columns of {features} as samples"]
    rows = pd.RangeIndex(1, X.shape[0] + 1)
    X = settled(X if X.ndim == 2 else X.reshape(len(X), -1))
    refuse_infinite(X, rows, range(X.shape[1]))
    if listed(options.drop):
        table = Table([""] * X.shape[1], X, {}, rows)
        drop = table.positions(options.drop)
        X, notes = X[:, np.delete(np.arange(X.shape[1]), drop)], [*notes, f"dropped {some(drop)}"]
    where = f"variable {target!r}"
    if y.ndim == 2:
        y = y if len(y) == len(rows) else y.T
        y = label_matrix(pd.DataFrame(y, rows).rename(columns=str))
    else:
        y = class_labels(pd.Series(_flat(y, target), rows), where, _REMEDY)
    refuse_distinct(y, where, _REMEDY)
    return Dataset(X, y, where, notes=tuple(notes))


def _is_matrix(value: Any) -> bool:
    return value.dtype.kind in "biuf" and value.ndim >= 2


def _flat(y: np.ndarray, name: str) -> np.ndarray:
    """Labels as floats or text. A MATLAB cell array holds an array for each."""
    if y.dtype == object and all(np.size(cell) == 1 for cell in y):
        y = np.array([np.asarray(cell).item() for cell in y])
    if y.dtype.kind not in "biufSU":
        raise ValueError(f"{name} holds neither numbers nor text. {_SAVE_AGAIN}")
    return np.char.strip(y.astype(str)) if y.dtype.kind in "SU" else y.astype(float)


def _choose(variables: dict[str, Any], options: Options) -> tuple[str, str]:
    """The variables that are named, that have the usual names, or that alone have the shapes."""

    def pick(given: Any, usual: Iterable[str], shaped: list[str]) -> list[str]:
        if given:
            return [name for name in variables if name == given[0]]
        return [name for name in variables if name.lower() in usual] or shaped

    wide = [name for name, v in variables.items() if _is_matrix(v) and min(v.shape) > 1]
    features = pick(listed(options.features), _FEATURES, wide)
    sizes = {n for name in features for n in variables[name].shape}
    vectors = [name for name, v in variables.items() if math.prod(v.shape) in sizes - {1}]
    targets = pick(listed(options.target), _LABELS, vectors)
    if len(features) == len(targets) == 1 and features != targets:
        return features[0], targets[0]
    held = some(f"{name} ({' × '.join(map(str, v.shape))})" for name, v in variables.items())
    raise ValueError(
        f"it holds {held or 'no arrays'}. Choose with `features=VARIABLE` and `target=VARIABLE`, "
        "or save the data as X and y."
    )
