"""A counter-example as a program that can be pasted and run."""

import sys
from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator

from lcfamily.strategies import Example


def listing(check: str, models: dict[str, Any], example: Example, options: str = "") -> str:
    """Code that calls `check` on `example`. Classes that cannot be imported must be defined."""
    imports = {line for model in models.values() for line in _imports(model)}
    return "\n".join(
        [
            *sorted(imports),
            f"from lcfamily.testing import Example, {check}",
            *(f"{name} = {source(model)}" for name, model in models.items()),
            f"example = {example!r}",
            f"{check}({', '.join(models)}, data=example{options})",
        ]
    )


def source(value: Any) -> str:
    """An estimator's repr on one line, and never shortened."""
    if isinstance(value, BaseEstimator):
        return " ".join(value.__repr__(N_CHAR_MAX=sys.maxsize).split())
    return repr(value)


def _imports(model: Any) -> Iterator[str]:
    for part in (model, *getattr(model, "get_params", dict)().values()):
        if isinstance(part, float) and part == float("inf"):
            yield "from math import inf"
        elif isinstance(part, BaseEstimator):
            cls = type(part)
            path = cls.__module__.split(".")
            parents = (".".join(path[:depth]) for depth in range(1, len(path) + 1))
            homes = (
                name for name in parents if getattr(sys.modules.get(name), cls.__name__, 0) is cls
            )
            if (home := next(homes, "__main__")) != "__main__":
                yield f"from {home} import {cls.__name__}"
