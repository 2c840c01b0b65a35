"""Columns that only name or number a table's rows, and so must not be features."""

import re

import numpy as np
import pandas as pd

from lcfamily.datasets.table import ENOUGH_ROWS, Table

_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid)$|^id[\W_]|^(index|idx|row ?names?|unnamed: 0)$)|[a-z]I[dD]$"
)
# "ID" is also an inner diameter, and "index" a price index.
_MAYBE_MEASURED = re.compile(r"(?i)id([\W_].*)?|index|idx")
_MAYBE_ID = re.compile(r"(?i)(id|no\.?|nr\.?|num|number|code|key|#|sample|subject|patient|case)$")


def identifiers(table: Table, features: list[int], exempt: set[int]) -> list[int]:
    """The features that are identifiers for certain. One that only looks it is refused."""
    candidates = (i for i in _candidates(table, features) if i not in exempt)
    return [i for i in candidates if _is_identifier(table, i, features)]


def _candidates(table: Table, features: list[int]) -> list[int]:
    """The features that may be identifiers. A few rows rule out most of a wide table."""
    varied = np.zeros(len(table.names), bool)
    if not table.is_sparse:
        top = np.sort(table.numbers[: 4 * ENOUGH_ROWS], axis=0)
        repeats = (top[1:] == top[:-1]).sum(axis=0)
        varied = ~(top > np.floor(top)).any(axis=0) & (repeats <= len(top) / 2)
    for i, column in table.text.items():
        varied[i] = (head := column.iloc[: 4 * ENOUGH_ROWS]).nunique() >= head.count() / 2
    return [i for i in features if varied[i] or _ID.search(table.names[i])]


def _is_identifier(table: Table, i: int, features: list[int]) -> bool:
    name, column = table.names[i], table.column(i, keep=True).dropna()
    is_text = column.dtype != float
    if not is_text and not (np.isfinite(column) & (column == column.round())).all():
        return False
    n_values = column.nunique()
    distinct = n_values > 0.9 * len(column)
    row_names = not name and any(table.names[i:]) and not any(table.names[:i])
    if distinct and (row_names or _ID.search(name)):
        return True
    suspect = bool(_ID.search(name)) and n_values > 2
    if distinct and len(column) >= ENOUGH_ROWS:
        if is_text:
            table.column(i)  # numbers with units have a message of their own
            suspect = True
        else:
            serial = _counts_rows(column) or (
                n_values == len(column) and column.is_monotonic_increasing
            )
            leading = i == features[0] and not name and _is_unlike_the_next(table, features)
            suspect = serial or leading or bool(_MAYBE_ID.search(name))
    if suspect:
        title = table.title(i)
        raise ValueError(
            f"column {title} looks like an identifier, with {n_values} values in {len(column)} "
            f"rows. Leave it out with `drop={title}`, or use it with `keep={title}`."
        )
    return False


def _counts_rows(column: pd.Series) -> bool:
    """Whether these whole numbers are consecutive, in any order."""
    return column.is_unique and bool(np.ptp(column) < len(column))


def may_be_measured(table: Table, i: int) -> bool:
    """Whether nothing but a name with other meanings marks the column as an identifier."""
    column = table.column(i, keep=True).dropna()
    is_ambiguous = bool(_MAYBE_MEASURED.fullmatch(table.names[i]))
    return is_ambiguous and column.dtype == float and not _counts_rows(column)


def _is_unlike_the_next(table: Table, features: list[int]) -> bool:
    """False among counts or pixels, where the next columns too are distinct whole numbers."""
    columns = [table.column(i, keep=True) for i in features[1:4]]
    return not columns or not all(
        c.dtype == float and not (c % 1).any() and c.nunique() > len(c) / 2 for c in columns
    )
