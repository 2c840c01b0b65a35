"""What a valid table of scores is."""

from typing import Any

import numpy as np
import pandas as pd

from lcfamily import checks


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
