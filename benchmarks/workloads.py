"""The data that the speed benchmark runs on: public sets, and generated hard cases."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize

import lcfamily

FILES = {
    "a9a": "libsvm/a9a",
    "w8a": "libsvm/w8a",
    "ijcnn1": "mat/ijcnn1.mat",
    "cod-rna": "mat/cod-rna_scaled.mat",
    "letter": "libsvm/letter.scale",
}
STANDARDISED = {
    "skin": "csv/Skin_NonSkin.txt",
    "heart": "libsvm/heart_scale",
    "sonar": "uci/sonar.csv",
    "ionosphere": "uci/ionosphere.csv",
    "pima": "uci/pima-indians-diabetes.csv",
    "german": "libsvm/german.numer",
    "wine": "uci/wine.csv",
    "australian": "mat/australian.mat",
    "banana": "keel-noheader/banana.dat",
    "phoneme": "keel-noheader/phoneme.dat",
    "spambase": "keel-noheader/spambase.dat",
    "splice": "libsvm/splice",
    "pendigits": "libsvm/pendigits",
    "svmguide1": "libsvm/svmguide1",
    "phishing": "csv/phishing.csv.gz",
}


def noisy_labels(scores, random, positive=0.5, noise=0.5):
    scores = scores / scores.std() + noise * random.normal(size=len(scores))
    return np.where(scores > np.quantile(scores, 1 - positive), 1, -1)


def generated(kind, n, d):
    random = np.random.default_rng(n + d)
    if kind == "text":  # Zipf-distributed words, 60 a row, weighted by rarity
        columns = (d ** random.random(60 * n)).astype(np.int32) - 1
        rows = np.repeat(np.arange(n, dtype=np.int32), 60)
        X = normalize(sparse.csr_matrix((np.log(columns + 2.0), (rows, columns)), shape=(n, d)))
        return X, noisy_labels(X @ random.normal(size=d), random)
    X = random.normal(size=(n, d))
    if kind == "classes":
        return X, np.argmax(X @ random.normal(size=(d, 5)) + random.normal(size=(n, 5)), axis=1)
    if kind == "curved":
        return X, noisy_labels(
            X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:].mean(axis=1), random
        )
    y = noisy_labels(X @ random.normal(size=d), random, 0.02 if kind == "imbalanced" else 0.5)
    if kind == "ill-conditioned":
        X = X * np.geomspace(30, 0.03, d) @ np.linalg.qr(random.normal(size=(d, d)))[0]
    return X, y


@cache
def load(folder: Path, name: str, rows: int | None = None):
    """A set by name, or as "kind NxD". "letter A-M" and "mnist odd" have two classes."""
    kind, _, detail = name.partition(" ")
    if kind == "mnist":
        table = pd.read_csv(folder / "csv/mnist_5k.csv.gz", header=None).to_numpy()
        X, y = table[:, :-1] / 255, table[:, -1] % 2 if detail else table[:, -1]
    elif kind in FILES or kind in STANDARDISED:
        X, y = lcfamily.read_dataset(folder / (FILES | STANDARDISED)[kind], "last")
        if sparse.issparse(X):
            X = sparse.csr_matrix(X) if kind in ("a9a", "w8a") else X.toarray()
        if kind in STANDARDISED:
            X = StandardScaler().fit_transform(X)
        y = y <= np.median(np.unique(y)) if detail else y
    else:
        X, y = generated(kind, *map(int, detail.split("x")))
    order = np.random.default_rng(0).permutation(len(y))[:rows]
    X, codes = X[order], np.unique(y[order], return_inverse=True)[1]
    if sparse.issparse(X):  # the peers take 32-bit indices only
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        X.sort_indices()
    return X, 2.0 * codes - 1 if codes.max() == 1 else codes
