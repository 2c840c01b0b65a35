"""The checker on files that are written by hand, by the release, or tampered with."""

import ast
import json
import re
import runpy
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lcfamily.exact import Bounds, checker, describe, verify

# Commit f2fea5e wrote these for 12 generated rows, and c82de58 the early ones, which have no
# `offset` or `hint`. `bounds.json` has what the checkers of those commits gave.
RELEASED = Path(__file__).with_name("released")
BOUNDS = json.loads((RELEASED / "bounds.json").read_text())
WIDE = [-1e300, 1e300]


def released(name):
    return json.loads((RELEASED / f"{name}.json").read_text())


def by_hand():
    """minimise  x² + max(−d, 2d) + ⅓ + 4y   for d = x − 3,   subject to  x + y = 1,  y ≥ −½.

    The optimum is 25/12, at x = 3/2.
    """
    rows = [
        [0, [1], 0, 2, 0, 0],
        [[0], [1], -3, 0, 0, 0],
        [3, [1], 0, 0, -1, 2],
        [[1], [4], "1/3", 0, 1, 1],
        [0, [1, 1], -1, 0, None, None],
        [[1], [1], 0.5, 0, None, 0],
    ]
    problem = {"point": {"x": [1.5], "y": [-0.5]}, "multipliers": [3, 0, -1, 1, -2, -2]}
    return {"format": "lcfamily-exact-2", "problems": [problem | {"rows": rows, "claim": [2, 2.1]}]}


def saved(fit, tmp_path):
    (path := tmp_path / "fit.json").write_text(json.dumps(fit))
    return path


def put(*keys):
    """Sets the place at all but the last key to the last."""

    def change(problem):
        for key in keys[:-2]:
            problem = problem[key]
        problem[keys[-2]] = keys[-1]

    return change


def test_a_problem_solved_by_hand(tmp_path):
    fit = by_hand()
    assert verify(saved(fit, tmp_path)) == [(Fraction(25, 12), Fraction(25, 12))]
    fit["problems"][0] |= {"point": {"all": [-1, 2]}, "multipliers": [0, 0, 2, 1, -2, -2]}
    fit["problems"][0]["claim"] = WIDE
    [bounds] = verify(saved(fit, tmp_path))
    assert bounds == (Fraction(-14, 3), Fraction(40, 3))
    assert bounds.gap == 1.35
    assert "variables: 2, squares: 1, kinks: 1, constraints: 2" in describe(saved(fit, tmp_path))


def test_a_constraint_from_above_is_counted(tmp_path):
    (fit := by_hand())["problems"][0]["rows"][5] = [[1], [-1], -0.5, 0, 0, None]
    fit["problems"][0]["multipliers"][5] = 2
    assert "kinks: 1, constraints: 2" in describe(saved(fit, tmp_path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (put("claim", [2.0834, 3]), r"claims more .* \[2.0833333333333333, 2.0833333333333334\]"),
        (put("claim", [2, 2.0833]), "claims more"),
        (put("point", "x", [1.5 + 2**-50]), "breaks a constraint"),
        (put("point", "x", [1.5 - 2**-50]), "breaks a constraint"),
        (put("point", {"x": [2], "y": [-1]}), "breaks a constraint"),
        (put("multipliers", 0, 3 + 2**-50), "leave a variable a slope"),
        (put("multipliers", 5, -2 + 2**-50), "leave a variable a slope"),
        (put("multipliers", [4, 0, -2, 1, -2, -2]), "outside its bounds"),
        (put("multipliers", [6, 0, -1, 1, -5, 1]), "outside its bounds"),
        (put("multipliers", [2, 1, -1, 1, -2, -2]), "outside its bounds"),
        (put("multipliers", [3, 0, -1, 1, -2]), "one multiplier for each row"),
        (put("rows", 0, 3, -2), "square < 0"),
        (put("rows", 2, 4, 3), "lo > hi"),
        (put("rows", 2, 0, 4), "no earlier value"),
        (put("rows", 1, 0, [-1]), "no earlier value"),
        (put("rows", 4, 0, [0, 6]), "no earlier value"),
        (put("rows", 4, 0, [0, -1]), "no earlier value"),
        (put("rows", 1, 0, [0.5]), "not whole"),
        (put("rows", 1, 1, [1, 1]), "longer"),
        (put("rows", 3, 2, "1/0"), "malformed"),
        (put("rows", 3, 2, float("inf")), "malformed"),
        (lambda problem: problem.pop("rows"), "malformed"),
    ],
)
def test_a_tampered_file_fails(change, message, tmp_path):
    change((fit := by_hand())["problems"][0])
    with pytest.raises(ValueError, match=message):
        verify(saved(fit, tmp_path))


def test_other_files_are_refused(tmp_path, monkeypatch):
    for change, message in [({"format": "other"}, "its format"), ({"problems": []}, "no problem")]:
        with pytest.raises(ValueError, match=message):
            verify(saved(by_hand() | change, tmp_path))
    monkeypatch.setattr(checker, "MOST_UNSHRUNK_FEATURES", 1)
    with pytest.raises(ValueError, match="too many features"):
        verify(RELEASED / "unshrunk.json")
    verify(RELEASED / "metric.json")
    monkeypatch.setattr(checker, "MOST_NUMBERS", 20)
    with pytest.raises(ValueError, match="over 20 numbers"):
        verify(saved(by_hand(), tmp_path))


