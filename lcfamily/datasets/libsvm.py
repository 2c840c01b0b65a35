"""LIBSVM text, through scikit-learn."""

import io
import re

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import MultiLabelBinarizer

from lcfamily import checks
from lcfamily.datasets.dataset import Dataset
from lcfamily.datasets.options import listed
from lcfamily.datasets.source import Source, naming
from lcfamily.datasets.values import class_labels, refuse_distinct, refuse_infinite, settled

# The widest public set, kdd2012, has 55 million.
MOST_FEATURES = 10**8
_LABELS, _PAIR = r"[-+]?[\w.]+(,[\w.]+)*,?", r"\d+:[^\s:,;]+"
_LINE = re.compile(rf"\s*({_LABELS}\s+)?(qid:\d+\s+)?{_PAIR}(\s+(\d+:|#)|\s*$)")
_SEVERAL_LABELS = re.compile(rb"\n[ \t]*[-+.\d]*[,:]")
_TARGET = "the first field"
_REMEDY = "use a file for classification"


def is_libsvm(source: Source) -> bool:
    """Whether the first line that is more than a label or a comment has index:value pairs."""
    lines = (line[0] for line in re.finditer("(?m)^[^#\n].*", source.text[: 2**16]))
    first = next((line for line in lines if ":" in line or len(line.split()) > 1), "")
    return source.options.separator is None and bool(_LINE.match(first))


def read_libsvm(sources: list[Source]) -> list[Dataset]:
    """The files with one width, one set of labels, and indices from 1 unless any file has a 0."""
    options = sources[0].options
    if listed(options.target) or options.labels or listed(options.drop):
        raise ValueError(
            f"{sources[0].path}: a LIBSVM file has its labels first and no named columns. Leave "
            "out target, labels and drop for this file."
        )
    contents = list(map(_content, sources))
    multilabel = any(_SEVERAL_LABELS.search(content) for content in contents)
    parts = []
    for source, content in zip(sources, contents, strict=True):
        with naming(source.path):
            parts.append(_load(content, multilabel))
    base = int(all(X.indices.min(initial=1) > 0 for X, _ in parts))
    width = max(X.shape[1] for X, _ in parts) - base
    binarizer = MultiLabelBinarizer().fit(
        [row for _, y in parts for row in y] if multilabel else []
    )
    datasets: list[Dataset] = []
    for source, (X, y) in zip(sources, parts, strict=True):
        with naming(source.path):
            X = type(X)((X.data, X.indices - base, X.indptr), shape=(X.shape[0], width))
            rows = range(1, X.shape[0] + 1)
            refuse_infinite(X, rows, range(base, width + base))
            if multilabel:
                names = [f"{label:.15g}" for label in binarizer.classes_]
                checks.memory(len(y) * len(names), "its matrix of labels", "Keep fewer labels.")
                y = pd.DataFrame(binarizer.transform(y), columns=names)
            else:
                y = class_labels(pd.Series(y, rows), _TARGET, _REMEDY)
            if not datasets:
                refuse_distinct(y, _TARGET, _REMEDY)
            datasets.append(Dataset(settled(X), y, _TARGET))
    return datasets


def _content(source: Source) -> bytes:
    with naming(source.path):
        return f"\n{source.text}".encode()


def _load(content: bytes, multilabel: bool) -> tuple:
    too_wide = f"the limit of {MOST_FEATURES:,} features. Renumber the indices that occur from 1."
    try:
        X, y = load_svmlight_file(io.BytesIO(content), zero_based=True, multilabel=multilabel)
    except OverflowError as error:
        raise ValueError(f"it has an index of {2**31:,} or more, above {too_wide}") from error
    except ValueError as error:
        raise ValueError(
            f"it is not valid LIBSVM text ({str(error).rstrip('.')[:100]}). Write each line as a "
            "numeric label, then index:value pairs with rising indices."
        ) from error
    if (index := X.shape[1] - 1) > MOST_FEATURES:
        raise ValueError(
            f"it has the index {index:,}, so one weight vector would take "
            f"{8 * index / 2**30:,.1f} GiB. That is above {too_wide}"
        )
    n = X.shape[0]
    if index == n > 2 and np.array_equal(X[:, [0]].toarray()[:, 0], np.arange(1, n + 1)):
        raise ValueError(
            "it holds a precomputed kernel, since index 0 numbers the rows. Give the features."
        )
    return X, y
