"""How scores change with damage to the training rows, and with a method's parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from lcfamily import checks
from lcfamily.study import frames
from lcfamily.study.comparison import arguments
from lcfamily.study.grids import checked_grid
from lcfamily.study.job import Recipe
from lcfamily.study.parameters import last_step
from lcfamily.study.perturbations import PERTURBATIONS, Perturbation, label_noise
from lcfamily.study.plan import Plan
from lcfamily.study.records import plain
from lcfamily.study.results import Robustness, Sensitivity, announce
from lcfamily.study.running import run

LEVELS = (0.0, 0.1, 0.2, 0.3)


def robustness(
    methods: Mapping[str, Any],
    datasets: Mapping[str, Any],
    perturbation: str | Perturbation = "label noise",
    levels: Iterable[float] = LEVELS,
    **options: Any,
) -> Robustness:
    """`compare` at each level of a perturbation, with the same folds and the same other arguments.

    Each outer fold's training rows are perturbed once, alike for all methods. They are tuned on
    those rows, and scored on test rows that stay as they are.

    Args:
        perturbation: "label noise" gives a share `level` of the rows another class. "feature
            noise" adds Gaussian noise of `level` standard deviations. A function takes X, y, the
            level and a NumPy generator, and returns X and y.
        levels: its strengths.

    >>> from sklearn.datasets import load_wine
    >>> from lcfamily import SVM
    >>> wine = {"wine": load_wine(return_X_y=True)}
    >>> curve = robustness({"SVM": SVM()}, wine, levels=[0, 0.4], cv=2, tune=False).table["SVM"]
    >>> bool(curve[0.4] < curve[0])
    True
    """
    if callable(perturbation):
        damage, name = perturbation, getattr(perturbation, "__name__", "perturbation")
    else:
        name = checks.choice("perturbation", perturbation, PERTURBATIONS, also="a function")
        damage = PERTURBATIONS[name]
    ours = damage in PERTURBATIONS.values()
    least, most = 0 if ours else None, 1 if damage is label_noise else None
    levels = [
        checks.number("level", each, least=least, most=most) for each in _listed("levels", levels)
    ]
    asked = arguments(methods, datasets, **options)
    clean = Plan.of(asked)
    plans = {  # with no damage the jobs are those of `compare`, and so share its stored folds
        level: clean if ours and not level else clean.changed(perturbation=damage, level=level)
        for level in levels
    }
    jobs = [job for plan in plans.values() for job in plan.jobs()]
    done, each = iter(run(jobs, asked.n_jobs, asked.store, asked.progress)), len(clean.jobs())
    name = name.replace("_", " ")
    studies = {
        level: frames.study(list(islice(done, each)), clean.protocol.at(name, level))
        for level in plans
    }
    result = Robustness(name, studies)
    announce(result)
    return result


def sensitivity(
    methods: Mapping[str, Any],
    datasets: Mapping[str, Any],
    parameters: Mapping[str, Iterable[Any]],
    **options: Any,
) -> Sensitivity:
    """Cross-validated scores at each point of a sweep over one or two `parameters`.

    The other parameters stay as the methods have them, and nothing is tuned. The other arguments
    are those of `compare`. The best point's score is optimistic, as the test rows picked it.

    >>> from sklearn.datasets import load_wine
    >>> from lcfamily import SVM
    >>> sweep = {"C": [0.1, 1, 10], "gamma": [0.01, 0.1]}
    >>> found = sensitivity({"SVM": SVM(kernel="rbf")}, {"wine": load_wine(return_X_y=True)}, sweep)
    >>> found.surface("wine", "SVM").shape
    (3, 2)
    """
    if not isinstance(parameters, Mapping) or len(parameters) not in (1, 2):
        raise ValueError(
            f"parameters={parameters!r} is not valid: give one or two, such as {{'C': [1, 10]}}."
        )
    if tuning := sorted(options.keys() & {"param_grids", "tune", "inner_cv"}):
        raise ValueError(f"A sweep tunes nothing: leave out {tuning[0]}.")
    swept = {name: _listed(name, values) for name, values in parameters.items()}
    asked = arguments(methods, datasets, tune=False, **options)
    plan = Plan.of(asked)
    if taken := [name for name in swept if name in (*frames.COLUMNS, *plan.protocol.metrics)]:
        raise ValueError(f"{taken[0]!r} cannot be swept, as a column has that name: rename it.")
    recipes = {method: _sweeping(method, recipe, swept) for method, recipe in plan.recipes.items()}
    jobs = replace(plan, recipes=recipes).jobs()
    record = frames.record(run(jobs, asked.n_jobs, asked.store, asked.progress), plan.protocol)

    shown = {name: [_label(value) for value in values] for name, values in swept.items()}
    record["folds"] = frames.with_points(record["folds"], shown)
    result = Sensitivity(**record, parameters=shown)
    announce(result)
    return result


def _sweeping(method: str, recipe: Recipe, swept: dict[str, list[Any]]) -> Recipe:
    [grid] = checked_grid(method, recipe.estimator, swept)
    prefix, model = last_step(recipe.estimator)
    is_linear = getattr(model, "kernel", None) == "linear" and f"{prefix}kernel" not in grid
    if is_linear and f"{prefix}gamma" in grid:
        raise ValueError(
            f"{method} has a linear kernel, on which gamma has no effect: use the rbf kernel."
        )
    points = [dict(zip(grid, point, strict=True)) for point in product(*grid.values())]
    return replace(recipe, sweep=points)


def _listed(name: str, values: Any) -> list[Any]:
    listed = list(values) if np.iterable(values) and not isinstance(values, str) else []
    if not listed or len({_label(value) for value in listed}) < len(listed):
        raise ValueError(f"{name}={values!r} is not valid: give a list of distinct values.")
    return listed


def _label(value: Any) -> Any:
    """A number or a text, to stand for `value` in a frame."""
    value = plain(value)
    return value if isinstance(value, int | float | str) else str(value)