@pytest.mark.parametrize("name", BOUNDS)
def test_a_released_file_gives_the_very_same_bounds(name):
    found = verify(RELEASED / f"{name}.json")
    assert [[str(end) for end in bounds] for bounds in found] == BOUNDS[name]


@pytest.mark.parametrize("name", BOUNDS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_tampered_solution_in_a_released_file_gives_wider_bounds(name, tmp_path, data):
    fit, (lower, upper) = released(name), map(Fraction, BOUNDS[name][0])
    problem = fit["problems"][0]
    values = problem[data.draw(st.sampled_from(["alpha", "w"]))]
    values[data.draw(st.integers(0, len(values) - 1))] += data.draw(st.floats(-3, 3))
    problem["claim"] = WIDE
    tampered = verify(saved(fit, tmp_path))[0]
    assert tampered.lower <= upper
    assert tampered.upper >= lower


def test_multipliers_that_ignore_the_intercept_prove_no_more(tmp_path):
    problem = (fit := released("svm"))["problems"][0]
    problem |= {"X": [[0, 0]] * 12, "y": [1] * 9 + [-1] * 3, "alpha": problem["hi"], "claim": WIDE}
    [bounds] = verify(saved(fit, tmp_path))
    assert bounds.lower == 6 * Fraction(0.3)  # the optimum, at b = 1, where Σα is twice that


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("metric", lambda p: put("claim", 0, p["claim"][1])(p), "claims more"),
        ("metric", lambda p: p.update(b=p["b"] + 0.5), "claims more"),
        ("metric", lambda p: p.update(alpha=[2 * a for a in p["alpha"]]), "claims more"),
        ("metric", lambda p: p.update(hi=[2 * c for c in p["hi"]]), "claims more"),
        ("metric", put("metric", "F", []), "claims more"),
        ("metric", put("metric", "rho", -1.0), "square < 0"),
        ("metric", put("y", 0, 2), "±1"),
        ("metric", put("lo", 0, 99), "lo > hi"),
        ("metric", lambda p: p["X"][0].pop(), "malformed|shorter|longer"),
        ("metric", lambda p: p["X"].pop(), "length"),
        ("metric", put("w", 0, float("nan")), "NaN"),
        ("metric", lambda p: p.pop("margin"), "malformed"),
        ("metric", put("kind", "other"), "no known kind"),
        ("svm", lambda p: p.update(w=[], w_local=[p["w"]], alpha=[0] * 12, claim=WIDE), "shorter"),
        ("unshrunk", put("metric", "F", 1, 0, 1.0), "outside its bounds"),
        ("unshrunk", lambda p: p["metric"]["F"].pop(), "outside its bounds"),
        ("regions", put("lam", 0), "outside its bounds"),
        ("regions", put("b", 0), "no known kind"),
        ("regions", put("region", 0, -1), "no metric"),
        ("regions", put("region", 0, 0.5), "no metric"),
        ("regions", lambda p: p["w_local"].pop(), "w_local"),
    ],
)
def test_a_tampered_released_file_fails(name, change, message, tmp_path):
    change((fit := released(name))["problems"][0])
    with pytest.raises(ValueError, match=f"valid certificate: .*({message})"):
        verify(saved(fit, tmp_path))


def test_the_output_tells_a_changed_problem_and_claims_no_model(tmp_path):
    fit, honest = released("svm"), describe(RELEASED / "svm.json")
    zeros = {"margin": [0] * 12, "alpha": [0] * 12, "w": [0, 0], "b": 0, "claim": [0, 0]}
    fit["problems"][0] |= zeros
    changed = describe(saved(fit, tmp_path))
    assert changed.startswith("proven: optimum in [0, 0]")
    assert "SVM" not in changed
    assert "not checked: that these are the problems of any" in changed
    digests = [re.search(r"SHA-256 (\w{64})", text)[1] for text in (honest, changed)]
    assert digests[0] != digests[1]
    fit["problems"][0] |= {"margin": [1] * 12, "claim": WIDE}
    assert digests[0] in describe(saved(fit, tmp_path))


@given(st.fractions(), st.integers(-400, 400))
def test_printed_bounds_round_outwards(value, exponent):
    value = (value + Fraction(1, 3**40)) * Fraction(10) ** exponent
    lower, upper = map(Fraction, str(Bounds(value, value)).strip("[]").split(", "))
    assert lower < value < upper <= lower + abs(value) / 10**15


def test_the_command(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["checker.py", str(RELEASED / "svm.json")])
    runpy.run_path(checker.__file__, run_name="__main__")
    assert capsys.readouterr().out == describe(RELEASED / "svm.json") + "\n"
    for arguments, message in [([], "usage"), (["missing.json"], "No such file")]:
        monkeypatch.setattr(sys, "argv", ["checker.py", *arguments])
        with pytest.raises(SystemExit, match=message):
            runpy.run_path(checker.__file__, run_name="__main__")


@pytest.mark.slow
def test_the_checker_runs_on_the_standard_library_alone(tmp_path):
    command = [sys.executable, "-I", "-S", checker.__file__, saved(by_hand(), tmp_path)]
    assert subprocess.check_output(command, text=True).startswith("proven: optimum in [")
    source = Path(checker.__file__).read_text(encoding="utf-8")
    assert not any(
        isinstance(n, ast.Constant) and type(n.value) is float and n.value
        for n in ast.walk(ast.parse(source))
    )
