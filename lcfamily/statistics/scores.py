"""Tables of scores: what is a valid one, and which of its values are equal but for rounding."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from lcfamily import checks
from lcfamily.arrays import Array

# Far above what sums and changes of unit do to a float64, and far below any measured difference.
_RELATIVE_NOISE = 1e-11
_SINGLE_NOISE = 2 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False)
class Rounded:
    """Values, each known to within its `noise`."""

    values: Array
    noise: Array

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Rounded":
        """A table's values. One near 0, such as 1 − accuracy, has a typical share's noise."""
        values = table.to_numpy(np.float64)
        sizes = np.abs(values)
        typical = min(np.median(sizes[sizes > 0]), 1) if sizes.any() else 0
        relative = np.where(table.dtypes == np.float32, _SINGLE_NOISE, _RELATIVE_NOISE)
        return cls(values, relative * np.maximum(sizes, typical))

    def __getitem__(self, key: Any) -> "Rounded":
        return Rounded(self.values[key], self.noise[key])

    def __neg__(self) -> "Rounded":
        return Rounded(-self.values, self.noise)

    def __abs__(self) -> "Rounded":
        return Rounded(np.abs(self.values), self.noise)

    def __sub__(self, other: "Rounded | float") -> "Rounded":
        """The difference, which is exactly 0 where it is within the noise."""
        if not isinstance(other, Rounded):
            other = Rounded(np.array(other), np.array(0))
        values, noise = self.values - other.values, self.noise + other.noise
        return Rounded(np.where(np.abs(values) > noise, values, 0), noise)

    def ranks(self) -> Array:
        """Ranks in each row, from 1 for the least. Values within the noise share their mean."""
        order = np.argsort(self.values)
        rising = Rounded(*(np.take_along_axis(a, order, -1) for a in (self.values, self.noise)))
        steps = (rising[..., 1:] - rising[..., :-1]).values > 0
        levels = np.zeros(order.shape)
        np.put_along_axis(levels, order[..., 1:], np.cumsum(steps, axis=-1), -1)
        return stats.rankdata(levels, axis=-1)


def checked(table: Any, unit: str, missing: str = "error") -> tuple[pd.DataFrame, tuple[Any, ...]]:
    """A copy with finite numbers only, and the names of the rows that `missing` left out."""
    checks.choice("missing", missing, ["error", "drop"])
    given = pd.DataFrame(table)
    for names, kind in (given.columns, "method"), (given.index, unit):
        if names.has_duplicates:
            raise ValueError(
                f"The {kind} {names[names.duplicated()][0]!r} appears more than once: give each "
                f"{kind} once, under a name of its own."
            )
    for name in given.columns:  # numbered names, such as OpenML's, would pass for scores
        if str(name).lower().replace(" ", "") == unit.replace(" ", ""):
            raise ValueError(
                f"The column {name!r} is no method: make it the index, with set_index({name!r})."
            )
    if given.shape[1] < 2:
        raise ValueError(
            f"The table's methods are {given.columns.tolist()}: a comparison needs at least two, "
            "one a column."
        )
    scores = given.apply(pd.to_numeric, errors="coerce")
    scores = scores.astype({name: float for name in scores if scores[name].dtype != np.float32})
    absent = given.isna().to_numpy()
    for cells, remedy in (
        (
            ~np.isfinite(scores.to_numpy(np.float64)) & ~absent,
            "every score must be a finite number, and a column of names must be the index",
        ),
        (
            absent & (missing == "error"),
            f'fill it in, leave out the method, or leave out the {unit} (missing="drop", or '
            "--missing drop on the command line)",
        ),
    ):
        for row, column in np.argwhere(cells)[:1]:
            value = (
                "missing" if absent[row, column] else repr(given.astype(object).iat[row, column])
            )
            raise ValueError(
                f"The score of {given.columns.tolist()[column]!r} on {unit} "
                f"{given.index.tolist()[row]!r} is {value}: {remedy}."
            )
    incomplete = absent.any(axis=1)
    return scores[~incomplete], tuple(given.index[incomplete])
