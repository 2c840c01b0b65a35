"""A problem as a list of terms, each both a CVXPY object and its LaTeX, so the two cannot drift."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lcfamily.problems.lazy import cp

_ESCAPES = {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", "<": "{<}", ">": "{>}", " ": r"\ "}


class Term(NamedTuple):
    """A summand of the objective, or a constraint. Its `tex` starts with any minus sign."""

    label: str
    tex: str
    value: Any


@dataclass
class Statement:
    """`definitions` give the LaTeX that explains the terms' symbols."""

    maximise: bool
    terms: list[Term]
    constraints: list[Term]
    definitions: list[str] = field(default_factory=list)

    def problem(self) -> cp.Problem:
        first, *rest = (term.value.set_label(term.label) for term in self.terms)
        constraints = [term.value.set_label(term.label) for term in self.constraints]
        return cp.Problem(
            (cp.Maximize if self.maximise else cp.Minimize)(sum(rest, first)), constraints
        )

    def latex(self) -> str:
        """An `aligned` block for math mode. It needs amsmath."""
        objective = " + ".join(term.tex for term in self.terms).replace("+ -", "- ")
        lines = [rf"\text{{{'maximise' if self.maximise else 'minimise'}}} \quad & {objective}"]
        conditions = list(dict.fromkeys(term.tex for term in self.constraints))
        for heading, items in (("subject to", conditions), ("where", self.definitions)):
            for place, item in enumerate(items):
                lines.append((rf"\text{{{heading}}} \quad " if place == 0 else "") + f"& {item}")
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


@dataclass(frozen=True)
class Formulas:
    """A method's `primal` and `dual` in LaTeX. A notebook shows both. `dual` is None if unknown."""

    primal: str
    dual: str | None

    def __str__(self) -> str:
        return "\n\n".join(f"\\[\n{side}\n\\]" for side in (self.primal, self.dual) if side)

    def _repr_latex_(self) -> str:
        return "\n\n".join(f"$$\n{side}\n$$" for side in (self.primal, self.dual) if side)


def name(text: str) -> str:
    """Any text, as an upright name in math mode."""
    escaped = re.sub(r"[\\^~<> _$%&#{}]", lambda m: _ESCAPES.get(m[0], "\\" + m[0]), text)
    return rf"\mathtt{{{escaped}}}"
