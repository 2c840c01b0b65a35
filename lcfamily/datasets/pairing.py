"""A test file's data in the training file's form: its storage, categories and classes."""

from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import sparse

from lcfamily.datasets.cells import spelling
from lcfamily.datasets.dataset import Dataset, unseen_classes
from lcfamily.datasets.options import some
from lcfamily.datasets.values import settled


def paired(train: Dataset, test: Dataset) -> Dataset:
    """The training part, holding a test part of the same form."""
    if train.X.shape[1] != test.X.shape[1] or train.y.shape[1:] != test.y.shape[1:]:
        raise ValueError(
            f"its features and labels have the shapes {test.X.shape} and {test.y.shape}, and the "
            f"training file's {train.X.shape} and {train.y.shape}. Give both the same columns."
        )
    X, X_test, y_test, notes = train.X, test.X, test.y, []
    if isinstance(X, pd.DataFrame) or isinstance(X_test, pd.DataFrame):
        X, X_test = _same_categories(train, test)
    elif sparse.issparse(X):
        X_test = sparse.csr_matrix(X_test)
    else:
        X_test = settled(X_test, dense=True)
    if train.is_multilabel:
        y_test = y_test.set_axis(train.y.columns, axis=1)
    else:
        if train.y.dtype.kind == "U":
            y_test = _respelled(pd.Series(y_test.astype(str)), train.counts)
            y_test = y_test.to_numpy(object).astype(str)
        unseen = unseen_classes(train.y, y_test)
        notes = [f"only the test file has the classes {some(unseen)}"] * bool(unseen)
    test = replace(test, X=X_test, y=y_test)
    return replace(train, X=X, notes=(*train.notes, *notes), test=test)


def _same_categories(train: Dataset, test: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    if sparse.issparse(train.X) or sparse.issparse(test.X):
        raise ValueError("only one of the two files has text columns. Give both the same columns.")
    X = pd.DataFrame(train.X)
    X_test = pd.DataFrame(test.X).set_axis(X.columns, axis=1)
    for name in X.columns[(X.dtypes != float) | (X_test.dtypes != float)]:  # noqa: E721
        known, new = X[name], X_test[name]
        if known.dtype == float:
            raise ValueError(
                f"column {name!r} holds text, and in the training file numbers. Write both alike."
            )
        categories = known.cat.categories
        if new.dtype == float:  # such as only the 2 and the 4 of "2", "4" and "more"
            new = new.map("{:.15g}".format, na_action="ignore")
            if not new.dropna().isin(categories).all():
                raise ValueError(
                    f"column {name!r} holds numbers, and in the training file text. Write both "
                    "alike."
                )
        new = _respelled(new.astype(object), categories)
        both = pd.CategoricalDtype(sorted({*categories, *new.dropna()}, key=str))
        X[name], X_test[name] = known.astype(both), new.astype(both)
    return X, X_test


def _respelled(values: pd.Series, known: Any) -> pd.Series:
    """Values in the training file's spelling: UCI's adult.test has ">50K." for ">50K"."""
    spelled = {spelling(word): word for word in known}
    new = set(values.dropna()) - set(known)
    return values.replace({word: spelled.get(spelling(word), word) for word in new})
