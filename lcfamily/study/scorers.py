"""The scores that a study is asked for, each under a short name."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from sklearn.metrics import check_scoring, get_scorer_names

from lcfamily.study.scoring import COMPUTED

USUAL = ("accuracy", "balanced_accuracy", "f1", "roc_auc")

Scorers = dict[str, Callable | None]
"""Scorers by name, the one that tunes first. None stands for one of the `COMPUTED`."""


def scorers(scoring: Any) -> Scorers:
    """From a name, a scorer, or a list or dict of those. The `USUAL` scores are added."""
    if not isinstance(scoring, Mapping):
        listed, scoring = scoring if isinstance(scoring, list | tuple) else [scoring], {}
        for place, each in enumerate(listed, 1):
            name = _known(each) if isinstance(each, str) else _name(each)
            is_taken = name in scoring and not isinstance(each, str)  # as by two lambdas
            scoring.setdefault(f"{name}_{place}" if is_taken else name, each)
    if not scoring or not all(isinstance(each, str) or callable(each) for each in scoring.values()):
        raise ValueError(
            f"scoring={scoring!r} is not valid: use a name such as 'accuracy', a scikit-learn "
            "scorer, or a list or dict of those."
        )
    found: Scorers = {}
    for name, each in scoring.items():
        each = _known(each) if isinstance(each, str) else each
        found[name] = None if each == name and name in COMPUTED else check_scoring(scoring=each)
    return found | {name: None for name in USUAL if name not in found}


def _name(scorer: Any) -> str:
    """A function's name, or for one of `make_scorer` such as "f1_score(average=macro)"."""
    name = getattr(scorer, "__name__", repr(scorer))
    if made := re.fullmatch(r"make_scorer\(([^,]+)(.*)\)", name):
        sign = "neg_" * ("greater_is_better=False" in made[2])
        options = re.sub(r", (greater_is_better=\w+|response_method=('\w+'|\(.*?\)))", "", made[2])
        name = sign + made[1] + f"({options[2:]})" * bool(options)
    return "own_score" if name in ("score", "<lambda>") else name  # "score" is a column


def _known(text: str) -> str:
    name = text.strip().lower().replace("-", "_").replace(" ", "_")
    name = "roc_auc" if name == "auc" else name
    if name not in get_scorer_names():
        close = get_close_matches(name, get_scorer_names(), n=1)
        raise ValueError(
            f"scoring={text!r} is unknown: use {', '.join(dict.fromkeys([*close, *USUAL]))} or "
            "another of scikit-learn's scorers."
        )
    return name
