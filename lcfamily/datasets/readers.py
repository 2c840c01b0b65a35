"""Read a labelled data set from a file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from sklearn.datasets import load_svmlight_file

from lcfamily.arrays import Array
from lcfamily.datasets.tables import read_table, split_table

_LIBSVM_LINE = re.compile(rb"^\s*[-+.\d]+[ \t]+\d+:\S+([ \t]+\d+:\S+)*\s*$", re.MULTILINE)
_MATLAB_NAMES = [("X", "y"), ("X", "Y"), ("fea", "gnd")]


def read_dataset(
    path: str | os.PathLike, target: str | int | None = None, drop: Sequence[str | int] = ()
) -> tuple[Any, Array]:
    """The features and labels of a LIBSVM, MATLAB or delimited text file.

    Args:
        target: a table's label column, by name or by position from 0. The default is the last.
        drop: a table's columns to leave out, such as an identifier.

    Returns:
        X and y. X is a float array, sparse for LIBSVM, with NaN where a value is missing. A
        table with text columns gives a data frame.
    """
    path = Path(path)
    try:
        with path.open("rb") as file:
            start = file.read(2**20)
        if path.suffix.lower() == ".mat":
            X, y = _read_matlab(path)
        elif _LIBSVM_LINE.search(start):
            X, y = load_svmlight_file(path)
        else:
            return split_table(read_table(path), target, drop)
        if target is not None or drop:
            raise ValueError("this format has no named columns: leave out target and drop.")
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path}: it is not UTF-8 text. Unpack it, or save it as UTF-8."
        ) from error
    except (ValueError, NotImplementedError, MatReadError) as error:
        raise ValueError(f"{path}: {error}") from error
    return X, y


def _read_matlab(path: Path) -> tuple[Any, Array]:
    variables = loadmat(path)
    for features, labels in _MATLAB_NAMES:
        if features in variables and labels in variables:
            X, y = variables[features], variables[labels]
            if y.size != X.shape[0] or y.dtype == object:
                raise ValueError(
                    f"{features} is {X.shape} and {labels} is {y.shape}, of {y.dtype}: save one "
                    "row a sample, and one number a sample as its label."
                )
            return X.astype(np.float64), y.ravel()
    found = [name for name in variables if not name.startswith("__")]
    raise ValueError(f"it holds the variables {found}: save the data as X and y.")
