"""Delimited text as a table, and a table as features and labels."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lcfamily.arrays import Array

# In order of precedence: where commas and another sign both split every line, commas are decimal.
_SEPARATORS = ["\t", ";", "|", ",", " "]
_MISSING = ["", "?", "-", "na", "n/a", "#n/a", "nan", "null"]
# Fewer rows than this may all differ, or rise, by chance.
_ENOUGH_ROWS = 20
# More values like "3 kg" than this are measurements, and not categories like "1st".
_CATEGORIES = 10


def read_table(path: Path) -> pd.DataFrame:
    """The file's cells, as floats in columns of numbers and as text in the others."""
    text = path.read_text(encoding="utf-8-sig")
    separator, rows = _split(text)
    cells = pd.DataFrame(rows).apply(lambda column: column.str.strip())
    cells = cells.mask(cells.apply(lambda column: column.str.lower()).isin(_MISSING))
    cells = cells.dropna(how="all")
    if len(cells) < 2 or cells.notna().any().sum() < 2:
        raise ValueError("no table was found: give one row a sample, with features and a label.")
    # A spreadsheet pads its title with empty cells.
    cells = cells.iloc[np.argmax(cells.notna().sum(axis=1) > 1) :]

    # 1,234 is ambiguous, so commas count as decimal only if some cannot separate thousands.
    decimal_comma = separator != "," and any(
        cells[column].str.fullmatch(r"[-+]?(0?,\d+|\d+,(\d\d?|\d{4,}))([eE][-+]?\d+)?").any()
        for column in cells
    )
    plain = cells.apply(lambda column: column.str.replace(",", ".")) if decimal_comma else cells
    numbers = plain.apply(pd.to_numeric, errors="coerce").astype(float)
    is_text = cells.notna() & numbers.isna()
    numeric = numbers.iloc[1:].notna().sum() > is_text.iloc[1:].sum()

    names: list[str | int] = list(range(cells.shape[1]))
    if _has_header(cells, numbers, numeric):
        names = [name if isinstance(name, str) else i for i, name in enumerate(cells.iloc[0])]
        cells, numbers, is_text = cells.iloc[1:], numbers.iloc[1:], is_text.iloc[1:]
    for name, column in zip(names, cells, strict=True):
        stray = cells[column][is_text[column]]
        grouped = stray.str.fullmatch("[-+]?[0-9]+([,.' \u00a0\u202f][0-9]+)+").any()
        with_units = (
            stray[stray.str.fullmatch(r"[-+$€£]?\d[\d,.]*\s*\D{0,6}")].nunique() > _CATEGORIES
        )
        if len(stray) and (numeric[column] or grouped or with_units):
            raise ValueError(
                f"column {name!r} holds numbers, but {stray.iloc[0]!r} is not a plain one: write "
                "it without units or thousands separators, or as ? if it is missing."
            )
    table = pd.DataFrame({c: numbers[c] if numeric[c] else cells[c] for c in cells})
    return table.set_axis(pd.Index(names, dtype=object), axis=1).reset_index(drop=True)


def _split(text: str) -> tuple[str, list[list[str]]]:
    """The separator that splits most lines alike, and the rows from the first such line on."""
    lines = [line for line in text.splitlines() if line.strip()]
    comments = list(takewhile(re.compile(r"#+(\s|$)").match, lines))
    lines = lines[len(comments) :]

    def rows(separator: str, lines: list[str]) -> list[list[str]]:
        source = "\n".join(map(str.strip, lines) if separator == " " else lines)
        return list(csv.reader(io.StringIO(source), delimiter=separator, skipinitialspace=True))

    for separator in _SEPARATORS:
        widths = Counter(map(len, rows(separator, lines[-200:]))).most_common(1)
        if widths and widths[0][0] > 1:
            width, found = widths[0][0], rows(separator, lines)
            start = next(i for i, row in enumerate(found) if len(row) > width / 2 and len(row) > 1)
            for row in found[start:]:
                if len(row) != width and any(row):
                    raise ValueError(
                        f"the row {separator.join(row)[:60]!r} has {len(row)} cells, and most have "
                        f"{width}: mend or remove it."
                    )
            # NumPy writes its header as a comment.
            header = [
                row
                for row in rows(separator, [c.lstrip("# ") for c in comments[-1:]])
                if len(row) == width
            ]
            return separator, header + found[start:]
    raise ValueError("no table was found: separate cells by commas, semicolons, tabs or spaces.")


def _has_header(cells: pd.DataFrame, numbers: pd.DataFrame, numeric: pd.Series) -> bool:
    first, columns = cells.iloc[0], numeric.index[numeric]
    if not len(columns):  # all text: names do not recur as values
        return not any((cells[column].iloc[1:] == first[column]).any() for column in cells)
    named = first[columns].notna() & numbers.iloc[0][columns].isna()
    counting = numbers.iloc[0].dropna()
    # pandas names unnamed columns 0, 1, 2 and so on.
    numbered = len(counting) > 3 and counting.iloc[0] in (0, 1) and (counting.diff()[1:] == 1).all()
    return bool(named.sum() >= len(columns) / 2 or numbered)


def split_table(
    table: pd.DataFrame, target: str | int | None, drop: Sequence[str | int]
) -> tuple[Any, Array]:
    """The features, as an array if they are all numbers, and the labels."""
    dropped = {_position(table, column) for column in drop}
    kept = [i for i, filled in enumerate(table.notna().any()) if filled and i not in dropped]
    label = kept[-1] if target is None else _position(table, target)
    y, X = table.iloc[:, label], table.iloc[:, [i for i in kept if i != label]]

    problem = ""
    if y.isna().any():
        problem = f"is missing in {y.isna().sum()} rows"
    elif y.dtype == float and (y % 1).any():
        problem = "is continuous"
    elif len(y) >= _ENOUGH_ROWS and y.nunique() > len(y) / 2:
        problem = f"has {y.nunique()} values in {len(y)} rows"
    if problem:
        raise ValueError(f"the target, column {y.name!r}, {problem}: name the labels with target.")
    for name, column in X.items():
        if len(y) >= _ENOUGH_ROWS and _is_identifier(name, column):
            raise ValueError(
                f"column {name!r} looks like an identifier: name it in drop, or if it is a "
                "feature, give it a header that says so."
            )

    labels = y.to_numpy(dtype=np.int64 if y.dtype == float else str)
    return X.to_numpy() if (X.dtypes == float).all() else X.rename(columns=str), labels  # noqa: E721


def _is_identifier(name: str | int, column: pd.Series) -> bool:
    """Nearly all distinct: text, or integers that are so named, come first or count."""
    if column.nunique() <= 0.9 * len(column) or (column.dtype == float and (column % 1).any()):
        return False
    if column.dtype != float or re.search(r"(?i:(^|[\W_])(id|index)$)|[a-z]I[dD]$", str(name)):
        return True
    return name == 0 or (isinstance(name, int) and (column.diff()[1:] == 1).all())


def _position(table: pd.DataFrame, column: str | int) -> int:
    names = [str(name).lower() for name in table.columns]
    if isinstance(column, str) and column.lower() in names:
        return names.index(column.lower())
    if str(column).lstrip("-").isdigit() and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    raise ValueError(f"there is no column {column!r}: use a position or one of {[*table.columns]}.")
