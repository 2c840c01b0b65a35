"""Delimited text and workbooks, as tables."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pandas as pd

from lcfamily import checks
from lcfamily.datasets import workbook
from lcfamily.datasets.cells import Notation, clean
from lcfamily.datasets.header import Row
from lcfamily.datasets.layout import find_layout
from lcfamily.datasets.source import Source
from lcfamily.datasets.table import Table

# In order of precedence: where a comma and another sign both split a line, commas are decimal.
_SEPARATORS = "\t;|,"
# Comments, Excel's hint at the separator, and the fence of a Markdown code block.
_PREAMBLE = re.compile(r"(?:(?:[#%]+(?:[ \t].*)?|\"?sep=.\"?|```\w*|[ \t]*)\n)*")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")
# The rows that show a table's layout, and the lines that show its separator.
_HEAD, _HEAD_CELLS, _SAMPLE = 100, 20_000, 10


def read_table(source: Source, summary: re.Pattern = _TOTAL) -> Table:
    """The table in a text file or a workbook, without last rows that are named as a `summary`."""
    options, is_workbook = source.options, source.suffix in workbook.SUFFIXES
    text = workbook.sheet_text(source) if is_workbook else source.text
    text = text.rstrip("\n").removesuffix("\n```")
    preamble = next(_PREAMBLE.finditer(text))[0]
    text, above = text[len(preamble) :], options.skip + preamble.count("\n")
    given = "tab" if is_workbook else options.separator or _sniff(text)
    separator = {"tab": "\t", "space": " "}.get(given, given)
    head = _head(text, separator)
    rows = [row for _, row in head]
    notation = Notation.of(rows[1:], separator, options)
    layout = find_layout(rows, notation, options.header)
    # NumPy writes its header as a comment.
    last = preamble.strip().rpartition("\n")[2]
    comments = [row for _, row in _rows(last.lstrip("#% "), separator) if last[0] in "#%"]
    comment = next((row for row in comments if len(row) == layout.width), None)
    if comment and options.header:
        layout = find_layout(rows, notation, None)
    if layout.start == len(rows):
        raise ValueError("it has a header and no rows. Save it with its data.")

    names = layout.names or (None if options.header is False else comment)
    notes = [f"skipped {' '.join(filter(None, row))[:40]!r}" for row in layout.skipped]
    if layout.names and not all(map(notation.is_word, filter(None, layout.names))):
        notes.append("took the first row as column names")
    n_lines = head[layout.start - 1][0] if layout.start else 0
    body = text.split("\n", n_lines)[-1]
    frame = _read_body(body, separator, notation, layout.width, above + n_lines)
    while name := _summary_name(frame, summary):
        notes.append(f"left out the row {name!r}")
        frame = frame.iloc[:-1]
    return Table.of(frame, names or [""] * layout.width, notation=notation, notes=notes)


def _sniff(text: str) -> str:
    """The sign that `csv.Sniffer` finds in the first lines or, under a title, in most of them."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)

    def sign(sample: str) -> str:
        with suppress(csv.Error):
            return sniffer.sniff(sample[: 2**14], _SEPARATORS).delimiter
        return " "

    found = (line[0].rstrip(" ") for line in re.finditer("[^\n]+", text))
    lines = list(islice(filter(str.strip, found), 3 * _SAMPLE))
    sample = "\n".join(lines[:_SAMPLE])
    if len(sample) < 2**14 and (shared := sign(sample)) != " ":
        return shared
    votes = Counter(sign(line[:500].rstrip()) for line in lines)
    return max(_SEPARATORS + " ", key=votes.__getitem__)


def _head(text: str, separator: str) -> list[tuple[int, Row]]:
    """The first rows, and fewer of a very wide table."""
    head: list[tuple[int, Row]] = []
    for line, row in islice(_rows(text, separator), _HEAD):
        joined = "".join(row)
        head.append((line, row if joined.isascii() and "'" not in joined else [*map(clean, row)]))
        if len(head) > 2 * _SAMPLE and len(head) * len(row) > _HEAD_CELLS:
            break
    return head


def _rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank, each with the number of its last line."""
    lines: Iterator[str] = (line[0] for line in re.finditer(".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"{error}. Close its quotes, or use `separator=SIGN`.") from error


def _read_body(
    body: str, separator: str, notation: Notation, width: int, above: int
) -> pd.DataFrame:
    """The rows under the header, which is `above` lines down, by their row numbers."""

    def check_widths() -> None:
        for line, row in _rows(body, separator):
            if len(row) < width or any(row[width:]):
                raise ValueError(
                    f"line {above + line}, {separator.join(row)[:50]!r}, has {len(row)} cells, and "
                    f"most have {width}. Mend or remove it, or use `separator=SIGN`."
                )

    def read(**more: object) -> pd.DataFrame:
        # With a decimal comma, pandas would still read 3.750 as 3.75.
        as_text = notation.decimal == "," and ("." in body or separator == ",")
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=notation.missing,
            decimal="." if as_text else notation.decimal,
            dtype=object if as_text else None,
            **more,
        )

    n_lines = body.count("\n") + 1
    # The file's values, pandas' columns and the features are held at once.
    checks.memory(3 * n_lines * width, f"its table, {n_lines:,} × {width:,},", "Use fewer rows.")
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            frame = read()
        except pd.errors.DtypeWarning:  # a column's type differs between the chunks
            frame = read(low_memory=False)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            check_widths()
            if "EOF inside string" in str(error):
                raise ValueError("a quotation mark is never closed. Close or remove it.") from error
            frame = read(usecols=range(width), low_memory=False)  # the cells too many are all empty
    frame.index += above + 1
    if len(frame) < n_lines:  # two stray quotes make one cell of all that is between
        for _, column in frame.select_dtypes(exclude="number").items():
            for row, cell in column.drop_duplicates().astype(str).dropna().items():
                if "\n" in cell and cell.count(separator) >= width - 1:
                    raise ValueError(
                        f"a quotation mark in row {row} is closed only in a later row. Remove both."
                    )
    if frame[width - 1].isna().any():  # pandas fills a short row with NaN
        check_widths()
        frame = frame.dropna(how="all")
    return frame


def _summary_name(frame: pd.DataFrame, summary: re.Pattern) -> str:
    """The last row's first cell, if it is a word such as "Total" that no other row has there."""
    text = (frame[i] for i, dtype in frame.dtypes.items() if dtype.kind == "O" and len(frame) > 2)
    column = next((column for column in text if pd.notna(column.iat[-1])), None)
    if column is None or not summary.fullmatch(name := str(column.iat[-1]).strip()):
        return ""
    return name if (column == column.iat[-1]).sum() == 1 else ""
