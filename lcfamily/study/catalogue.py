"""Find a method by its name, in this package or in a researcher's file."""

import runpy
import sys
from pathlib import Path

import lcfamily
from lcfamily.estimator.classifier import Classifier

DEFAULT = ["SVM", "MCVSVM", "MCLPV_SVM", "LCPSVM", "LSC", "LSSVM"]


def find_method(text: str) -> tuple[str, type[Classifier]]:
    """The name and class for "LCPSVM", in any letter case, or for "my_file.py:MyVariant"."""
    file, _, name = text.rpartition(":")
    if file:
        sys.path.insert(0, str(Path(file).resolve().parent))  # as when Python runs the file
        try:
            # Its classes belong to no importable module, so they travel to other processes whole.
            found = runpy.run_path(file, run_name=f"<{Path(file).stem}>")
        except Exception as error:
            raise ValueError(f"{file} could not be run: {type(error).__name__}: {error}") from error
    else:
        found = vars(lcfamily)
    methods = {
        key: cls
        for key, cls in found.items()
        if isinstance(cls, type) and issubclass(cls, Classifier)
    }
    for key in sorted(methods, key=lambda key: key != name):
        if key.lower() == name.lower():
            return key, methods[key]
    own = "" if file else ", or my_file.py:MyVariant"
    raise ValueError(f"There is no method {text!r}: use one of {', '.join(methods)}{own}.")
