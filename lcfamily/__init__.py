"""Locality-aware SVMs as CVXPY problems and scikit-learn classifiers, with certified fits."""

from importlib.metadata import version

from lcfamily.datasets import read_dataset
from lcfamily.exceptions import (
    ConvergenceWarning,
    DiscardedSignalWarning,
    PieceError,
    VanishedScatterWarning,
)
from lcfamily.geometry import Data, PStableHash
from lcfamily.methods.dmsvm import DMSVM
from lcfamily.methods.expected_lssvm import ExpectedLSSVM
from lcfamily.methods.fsvm import FSVM, BilateralFSVM
from lcfamily.methods.lapsvm import LapSVM
from lcfamily.methods.lcpsvm import LCPSVM
from lcfamily.methods.lsc import LSC
from lcfamily.methods.lssvm import LSSVM
from lcfamily.methods.mclpv_svm import MCLPV_SVM
from lcfamily.methods.mcvsvm import MCVSVM
from lcfamily.methods.query_svm import SVMKNN, LocSVM, QuerySVM
from lcfamily.methods.scatter_svm import ScatterSVM
from lcfamily.methods.svm import SVM
from lcfamily.problems.losses import Hinge, PiecewiseLinear, Pinball, Ramp, Reweighted
from lcfamily.solvers import Certificate
from lcfamily.statistics import Ranking, rank_methods
from lcfamily.study import (
    Holdout,
    Robustness,
    Sensitivity,
    Study,
    StudyWarning,
    compare,
    robustness,
    sensitivity,
)

__version__ = version("lcfamily")

__all__ = [
    "DMSVM",
    "FSVM",
    "LCPSVM",
    "LSC",
    "LSSVM",
    "MCLPV_SVM",
    "MCVSVM",
    "SVM",
    "SVMKNN",
    "BilateralFSVM",
    "Certificate",
    "ConvergenceWarning",
    "Data",
    "DiscardedSignalWarning",
    "ExpectedLSSVM",
    "Hinge",
    "Holdout",
    "LapSVM",
    "LocSVM",
    "PStableHash",
    "PieceError",
    "PiecewiseLinear",
    "Pinball",
    "QuerySVM",
    "Ramp",
    "Ranking",
    "Reweighted",
    "Robustness",
    "ScatterSVM",
    "Sensitivity",
    "Study",
    "StudyWarning",
    "VanishedScatterWarning",
    "compare",
    "rank_methods",
    "read_dataset",
    "robustness",
    "sensitivity",
]
