"""Comparisons of methods on data sets, and the experiments that go with them."""

from lcfamily.study.comparison import compare
from lcfamily.study.experiments import ablation, learning_curve, robustness, sensitivity
from lcfamily.study.grids import default_grid
from lcfamily.study.loading import load_study
from lcfamily.study.results import LearningCurve, Robustness, Sensitivity, Study, StudyWarning
from lcfamily.study.rows import Holdout

__all__ = [
    "Holdout",
    "LearningCurve",
    "Robustness",
    "Sensitivity",
    "Study",
    "StudyWarning",
    "ablation",
    "compare",
    "default_grid",
    "learning_curve",
    "load_study",
    "robustness",
    "sensitivity",
]
