"""A small data set, and the test that a counter-example's program runs."""

import numpy as np
import pytest

from lcfamily.testing import CounterExample, Example

LABELS = np.array([1, 1, 1, 1, 1, -1, -1, -1, 1, -1])
POINTS = (np.random.default_rng(0).normal(size=(10, 2)) + LABELS[:, None] / 2).round(2)
PLAIN, WEIGHTED = Example(POINTS, LABELS), Example(POINTS, LABELS, 1 + np.arange(10) % 3)


def refuted(words, check, *subjects, **options):
    """The check's counter-example, whose code must raise the same in an empty namespace."""
    with pytest.raises(CounterExample, match=words) as found:
        check(*subjects, **options)
    with pytest.raises(CounterExample, match=words):
        exec(found.value.code, {})
    return found.value
