"""How scores and other values are written."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

_SHARES = re.compile(r"accuracy|f1|auc|precision|recall|jaccard|g.mean")
_DIGITS = 4
_NAMES = {"f1": "F1", "auc": "AUC", "roc": "ROC", "r2": "R²", "g_mean": "G-mean"}
# Scorers negate an error, so that higher is better. It is shown as the error itself.
_ERRORS = {
    "neg_root_mean_squared_error": ("RMSE", "target units"),
    "neg_mean_squared_error": ("MSE", "squared target units"),
    "neg_mean_absolute_error": ("MAE", "target units"),
    "neg_median_absolute_error": ("median absolute error", "target units"),
}


@dataclass(frozen=True)
class Scale:
    """A score's `name`, the `factor` that it is shown times, any fixed `decimals` and `unit`."""

    name: str = "score"
    factor: int = 1
    decimals: int | None = None
    unit: str = ""

    @classmethod
    def of(cls, table: pd.DataFrame, metric: str = "score") -> "Scale":
        """Percentages for shares such as accuracy. Otherwise up to four significant digits."""
        if metric in _ERRORS:
            name, unit = _ERRORS[metric]
            return cls(name, -1, cls.of(table).decimals, unit)
        name = _NAMES.get(metric) or " ".join(_NAMES.get(word, word) for word in metric.split("_"))
        values = table.to_numpy(float)
        values = values[np.isfinite(values) & (values != 0)]
        if _SHARES.search(metric.lower()) and ((values > 0) & (values <= 1)).all():
            return cls(name, 100, 1)
        powers = np.floor(np.log10(np.abs(values))) if len(values) else np.zeros(1)
        if np.ptp(powers) >= _DIGITS - 1 or np.abs(powers).max() > _DIGITS:
            return cls(name)
        most = max(_DIGITS - 1 - int(np.median(powers)), 0)
        exact = (d for d in range(most) if np.allclose(values.round(d), values, 1e-7, 0))
        return cls(name, 1, next(exact, most))

    @property
    def label(self) -> str:
        """Such as "Accuracy (%)"."""
        unit = "%" if self.factor == 100 else self.unit
        return capital(self.name) + f" ({unit})" * bool(unit)

    @property
    def gain_label(self) -> str:
        """Such as "accuracy (percentage points)"."""
        unit = "percentage points" if self.factor == 100 else self.unit
        unit = f"decrease, in {unit}" if self.unit else unit
        return self.name + f" ({unit})" * bool(unit)

    @property
    def sizes(self) -> "Scale":
        """The scale of spreads and gains, which keep their sign where an error is shown."""
        return replace(self, factor=abs(self.factor))

    def __call__(self, value: float, extra: int = 0, sign: str = "") -> str:
        """The value as text, with `extra` decimals. `sign` is "+" to show that too."""
        if math.isnan(value):
            return "n/a"
        digits = f".{_DIGITS}g" if self.decimals is None else f".{self.decimals + extra}f"
        return re.sub("^-", "−", f"{value * self.factor:{sign}z{digits}}")

    def amount(self, value: float) -> str:
        """A difference with its unit, for a sentence."""
        shown = f"{value * abs(self.factor):g}"
        return f"{shown} percentage point{'s' * (shown != '1')}" if self.factor == 100 else shown


def capital(text: str) -> str:
    """The text with its first letter in upper case, and the others as they are."""
    return text[:1].upper() + text[1:]


def value(given: Any) -> str:
    """A parameter's value, with a float cut to four digits."""
    return f"{given:.4g}" if isinstance(given, float) else str(given)


def setting(parameters: dict[str, Any]) -> str:
    """Such as "C=10, gamma=0.125"."""
    return ", ".join(f"{name}={value(given)}" for name, given in parameters.items())
