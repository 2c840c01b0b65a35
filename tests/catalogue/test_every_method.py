"""What each method of the catalogue has. They are found by themselves."""

import ast
import inspect
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import parametrize_with_checks

from lcfamily import PieceError, catalogue, compare
from lcfamily.cli import main
from lcfamily.study import default_grid
from lcfamily.testing import check_method
from tests.model.common import solved
from tests.support import blobs, both_kernels, noisy, queries, three_blobs

ROOT = Path(__file__).parents[2]
ALL = [getattr(catalogue, name) for name in catalogue.__all__]
CLASSIFIERS = [cls for cls in ALL if is_classifier(cls())]
every_method = pytest.mark.parametrize("cls", ALL)


def made(cls, kernel, **params):
    if cls is catalogue.ElasticNetSVM and kernel != "linear":
        pytest.skip("the 1-norm has no kernel form")
    return cls(kernel=kernel, **params)


def example(model, X, y):
    """Data of the method's own kind, for labels ±1."""
    labels = np.where(np.arange(len(y)) % 5 == 4, -1, y > 0) if semi(model) else y
    target = y + X[:, 0] if is_regressor(model) else labels
    return {"X": X + np.array([3, 0, 0]), "y": target, "side": np.abs(X[:, :2])}


def semi(model):
    return getattr(model, "semi_supervised", False)


def values(model):
    return getattr(model, "decision_function", model.predict)(queries() + np.array([3, 0, 0]))


@every_method
@both_kernels
@settings(max_examples=max(settings().max_examples // 7, 2))
@given(seed=st.integers(0, 10**6), data=st.data())
def test_primal_dual_and_certificate_agree_across_its_grid(cls, kernel, seed, data):
    model = made(cls, kernel, tol=1e-6)
    grid = {name: each for name, each in default_grid(model).items() if name != "gamma"}
    assert grid
    if kernel == "linear" and cls in (catalogue.NuSVM, catalogue.ParametricMarginTwinSVM):
        grid = {name: [0.9] for name in grid}  # a smaller ν is refused where the classes overlap
    model.set_params(**data.draw(st.sampled_from(list(ParameterGrid(grid)))))
    X, y = noisy(30, 3, seed)
    y[:4] = 1, -1, 1, -1
    given = example(model, X + y[:, None] / 2, y) | {"sample_weight": 1 + np.arange(30) % 3}
    bounds = model.fit(**given).certificate_
    for problem in (model.primal(**given), model.dual(**given)):
        slack = 1e-7 * max(abs(bounds.primal), 0.1)  # for the solver's own accuracy
        assert bounds.dual - slack <= solved(problem) <= bounds.primal + slack


@every_method
def test_weights_equal_repeated_rows_in_any_order_and_it_pickles(cls):
    model, weight = cls(tol=1e-7), np.arange(60) % 3
    given, rows = example(model, *blobs()), np.arange(60).repeat(weight)[::-1]
    expected = values(clone(model).fit(**{name: each[rows] for name, each in given.items()}))
    model = pickle.loads(pickle.dumps(model.fit(**given, sample_weight=weight)))
    assert np.ptp(expected) > 0.1
    np.testing.assert_allclose(values(model), expected, atol=1e-4)


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_defaults_classify_three_classes_without_any_extra_rows(cls):
    X, y = three_blobs()
    assert cls().fit(X, y, side=X).score(X, y) > 0.8


def test_a_study_tunes_them_on_their_grids():
    methods = {cls.__name__: cls(gamma=0.3) for cls in (catalogue.TwinSVM, catalogue.NuSVM)}
    study = compare(methods, {"d": blobs()}, cv=2, inner_cv=2)
    assert {name for params in study.folds["params"] for name in params} == {"ridge", "share"}
    assert study.table.min(axis=None) > 0.7


@pytest.mark.parametrize("cls", [cls for cls in ALL if cls is not catalogue.SVMPlus])
def test_the_command_line_knows_its_name(cls, tmp_path, capsys):
    given = example(cls(), *blobs())
    y = given["y"] if is_regressor(cls()) else blobs()[1]
    np.savetxt(tmp_path / "d.csv", np.column_stack([given["X"], y]), delimiter=",")
    main(["solve", str(tmp_path / "d.csv"), "--target", "last", "--method", cls.__name__.lower()])
    assert "within tol" in capsys.readouterr().out


def test_what_a_method_cannot_do_is_said():
    with pytest.raises(ValueError, match="needs side data: pass side="):
        catalogue.SVMPlus().fit(*blobs())
    with pytest.raises(PieceError, match="kernel='linear'"):
        catalogue.ElasticNetSVM(kernel="rbf").fit(*blobs())
    with pytest.raises(ValueError, match=r"nu=0\.5 must be above 0, and here at most 0\.333"):
        catalogue.NuSVM(nu=0.5).fit(*three_blobs())
    for cls in (catalogue.NuSVM, catalogue.ParametricMarginTwinSVM):
        with pytest.raises(ValueError, match="overlap more than nu allows"):
            cls(nu=0.1, kernel="linear").fit(*noisy(100, 2))


@every_method
def test_it_is_short_and_uses_only_public_parts(cls):
    tree = ast.parse(inspect.getsource(cls))
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_") or node.attr.startswith("__")
    for method in (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)):
        assert method.end_lineno - method.lineno <= 15


@pytest.mark.slow
def test_the_manuals_page_is_up_to_date():
    page = runpy.run_path(ROOT / "docs" / "write_catalogue.py")["page"]()
    assert (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8") == page


@every_method
@pytest.mark.slow
def test_check_method_finds_nothing(cls):
    assert check_method(cls(), tries=8).informative


@parametrize_with_checks([catalogue.TwinSVM(), catalogue.NuSVR(), catalogue.SVDD()])
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)
