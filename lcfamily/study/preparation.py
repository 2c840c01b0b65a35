"""Imputing, encoding and scaling, as a step that is fitted inside each fold."""

from typing import Any

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from lcfamily import arrays
from lcfamily.arrays import ArrayLike


def as_table(X: ArrayLike) -> Any:
    """A data frame as it is, and anything else as a dense array, which centring needs."""
    return X.rename(columns=str) if hasattr(X, "iloc") else arrays.dense(X)


def preparation(X: Any) -> Any:
    """Fill numbers with their median and standardise them, and one-hot encode the rest."""
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    if not hasattr(X, "iloc"):
        return numbers
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=text
    )
