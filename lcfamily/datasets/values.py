"""Labels and features in their final form, with the checks that every format shares."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lcfamily.arrays import Array
from lcfamily.datasets.table import ENOUGH_ROWS


def class_labels(column: pd.Series, target: str, remedy: str) -> Array:
    """A column of floats or text, by row number, as integers or text."""
    if not len(column):
        raise ValueError("it has no rows. Save it with its data.")
    if (missing := column.isna()).any():
        raise ValueError(
            f"the target, {target}, is missing in {missing.sum()} of {len(column)} rows, first in "
            f"row {missing.idxmax()}. Label or remove those rows, or {remedy}."
        )
    if column.dtype.kind != "f":
        return column.to_numpy(dtype=object).astype(str)
    values = column.to_numpy()
    if (odd := (values != np.round(values)) | (np.abs(values) > 2**53)).any():
        raise ValueError(
            f"the target, {target}, is continuous: row {column.index[odd][0]} has "
            f"{values[odd][0]:g}. Classes are whole numbers or text: {remedy}."
        )
    return values.astype(np.int64)


def refuse_distinct(y: Any, target: str, remedy: str, share: float = 0.9) -> None:
    """Refuse training labels that hardly repeat."""
    if y.ndim == 1 and len(y) >= ENOUGH_ROWS and (n := len(pd.unique(y))) > share * len(y):
        raise ValueError(
            f"the target, {target}, has {n} distinct values in {len(y)} rows, so they are not "
            f"classes: {remedy}."
        )


def label_matrix(labels: pd.DataFrame) -> pd.DataFrame:
    """Columns of 0 and 1, of ±1 or of true and false, as integers 0 and 1."""
    truth = {"0": 0, "1": 1, "-1": -1, "false": 0, "true": 1}
    values = np.column_stack(
        [
            column if column.dtype.kind in "biuf" else column.astype(str).str.lower().map(truth)
            for _, column in labels.items()
        ]
    ).astype(float)
    # Beside 0 and 1, a -1 marks an unknown label.
    bad = ~np.isin(values, (-1, 0, 1)) | ((values == -1) & (values == 0).any())
    for row, place in np.argwhere(bad):
        raise ValueError(
            f"the label {labels.columns[place]!r} is {labels.iat[row, place]} in row "
            f"{labels.index[row]}. Each label of multi-label data must be 0 or 1. For classes, "
            "name one `target=COLUMN`."
        )
    return pd.DataFrame((values == 1).astype(np.int64), columns=labels.columns)


def refuse_infinite(X: Any, rows: Any, titles: Any) -> None:
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        row, column = (each[0] for each in (abs(X) == np.inf).nonzero())
        raise ValueError(
            f"row {rows[row]} has an infinite value in column {titles[column]}. Replace it with a "
            "number, or mark it as missing."
        )


def settled(X: Any, dense: bool | None = None) -> Any:
    """A float matrix, which stays sparse only if that saves memory, unless `dense` says."""
    if not sparse.issparse(X):
        return np.ascontiguousarray(X, dtype=np.float64)
    if dense is None:
        dense = 3 * X.nnz >= 2 * X.shape[0] * X.shape[1]  # a stored value takes 12 bytes
    X = sparse.csr_matrix(X, dtype=np.float64)
    return X.toarray() if dense else X
