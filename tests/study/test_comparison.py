import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lcfamily import SVM, compare
from lcfamily.datasets import embedded_datasets
from tests.support import blobs, three_blobs


def test_scores_are_cross_validation_on_shared_folds():
    sets = {"z": blobs(), "a": three_blobs()}
    study = compare({"ours": SVM(), "libsvm": SVC(kernel="linear", tol=1e-8)}, sets, cv=3)
    assert (list(study.table.index), list(study.table.columns)) == (["z", "a"], ["ours", "libsvm"])
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    for name, (X, y) in sets.items():
        expected = cross_val_score(make_pipeline(StandardScaler(), SVM()), X, y, cv=folds).mean()
        np.testing.assert_allclose(study.table.loc[name], expected)
    assert (study.gaps["ours"] < 1e-4).all()
    assert study.gaps["libsvm"].isna().all()


def test_text_columns_and_missing_values():
    y = np.arange(40) % 2
    X = pd.DataFrame({"colour": np.array(["red", "blue"])[y], "size": [1.0, np.nan, 2.0, 2.0] * 10})
    X.loc[0, "colour"] = None
    assert compare({"SVM": SVM()}, {"mixed": (X, y)}).table.iloc[0, 0] > 0.9


def test_too_small_a_class_is_named():
    with pytest.raises(ValueError, match="In three, class 2 has 6 rows"):
        compare({"SVM": SVM()}, {"three": three_blobs()}, cv=7)


def test_embedded_sets_are_learnable():
    study = compare({"SVM": SVM()}, embedded_datasets(), cv=2)
    assert len(study.table) == 5
    assert (study.table["SVM"] > 0.7).all()
