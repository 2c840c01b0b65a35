"""Scores of held-out rows. The usual four are computed here, since tuning needs thousands."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring, get_scorer_names

from lcfamily.arrays import Array, dense

USUAL = ("accuracy", "balanced_accuracy", "f1", "roc_auc")

Scorers = dict[str, Callable | None]
"""Scorers by name, the one that tunes first. None stands for one of the `USUAL`."""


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
        found[name] = None if each == name and name in USUAL else check_scoring(scoring=each)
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


@dataclass(eq=False)
class Answers:
    """What a fitted classifier says about the rows X, each part computed when first needed.

    `known` is its `decision_function`, where that is at hand and its top is the prediction.
    `seconds` is the time that predicting has taken.
    """

    model: Any
    X: Any
    multilabel: bool
    known: Array | None = None
    seconds: float = 0.0

    @cached_property
    def labels(self) -> Array:
        if (known := self.known) is None:
            start = time.perf_counter()
            labels = dense(self.model.predict(self.X))
            self.seconds += time.perf_counter() - start
            return labels if self.multilabel else labels.ravel()
        if self.multilabel:
            return known > 0
        return self.model.classes_[(known > 0).astype(int) if known.ndim == 1 else known.argmax(1)]

    @cached_property
    def confidences(self) -> Array | None:
        """A column for each of the model's classes or concepts, or None if it has no such thing."""
        model, values = self.model, self.known
        if getattr(model, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2:
            return None
        if values is None:
            ask = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
            if ask is None:
                return None
            values = ask(self.X)
        if isinstance(values, list):  # a forest gives the probabilities of each concept's 0 and 1
            return np.column_stack([each[:, -1] for each in values])
        return np.column_stack([-values, values]) if values.ndim == 1 else values


class Truth:
    """The labels of held-out rows, out of a data set's `classes`."""

    def __init__(self, y: Array, classes: Array) -> None:
        self.y, self.classes, self.multilabel = y, classes, y.ndim == 2
        self.codes = self.encoded(y)
        # As in scikit-learn, the positive class is 1. Where there is none, it is the later one.
        self.positive = int(classes.tolist()[0] != 1)

    def encoded(self, labels: Array) -> Array:
        """Each label's place among the classes, or for several labels 0 and 1."""
        if labels.shape != self.y.shape:
            raise ValueError(
                f"predict gave shape {labels.shape} for labels of shape {self.y.shape}."
            )
        if self.multilabel:
            return labels.astype(int)
        codes = np.searchsorted(self.classes, labels).clip(max=len(self.classes) - 1)
        if (wrong := labels[self.classes[codes] != labels]).size:
            raise ValueError(f"predict gave {wrong.tolist()[0]!r}, not a class: use a classifier.")
        return codes

    def score(self, name: str, answers: Answers) -> float:
        """One of the `USUAL` scores, or NaN where it is undefined."""
        if self.multilabel:
            return _mean(self.by_concept(name, answers))
        if name != "roc_auc":
            predicted = self.encoded(answers.labels)
            return _of_labels(name, self.codes, predicted, len(self.classes), self.positive)
        if (confidences := answers.confidences) is None:
            return np.nan
        columns = dict(zip(np.asarray(answers.model.classes_).tolist(), confidences.T, strict=True))
        unseen = np.zeros(len(self.y))
        labels = self.classes.tolist()[len(self.classes) == 2 :]
        return _mean([_auc(self.y == label, columns.get(label, unseen)) for label in labels])

    def by_concept(self, name: str, answers: Answers) -> list[float]:
        """A score for each concept. Only the truth decides which are undefined."""
        given = answers.confidences if name == "roc_auc" else self.encoded(answers.labels)
        if given is None:
            return [np.nan] * len(self.classes)
        pairs = zip(self.codes.T, given.T, strict=True)
        if name == "roc_auc":
            return [_auc(truth == 1, values) for truth, values in pairs]
        return [
            _of_labels(name, truth, values, 2, 1) if name == "accuracy" or truth.any() else np.nan
            for truth, values in pairs
        ]


def undefined(name: str, where: str) -> ValueError:
    return ValueError(
        f"{name} is undefined on {where}. An AUC needs test rows of both classes, and a classifier "
        "with decision_function or predict_proba: use fewer folds, or another score."
    )


def _of_labels(name: str, truth: Array, predicted: Array, n_classes: int, positive: int) -> float:
    right = truth == predicted
    if name == "accuracy":
        return np.count_nonzero(right) / len(right)
    hits, sizes, claims = (
        np.bincount(codes, minlength=n_classes) for codes in (truth[right], truth, predicted)
    )
    if name == "balanced_accuracy":
        return float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))
    f1 = 2 * hits / np.maximum(sizes + claims, 1)
    return float(f1[positive] if n_classes == 2 else f1[sizes + claims > 0].mean())


def _auc(positive: Array, values: Array) -> float:
    """The chance that a positive row outranks a negative one, a tie counting half."""
    above, below = values[positive], np.sort(values[~positive])
    if not (len(above) and len(below)) or np.isnan(values).any():
        return np.nan
    twice = below.searchsorted(above, "left").sum() + below.searchsorted(above, "right").sum()
    return float(twice / (2 * len(above) * len(below)))


def _mean(scores: list[float]) -> float:
    defined = [score for score in scores if not np.isnan(score)]
    return sum(defined) / len(defined) if defined else np.nan
