"""Find a method by its name, in this package or in a researcher's file."""

import runpy
import sys
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils import all_estimators

import lcfamily
from lcfamily.estimator.base import Estimator

DEFAULT = ["SVM", "MCVSVM", "MCLPV_SVM", "LCPSVM", "LSC", "LSSVM"]
_PREDICTORS = ClassifierMixin, RegressorMixin, OutlierMixin
_BASES = {"Classifier", "Regressor", "OutlierDetector", "ScatterSVM", "QuerySVM"}


def find_method(text: str) -> tuple[str, type[Estimator]]:
    """The name and class for "LCPSVM", in any letter case, or for "my_file.py:MyVariant"."""
    return _named(text, _of_kind(_namespace(text), Estimator), ", or my_file.py:MyVariant")


def find_classifier(text: str) -> tuple[str, Any]:
    """The same, or a scikit-learn method such as "SVC", or an instance from a file."""
    found = _namespace(text)
    if ":" in text:
        instances = {key: each for key, each in found.items() if isinstance(each, BaseEstimator)}
        return _named(text, _of_kind(found, BaseEstimator) | instances)
    try:
        also = ", a scikit-learn classifier, or my_file.py:MyVariant"
        return _named(text, _of_kind(found, Estimator), also)
    except ValueError:
        for name, cls in all_estimators():
            if name.lower() == text.lower() and issubclass(cls, _PREDICTORS):
                return name, cls
        raise


def _namespace(text: str) -> dict[str, Any]:
    file = text.rpartition(":")[0]
    if not file:
        own = {name: each for name, each in vars(lcfamily).items() if name not in _BASES}
        if text.lower() in map(str.lower, own):  # the catalogue loads CVXPY, which takes a second
            return own
        catalogue = lcfamily.catalogue
        return own | {name: getattr(catalogue, name) for name in catalogue.__all__}
    sys.path.insert(0, str(Path(file).resolve().parent))  # as when Python runs the file
    try:
        # Its classes belong to no importable module, so they travel to other processes whole.
        return runpy.run_path(file, run_name=f"<{Path(file).stem}>")
    except Exception as error:
        raise ValueError(f"{file} could not be run: {type(error).__name__}: {error}") from error


def _of_kind(found: dict[str, Any], kind: type) -> dict[str, Any]:
    return {
        key: cls for key, cls in found.items() if isinstance(cls, type) and issubclass(cls, kind)
    }


def _named(text: str, methods: dict[str, Any], also: str = "") -> tuple[str, Any]:
    file, _, name = text.rpartition(":")
    for key in sorted(methods, key=lambda key: key != name):
        if key.lower() == name.lower():
            return key, methods[key]
    listed = ", ".join(methods) + ("" if file else also)
    raise ValueError(f"There is no method {text!r}: use one of {listed}.")
