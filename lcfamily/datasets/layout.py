"""Where a table starts among a file's first rows, under any titles, names and units."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from lcfamily.datasets.cells import Notation
from lcfamily.datasets.header import Row, is_header
from lcfamily.datasets.table import ENOUGH_ROWS


@dataclass(frozen=True)
class Layout:
    """A table of `width` columns, whose data begin at the row `start`.

    Above it are any `names`, and the `skipped` rows: titles and units.
    """

    width: int
    start: int
    names: Row | None
    skipped: list[Row]


def find_layout(rows: list[Row], notation: Notation, header: bool | None) -> Layout:
    """The layout of `rows`, which are not blank. `header` settles what would be inferred."""
    if len(rows) < 2:
        raise ValueError(f"it {'has only one row' if rows else 'is empty'}. Save it with its data.")
    widths = Counter(map(len, rows[1:]))
    width = max(widths, key=lambda each: (widths[each], each))
    if width < 2:
        raise ValueError(
            "no table was found: its rows have one cell. Name the sign between cells with "
            "`separator=SIGN`."
        )
    first = _first_row(rows, width, notation)
    names, below = rows[first], [row for row in rows[first + 1 :] if len(row) == width]
    if len(names) == width - 1 and not any(row[-1] for row in below):
        names = [*names, ""]
    elif len(names) == width - 1 and _are_names(names, notation):
        header = header is not False
        if _are_row_names([row[0] for row in below], notation):  # as R's write.table has them
            names = ["", *names]

    if not (is_header(names, below, notation) if header is None else header):
        firsts, start = {row[0] for row in below}, 0
        while start < first and _is_title(rows[start], width, firsts, notation):
            start += 1
        return Layout(width, start, None, rows[:start])
    if len(names) < width:
        raise ValueError(
            f"the header has {len(names)} names, and the rows have {width} cells. Give each column "
            "a name, or leave out the lines above the table with `skip=N`."
        )
    units = [row for row in rows[first + 1 : first + 2] if _are_units(row, below[1:], notation)]
    return Layout(width, first + 1 + len(units), names[:width], rows[:first] + units)


def _first_row(rows: list[Row], width: int, notation: Notation) -> int:
    """The first row that is as wide as the table and mostly filled, unless a header follows it."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(filled[len(rows) // 2 :])
    full = [
        i
        for i, row in enumerate(rows)
        if len(row) >= max(2, width - 1) and not any(row[width:]) and 2 * filled[i] > usual
    ] or [0]
    # Details of an export, or the names of groups of columns, may be as wide as the header.
    first, after = full[0], next((i for i in full[1:] if filled[i] >= usual), len(rows))
    if after + 1 < len(rows) and (after == first + 1 or filled[first] < usual):
        cells = [cell for cell in rows[after] if cell]
        is_new = not any(set(cells) & set(row) for row in rows[after + 1 :])
        has_numbers = np.isfinite([notation.number(cell) for cell in rows[after + 1]]).any()
        if is_new and has_numbers and len(set(cells)) == len(cells) and _are_names(cells, notation):
            return after
    return first


def _are_names(cells: Row, notation: Notation) -> bool:
    """Words, and none like "3 kg", "(mm)" or "#DIV/0!"."""
    return all(notation.is_word(c) and not re.match(r"[-+.]?\d|[(\[]|#.*!", c) for c in cells if c)


def _are_units(row: Row, below: list[Row], notation: Notation) -> bool:
    """Whether the row has nothing but words or dashes above numbers, or is Markdown's rule."""
    if all(re.fullmatch("(:?---+:?)?", cell) for cell in row):
        return True
    columns = [column for column in zip(row, *below[:ENOUGH_ROWS], strict=False) if column[0]]
    return bool(columns and below) and all(
        not re.match(r"[-+.]*\d", top) and not any(map(notation.is_word, cells))
        for top, *cells in columns
    )


def _is_title(row: Row, width: int, firsts: set[str], notation: Notation) -> bool:
    """Words that cannot be a row with most of its values missing."""
    is_short = not any(row[1:]) or len(row) < width / 2
    return is_short and notation.is_word(row[0]) and row[0] not in firsts


def _are_row_names(cells: Row, notation: Notation) -> bool:
    return len(set(cells)) == len(cells) and not any(notation.number(c) % 1 > 0 for c in cells)
