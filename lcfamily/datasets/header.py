"""Whether a table's first row holds names or data."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from lcfamily.datasets.cells import Notation, is_grouped, spelling
from lcfamily.datasets.table import ENOUGH_ROWS, LABEL_NAMES

Row = list[str]
# Of a wide table, this many columns at each end tell a header from data.
_ENDS = 15


def is_header(first: Row, below: list[Row], notation: Notation) -> bool:
    """Whether `first` names the columns. Where the evidence is mixed, the caller must say."""
    columns = [column for column in zip(first, *below, strict=False) if column[0]]
    evidence = _Evidence()
    for top, *cells in columns if len(columns) < 2 * _ENDS else columns[:_ENDS] + columns[-_ENDS:]:
        if top not in notation.missing and (
            cells := [c for c in cells if c not in notation.missing]
        ):
            evidence.add(top, cells, notation)
    numbers = [value for value in map(notation.number, first) if not np.isnan(value)]
    n = len(numbers)
    # pandas numbers the columns of X from 0, and calls that of y 0 again.
    counts = n > 1 and numbers in ([*range(n)], [*range(1, n + 1)], [*range(n - 1), 0])
    if (verdict := evidence.verdict(counts and any(numbers))) is None:
        cause = f"has {evidence.named[0]!r} above numbers" if evidence.named else "is unusual"
        raise ValueError(
            f"its first row, {' '.join(first)[:40]!r}, {cause}, and may be names or data. Say "
            "which with `header=True` or `header=False`."
        )
    return verdict


@dataclass
class _Evidence:
    """How the cells of a first row compare with those below them.

    Attributes:
        named: the words above numbers.
        numbers: the numbers, of which `strange` are unlike their columns.
        n_text: the words above words. Of these, `recurring` occur below too, and `novel` are like
            "class", or alone in not recurring.
    """

    named: Row = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)
    strange: int = 0
    n_text: int = 0
    recurring: int = 0
    novel: int = 0

    def add(self, top: str, cells: Row, notation: Notation) -> None:
        values = np.array([notation.number(cell) for cell in cells])
        values, value = values[np.isfinite(values)], notation.number(top)
        if len(values) <= len(cells) / 2 and (top in cells or np.isnan(value)):
            all_recur = len(cells) >= ENOUGH_ROWS and min(Counter(cells).values()) > 1
            self.n_text += 1
            self.recurring += top in cells
            self.novel += top not in cells and (all_recur or spelling(top) in LABEL_NAMES)
        elif notation.is_word(top) and not is_grouped(top):
            self.named.append(top)
        elif notation.is_word(top):
            self.numbers.append(np.nan)
        elif np.isfinite(value):
            self.numbers.append(value)
            self.strange += not len(values) or _stands_out(value, values)

    def verdict(self, counts: bool) -> bool | None:
        """Header, data, or None if in doubt. `counts` tells that the numbers run 0, 1, 2, ..."""
        n, n_named = len(self.numbers), len(self.named)
        if not n_named and not n:  # all text: names do not recur as values
            return None if 0 < self.recurring < self.n_text / 2 else not self.recurring
        if n_named > n and not (self.recurring and (n or n_named == 1)):
            return True
        if self.recurring:
            return None if n_named else False
        # Columns are often numbered, or named by years or wavelengths, with the label's name last.
        wordy, unlike = bool(n_named or self.novel), self.strange > n / 2
        steps = np.sign(np.diff(self.numbers if wordy else self.numbers[:-1]))
        ordered = unlike and len(steps) > 1 and abs(steps.sum()) == len(steps)
        if (counts and unlike and n > 2 + (self.numbers[-1] == 0)) or (
            wordy and (counts or ordered)
        ):
            return True
        numbered = counts and (n > 3 or (n == 3 and self.numbers[-1] > 0) or 2 * self.strange >= n)
        return None if n_named or numbered or ordered or self.novel == self.n_text > 0 else False


def _stands_out(value: float, values: np.ndarray) -> bool:
    """Whole among fractions, or further from the values than they are from one another."""
    low, high = float(values.min()), float(values.max())
    far = len(values) > 4 and not 2 * low - high <= value <= 2 * high - low
    return bool(far or (value % 1 == 0 and np.mean(values % 1 > 0) > 0.8))
