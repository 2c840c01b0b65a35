"""Optimal values and decision values that were computed independently of this package."""

import json
from pathlib import Path

import numpy as np
import pytest

import lcfamily
from tests.support import Quadrants, optimum

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())
X, Y, QUERIES = (np.array(REFERENCE[name]) for name in ("X", "y", "queries"))

every_case = pytest.mark.parametrize(
    "case",
    REFERENCE["cases"],
    ids=lambda case: "-".join(map(str, [case["method"], *case["params"].values()])),
)


def build(case, **params):
    if case["method"] == "LSSVM":
        params |= {"partition": Quadrants(), "n_partitions": 1}
    return getattr(lcfamily, case["method"])(**case["params"], **params)


@every_case
@pytest.mark.parametrize("side", ["primal", "dual"])
@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("CLARABEL", {}),
        ("ECOS", {}),
        ("OSQP", {"eps_abs": 1e-8, "eps_rel": 1e-8, "max_iter": 10**5}),
    ],
)
def test_statement_has_the_reference_optimum(case, side, solver, options):
    problem = getattr(build(case), side)(X, Y)
    assert optimum(problem, solver, **options) == pytest.approx(case["optimum"], rel=1e-6)


@every_case
@pytest.mark.parametrize("solver", ["auto", "CLARABEL", "OSQP", "ECOS"])
def test_fit_has_the_reference_optimum_and_decisions(case, solver):
    model = build(case, solver=solver, tol=1e-9).fit(X, Y)
    assert model.certificate_.primal == pytest.approx(case["optimum"], rel=1e-8)
    assert model.certificate_.dual == pytest.approx(case["optimum"], rel=1e-8)
    np.testing.assert_allclose(model.decision_function(QUERIES), case["decision"], atol=1e-5)
