"""Read a labelled data set from a file of any format, with or without its test file."""

import warnings
from typing import Any

from lcfamily.datasets import matrices, openml, workbook
from lcfamily.datasets.dataset import Dataset
from lcfamily.datasets.delimited import read_table
from lcfamily.datasets.libsvm import is_libsvm, read_libsvm
from lcfamily.datasets.options import Columns, Options, listed
from lcfamily.datasets.pairing import paired
from lcfamily.datasets.roles import Roles
from lcfamily.datasets.source import File, Source, naming
from lcfamily.datasets.table import Table
from lcfamily.datasets.weka import is_arff, read_arff


def read_dataset(
    path: File, target: Columns = None, drop: Columns = None, **options: Any
) -> tuple[Any, Any]:
    """The features and labels of a file, or of an OpenML set such as "openml:credit-g".

    It reads delimited text, LIBSVM, ARFF, KEEL, MATLAB, NumPy and Excel files, plain or compressed.
    Where a file is ambiguous, a `ValueError` names the cause and the option that settles it. Where
    the usual reading is taken but may be wrong, a warning does.

    Args:
        target: the labels' column, by name or by position from 0, or a list for multi-label data.
            The default is the one that the file declares or calls class, label or target, or else
            the last.
        drop: columns to leave out.
        options: the other fields of `lcfamily.datasets.Options`.

    Returns:
        X and y, as `lcfamily.datasets.Dataset` describes them.
    """
    dataset = load_dataset(path, target=target, drop=drop, **options)
    for doubt in dataset.doubts:
        warnings.warn(f"{path}: {doubt}.", stacklevel=2)
    return dataset.X, dataset.y


def load_dataset(path: File, test: File | None = None, **options: Any) -> Dataset:
    """As `read_dataset`, with an account of the reading.

    A `test` file becomes the result's `test`, with the same columns, index base and categories.
    """
    chosen = Options(**options)
    files = [path] if test is None else [path, test]
    sources = [_open(file, chosen) for file in files]
    with naming(path):
        in_pairs = all(isinstance(each, Source) for each in sources) and _is_libsvm(sources[0])
    parts = read_libsvm(sources) if in_pairs else _read_parts(files, sources, chosen)
    if listed(chosen.groups) and (test is not None or parts[0].groups is None):
        cause = "it is no table" if test is None else "it has a test file, so no folds to group"
        raise ValueError(f"{path}: {cause}. Leave out `groups=COLUMN`.")
    if test is None:
        return parts[0]
    with naming(test):
        return paired(*parts)


def _open(file: File, options: Options) -> Any:
    """A file's content, or OpenML's table."""
    with naming(file):
        is_remote = str(file).startswith(openml.PREFIX)
        return openml.read_openml(str(file)) if is_remote else Source.open(file, options)


def _is_libsvm(source: Source) -> bool:
    return source.suffix not in (*matrices.SUFFIXES, *workbook.SUFFIXES) and is_libsvm(source)


def _read_parts(files: list[File], sources: list[Any], options: Options) -> list[Dataset]:
    """The first table's columns are given their roles, and a second table follows it."""
    parts, first = [], None
    for file in files:
        with naming(file):
            read = _read(sources.pop(0))  # nothing else holds the content, so it is freed
            if isinstance(read, Table):
                roles = first[0].matched(first[1], read) if first else Roles.choose(read, options)
                first = roles, read
                read = roles.apply(read)
            parts.append(read)
    return parts


def _read(source: Source | Table) -> Table | Dataset:
    if isinstance(source, Table):
        return source
    if source.suffix in matrices.SUFFIXES:
        return matrices.read_matrices(source)
    if source.suffix not in workbook.SUFFIXES and is_arff(source):
        return read_arff(source)
    if _is_libsvm(source):
        raise ValueError("it is LIBSVM text, and the other file is not. Give both in one format.")
    return read_table(source)
