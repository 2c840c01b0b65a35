"""Which column holds the labels, where neither the caller nor the file says."""

import numpy as np

from lcfamily.datasets.cells import spelling
from lcfamily.datasets.options import some
from lcfamily.datasets.table import ENOUGH_ROWS, LABEL_NAMES, Table

NAME_TARGET = "name the labels with `target=COLUMN`"
_FEW_CLASSES = 10


def usual_target(table: Table, columns: list[int]) -> list[int]:
    """The column that is named as the labels, or else the last."""
    if not columns:
        raise ValueError("no column is left. Check `drop=COLUMN`.")
    first, last = columns[0], columns[-1]
    names = {i: spelling(table.names[i]) for i in columns}
    usual = LABEL_NAMES if "x" in names.values() else {"y", *LABEL_NAMES}
    named = [i for i in columns if names[i] in usual]
    if last in named:
        return [last]
    if table.doubt and not named:
        raise ValueError(table.doubt)
    n_values = table.column(last, keep=True).nunique()
    if len(named) == 1:
        # On the Titanic, "class" is a feature.
        if names[named[0]] not in ("class", "y") or not _has_classes(table, last, _FEW_CLASSES):
            return named
        named.append(last)
    elif not named and [i for i in columns if i in table.text] == [first] and not table.declared:
        is_text = table.column(first, keep=True).dtype != float
        if is_text and n_values > 2 and _has_classes(table, first) and _has_classes(table, last):
            named = [first, last]
    if named:
        titles = some(map(table.title, named))
        raise ValueError(f"the labels may be in any of the columns {titles}: {NAME_TARGET}.")
    return [last]


def rival_target(table: Table, columns: list[int]) -> list[str]:
    """A doubt, if there is no header and the first column looks as much like labels as the last."""
    first, last = columns[0], columns[-1]
    only_last_is_text = last in table.text and first not in table.text
    if any(table.names) or len(table.rows) < ENOUGH_ROWS or only_last_is_text:
        return []
    doubt = (
        f"took the last column as the labels, though column {first} may be: say which with "
        f"`target={first}` or `target={last}`"
    )
    return [doubt] * _has_classes(table, first, table.column(last, keep=True).nunique())


def _has_classes(table: Table, i: int, most: float = np.inf) -> bool:
    column = table.column(i, keep=True)
    is_whole = column.dtype != float or not (column % 1).any()
    return is_whole and 1 < column.nunique() <= min(most, max(2, len(column) / 2))
