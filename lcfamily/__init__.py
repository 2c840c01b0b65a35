"""Locality-aware SVMs as CVXPY problems and scikit-learn classifiers, with certified fits."""

from importlib.metadata import version

from lcfamily.datasets import read_dataset
from lcfamily.exceptions import ConvergenceWarning, DiscardedSignalWarning, VanishedScatterWarning
from lcfamily.geometry import Data, PStableHash
from lcfamily.methods.lcpsvm import LCPSVM
from lcfamily.methods.lsc import LSC
from lcfamily.methods.lssvm import LSSVM
from lcfamily.methods.mclpv_svm import MCLPV_SVM
from lcfamily.methods.mcvsvm import MCVSVM
from lcfamily.methods.scatter_svm import ScatterSVM
from lcfamily.methods.svm import SVM
from lcfamily.solvers import Certificate
from lcfamily.study import compare

__version__ = version("lcfamily")

__all__ = [
    "LCPSVM",
    "LSC",
    "LSSVM",
    "MCLPV_SVM",
    "MCVSVM",
    "SVM",
    "Certificate",
    "ConvergenceWarning",
    "Data",
    "DiscardedSignalWarning",
    "PStableHash",
    "ScatterSVM",
    "VanishedScatterWarning",
    "compare",
    "read_dataset",
]
