"""Comparisons of classifiers on data sets, and the experiments that go with them."""

from lcfamily.study.comparison import compare
from lcfamily.study.experiments import robustness, sensitivity
from lcfamily.study.grids import default_grid
from lcfamily.study.loading import load_study
from lcfamily.study.results import Robustness, Sensitivity, Study, StudyWarning
from lcfamily.study.rows import Holdout

__all__ = [
    "Holdout",
    "Robustness",
    "Sensitivity",
    "Study",
    "StudyWarning",
    "compare",
    "default_grid",
    "load_study",
    "robustness",
    "sensitivity",
]
