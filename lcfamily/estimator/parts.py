"""Solve the canonical problems that a method reduces its binary tasks to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest
from typing import Any, TypeAlias

import numpy as np

from lcfamily.arrays import Array
from lcfamily.estimator.fitted import BinaryFit
from lcfamily.estimator.training import Task, TrainingSet
from lcfamily.geometry.spaces import Function, Piecewise
from lcfamily.solvers import Canonical, Loss, Result, Solution, Solver, Vectors


@dataclass(frozen=True, eq=False)
class Part:
    """One canonical problem, at C = 1, and its place in a binary task.

    Attributes:
        function: from the solution's point and intercept to a `Function`, or a `Piecewise` one.
        layer: its partition. None marks a fallback, for regions that have no part.
        region, rows: the region that it is confined to, if any, and the task's rows there.
        choices: automatic choices, by the name of their attribute.
    """

    problem: Canonical
    function: Callable[[Array, float], Any]
    layer: int | None = 0
    region: int | None = None
    rows: Array | slice = field(default_factory=lambda: slice(None))
    choices: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def constant(cls, loss: Loss, **place: Any) -> "Part":
        """For rows of one class, which get the decision value ±1, or more if a margin asks it."""
        function = Function.constant(loss.y[0] * max(loss.margin.max(), 1.0))
        free = Loss.hinge(loss.y, 0.0)
        return cls(Canonical(Vectors(np.zeros((len(loss), 1))), free), lambda *_: function, **place)


Recipe: TypeAlias = Callable[[], Part]
"""A part that is not built yet, since only one kernel matrix should be held at a time."""


def fit_tasks(
    training: TrainingSet,
    recipes: Callable[[Task], list[Recipe]],
    solver: Solver,
    costs: Sequence[float],
    starts: dict[tuple[int, int], Solution],
) -> list[list[BinaryFit]]:
    """For each C of `costs`, the fit of each task.

    Each part is built once, and solved along the costs, each solution starting the next.
    `starts` holds a first start for a task's part, by their numbers, and is left with the last.
    """
    fits: list[list[BinaryFit]] = [[] for _ in costs]
    for batch in _batches(training):
        assemblies = [[Assembly(task) for _ in costs] for _, task in batch]
        plans = [recipes(task) if task.has_both_classes else _constant(task) for _, task in batch]
        # Part by part, so that labels share what they have in common, such as a partition's kernel.
        for step, round_ in enumerate(zip_longest(*plans)):
            for (number, _), recipe, growing in zip(batch, round_, assemblies, strict=True):
                if recipe is None:
                    continue
                part = recipe()
                for C, assembly in zip(costs, growing, strict=True):
                    problem = replace(part.problem, loss=part.problem.loss.times(C))
                    result = solver.solve(problem, starts.get((number, step)))
                    starts[number, step] = result.solution
                    assembly.add(part, result)
                del part, problem
        for growing in assemblies:
            for finished, assembly in zip(fits, growing, strict=True):
                finished.append(assembly.fit())
    return fits


def _batches(training: TrainingSet) -> Iterator[list[tuple[int, Task]]]:
    """Tasks on the same rows together, and any others one at a time."""
    together = training.targets.scheme != "ovo"
    batches = groupby(enumerate(training.tasks()), lambda pair: together or pair[0])
    return (list(batch) for _, batch in batches)


def _constant(task: Task) -> list[Recipe]:
    """A label that every training row has, or none."""
    return [lambda: Part.constant(Loss.hinge(task.data.y, 0.0))]


class Assembly:
    """A binary fit, put together from its parts' results."""

    def __init__(self, task: Task) -> None:
        self.task, layers = task, max(len(task.regions), 1)
        self.functions = [Piecewise(Function.constant(0.0), {}) for _ in range(layers)]
        self.alpha = np.zeros((layers, len(task.rows)))
        self.results: list[Result] = []
        self.fallback: Result | None = None
        self.choices: dict[str, Any] = {}

    def add(self, part: Part, result: Result) -> None:
        solution = result.solution
        function = part.function(solution.point, solution.intercept)
        if isinstance(function, Piecewise):
            assert part.layer is not None
            self.functions[part.layer] = function
        elif part.region is None:
            self.functions = [each._replace(shared=function) for each in self.functions]
        else:
            assert part.layer is not None
            self.functions[part.layer].local[part.region] = (0.0, function)
        if part.layer is None:
            self.fallback = result
        else:
            self.alpha[part.layer, part.rows] = solution.alpha
            self.results.append(result)
        for name, value in part.choices.items():
            per_layer = bool(self.task.regions)
            self.choices[name] = [*self.choices.get(name, []), value] if per_layer else value

    def fit(self) -> BinaryFit:
        return BinaryFit.of(
            self.task, self.functions, self.alpha, self.results, self.fallback, **self.choices
        )
