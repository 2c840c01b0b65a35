"""What `surface.py` times. A section takes a multiple of the usual size, and yields cases."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale


class Case(NamedTuple):
    name: str
    ours: object
    yardstick: str
    theirs: object
    repeats: int = 1


def classes(n, d=30, k=2):
    X, y = make_classification(n, d, n_informative=12, n_classes=k, flip_y=0.05, random_state=n)
    return scale(X), y


def scores(times):
    table = pd.DataFrame(np.random.default_rng(0).random((20 * times, 8)))
    return table.add_prefix("method ").add_prefix("set ", axis=0)
