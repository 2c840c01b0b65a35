import ast
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lcfamily import LCPSVM, LSC, LSSVM, MCVSVM, SVM, ExpectedLSSVM
from lcfamily.exact import checker, export, verify
from tests.support import blobs, every_method, three_blobs, two


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.json"


def assert_exported_tightly(model, X, y, path, weight=None):
    found = export(model.fit(X, y, weight), X, y, path, weight)
    assert verify(path) == found
    for bounds, certificate in zip(found, model.certificates_, strict=True):
        assert bounds.lower <= bounds.upper
        assert bounds.gap < 1e-9
        assert float(bounds.upper) == pytest.approx(certificate.primal, rel=1e-9)


@every_method
@pytest.mark.parametrize("data", [blobs, three_blobs])
@pytest.mark.parametrize("printed", [False, True])
def test_exact_bounds_confirm_the_certificates(method, data, printed, path):
    if method is ExpectedLSSVM:
        pytest.skip("its kernel is never linear")
    X, y = data()
    model = (method.paper if printed else method)(C=3.0, tol=1e-10)
    assert_exported_tightly(model, X, y, path, weight=np.arange(len(y)) % 4)


@pytest.mark.filterwarnings("ignore::lcfamily.DiscardedSignalWarning")
@pytest.mark.parametrize(
    "model", [LCPSVM(), MCVSVM.paper(), LSSVM.paper(), LSC(fit_intercept=False)], ids=repr
)
def test_few_samples(model, path):
    X = np.random.default_rng(0).normal(size=(10, 30))
    assert_exported_tightly(model.set_params(tol=1e-10), X, np.arange(10) % 2, path)


def test_several_labels_with_a_constant_one(path):
    X, y = blobs()
    assert_exported_tightly(MCVSVM(tol=1e-10), X, np.column_stack([y > 0, y > 5]), path)


def test_two_points_bracket_exactly_one_half(path):
    [bounds] = export(SVM(C=10).fit(*two()), *two(), path)
    assert bounds.lower <= Fraction(1, 2) <= bounds.upper


@pytest.mark.parametrize("model", [LCPSVM(), MCVSVM.paper(C=30.0), LSSVM(n_partitions=1)], ids=repr)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_tampered_solution_fails_or_gives_a_wider_bound(model, path, data):
    X, y = (part[::4] for part in blobs())
    [honest] = export(model.set_params(tol=1e-10).fit(X, y), X, y, path)
    fit = json.loads(path.read_text())
    problem = fit["problems"][0]
    values = problem[data.draw(st.sampled_from(["w", "alpha"]))]
    values[data.draw(st.integers(0, len(values) - 1))] += data.draw(st.floats(-100, 100))
    problem["claim"] = [-1e300, 1e300]
    path.write_text(json.dumps(fit))
    [tampered] = verify(path)
    assert tampered.lower <= honest.upper
    assert tampered.upper >= honest.lower


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: p["claim"].__setitem__(0, p["claim"][1]), "claims more"),
        (lambda p: p.update(b=p["b"] + 0.5), "claims more"),
        (lambda p: p.update(alpha=[2 * a for a in p["alpha"]]), "claims more"),
        (lambda p: p.update(hi=[2 * c for c in p["hi"]]), "claims more"),
        (lambda p: p["metric"].update(F=[]), "claims more"),
        (lambda p: p["metric"].update(rho=-1.0), "rho < 0"),
        (lambda p: p["y"].__setitem__(0, 2), "±1"),
        (lambda p: p["lo"].__setitem__(0, 99), "lo > hi"),
        (lambda p: p["X"][0].pop(), "shorter"),
        (lambda p: p["w"].__setitem__(0, float("nan")), "NaN"),
        (lambda p: p.pop("margin"), "malformed"),
    ],
)
def test_a_tampered_file_fails(path, change, message):
    export(LCPSVM().fit(*blobs()), *blobs(), path)
    fit = json.loads(path.read_text())
    change(fit["problems"][0])
    path.write_text(json.dumps(fit))
    with pytest.raises(ValueError, match=message):
        verify(path)


@pytest.mark.slow
def test_the_checker_runs_on_the_standard_library_alone(path):
    export(MCVSVM().fit(*blobs()), *blobs(), path)
    command = [sys.executable, "-I", "-S", checker.__file__, path]
    assert subprocess.check_output(command, text=True).startswith("proven: optimum in [")
    source = Path(checker.__file__).read_text(encoding="utf-8")
    assert not any(
        isinstance(n, ast.Constant) and type(n.value) is float and n.value
        for n in ast.walk(ast.parse(source))
    )


def test_refusals_leave_an_existing_file_alone(path):
    X, y = blobs()
    path.write_text("earlier")
    for arguments, message in [
        ((SVM(kernel="rbf").fit(X, y), X, y), "kernel='linear'"),
        ((SVM().fit(X, y), X[::-1], y), "pass the X, y"),
        ((SVM().fit(X, y), X[1:], y[1:]), "pass the X, y"),
        ((SVM().fit(X, y), np.ones((700_000, 3)), np.arange(700_000) % 2), "limit is 2,000,000"),
    ]:
        with pytest.raises(ValueError, match=message):
            export(*arguments, path)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("method", [MCVSVM, LSSVM.paper])
def test_a_rough_fit_keeps_its_own_gap(method, path):
    X = np.random.default_rng(0).normal(size=(1500, 4)) * [1, 2, 3, 4]
    y = X[:, 0] + X[:, 1] * X[:, 2] > 0
    model = method(C=10.0, tol=0.05).fit(X, y)
    [bounds] = export(model, X, y, path)
    assert bounds.gap > 1e-6
    assert bounds.gap == pytest.approx(model.certificate_.gap, rel=1e-3)
