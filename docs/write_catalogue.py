"""Write docs/catalogue.md from the methods themselves: python docs/write_catalogue.py."""

import inspect
import re
from pathlib import Path

import numpy as np
from sklearn.base import is_outlier_detector, is_regressor

from lcfamily import SVM, catalogue, compare_formally
from lcfamily.study import default_grid

INTRODUCTION = """\
# The catalogue

<!-- Written by docs/write_catalogue.py. Edit that, or the methods' docstrings. -->

`lcfamily.catalogue` has the methods that a paper on a new SVM is compared with. Each is a short
[`problem`](variants.md), so it has a derived dual, a certificate, and a name on the command line.
They have the RBF kernel by default. [Measurements](measurements.md#the-catalogue) sets each
classifier against the SVM.

Where a method names a peer, their decision values agree to 1e-4. The exception is a ν-method whose
intercept is optimal on an interval. Ours takes the midpoint, where libsvm often takes an end.

The statements follow secondary sources, such as libraries' manuals and the authors' code, and have
not been checked against the papers themselves. No source was found for the formulas of
`ElasticNetSVM`, `ParametricMarginTwinSVM`, `NPSVM`, `LocalTwinSVM`, `StructuralTwinSVM` and
`GraphOneClassSVM`.

## Combining them

The classifiers with one plane or two share `PlaneSVM`'s terms: `loss`, `membership`, `penalty` and
`constraints`. Name several methods as bases, or override a term, to get a new one. Two bases
that each have a loss, or each a kind of plane, are refused.

```python
from sklearn.datasets import make_moons
from lcfamily.catalogue import FuzzyTwinSVM, LaplacianTwinSVM, SquaredHingeSVM


class New(FuzzyTwinSVM, LaplacianTwinSVM, SquaredHingeSVM):
    "Two planes with a squared hinge, fuzzy scores and a graph."


model = New().fit(*make_moons(60, noise=0.2, random_state=0))
print(model.certificate_, model.latex().dual)
```

## How they are related

Both tables come from [`compare_formally`](testing.md#compare_formally). "The same for all data" is
proved by identical normal forms. The other verdicts rest on two small data sets, which have no
unlabelled rows. Without those, `UniversumSVM` and `TransductiveSVM` are the SVM.
"""

NOTATION = """\
In the sections below, f = w·φ(x) + b, and A and B are the classes +1 and −1. Each method has its
source, its default grid, and the primal and dual that are printed from that source."""

REDUCTIONS = [
    (catalogue.PlaneSVM(), SVM(kernel="rbf")),
    (catalogue.ElasticNetSVM(lam=0.0), SVM()),
    (catalogue.RobustSVM(r=0.0), SVM(kernel="rbf")),
    (catalogue.LDM(lam_1=0.0, lam_2=0.0), SVM(kernel="rbf", fit_intercept=False)),
    (catalogue.MultipleKernelSVM(kernels=["rbf"]), SVM(kernel="rbf")),
    (catalogue.LaplacianTwinSVM(lam_L=0.0), catalogue.TwinSVM()),
    (catalogue.MinimumVarianceSVR(shrinkage=1.0), catalogue.SVR()),
    (catalogue.GraphOneClassSVM(shrinkage=1.0), catalogue.OneClassSVM()),
]


def compared(a, b):
    """On two overlapping classes, and on the same with weights that make errors dear."""
    y = np.arange(14) % 2
    X = np.random.default_rng(0).normal(size=(14, 2)) + y[:, None]
    y = X[:, 0] + y if is_regressor(a) else y
    return compare_formally(a, b, data=[(X, y), (X, y, np.arange(20, 34))])


def baseline(model):
    if is_regressor(model):
        return catalogue.SVR()
    return catalogue.OneClassSVM() if is_outlier_detector(model) else SVM(kernel=model.kernel)


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def relations(names):
    reductions = [(f"`{a}`", f"`{b}`", compared(a, b).verdict) for a, b in REDUCTIONS]
    departures = []
    for name in names:
        other = baseline(model := getattr(catalogue, name)())
        if type(other) is not type(model):
            found = compared(model, other)
            cells = (
                f"`{type(other).__name__}`",
                ", ".join(found.differences) or "nothing",
                found.verdict,
            )
            departures.append((f"[{name}](#{name.lower()})", *cells))
    return [
        table(["at this setting", "a method becomes", "verdict"], reductions),
        "At its defaults, each method departs from the plain one with its kernel in these parts:",
        table(["method", "beside", "the duals differ in", "verdict"], departures),
    ]


def section(name):
    cls = getattr(catalogue, name)
    objective, *paragraphs = inspect.getdoc(cls).split("\n\n")
    text = "\n\n".join(re.sub(r"^Args:\n +(\w+):", r"`\1`:", each) for each in paragraphs)
    code = re.sub(r'    """.*?"""\n\n?', "", inspect.getsource(cls), count=1, flags=re.S)
    grid = "; ".join(f"`{key}` {values}" for key, values in default_grid(cls()).items())
    formulas = cls().latex()
    blocks = [f"```math\n{each}\n```" for each in (formulas.primal, formulas.dual)]
    source = f"```py\n{code.rstrip()}{' ...' * code.rstrip().endswith(':')}\n```"
    return "\n\n".join([f"### {name}", objective, text, source, f"Grid: {grid}.", *blocks])


def page():
    titles = {
        "plane": "The shared terms",
        "losses": "Losses",
        "norms": "Regularisers",
        "margins": "Margins and noise",
        "extra_data": "Further data",
        "twins": "Twins",
        "regression": "Regression",
        "one_class": "One class",
    }
    listed, parts = [], []
    for module, title in titles.items():
        names = [name for name in vars(getattr(catalogue, module)) if name in catalogue.__all__]
        own = [name for name in names if getattr(catalogue, name).__module__.endswith(module)]
        parts += [f"## {title}", *map(section, own)]
        listed += own
    return "\n\n".join([INTRODUCTION.rstrip(), *relations(listed), NOTATION, *parts]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("catalogue.md").write_text(page(), encoding="utf-8")
