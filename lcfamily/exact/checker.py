"""Check an exported fit in rational arithmetic. Usage: python checker.py FIT.json

This file needs the standard library alone, and can be copied out of the package. Each number in
the JSON file stands for the float64 nearest to it, exactly. A metric is M = ρI + FᵀF with ρ ≥ 0,
so it is positive semidefinite whatever the file holds. With zᵢ = marginᵢ − yᵢfᵢ, each problem is

    minimise  regulariser + Σ max(loᵢzᵢ, hiᵢzᵢ) + offset

    "hyperplane":  ½ wᵀMw,   fᵢ = w·xᵢ + b
    "regions":     (λ/2)‖w‖² + ½ Σ_l (w − w_l)ᵀM_l(w − w_l),   fᵢ = w_lᵀM_l xᵢ for xᵢ in region l

The objective at the file's point is an upper bound on the optimum, and the dual objective at its
multipliers, once they are made feasible, is a lower bound: proofs/weak-duality.md.
"""

import json
import math
import sys
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = "lcfamily-exact-1"
MOST_NUMBERS = 2_000_000
"""The most numbers in a file."""
MOST_UNSHRUNK_FEATURES = 200
"""The most features where ρ = 0, since the fractions of an exact solve grow with them."""

Vector = list[Fraction]


class Bounds(NamedTuple):
    """lower ≤ optimum ≤ upper, exactly."""

    lower: Fraction
    upper: Fraction

    @property
    def gap(self) -> float:
        size = max(abs(self.lower), abs(self.upper))
        return float((self.upper - self.lower) / size) if size else 0.0


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def dot(a: Vector, b: Vector) -> Fraction:
    """Σ aᵢbᵢ, summed as integers over one denominator, since reducing each term is slow."""
    ratios = zip(map(Fraction.as_integer_ratio, a), map(Fraction.as_integer_ratio, b), strict=True)
    terms = [(p * r, q * s) for (p, q), (r, s) in ratios if p and r]
    common = math.lcm(*{below for _, below in terms})
    return Fraction(sum(above * (common // below) for above, below in terms), common)


def combine(weights: Vector, rows: list[Vector], size: int) -> Vector:
    """Σ weightsᵢ rowsᵢ."""
    used = [row for weight, row in zip(weights, rows, strict=True) if weight]
    nonzero = [weight for weight in weights if weight]
    return [dot(nonzero, [row[j] for row in used]) for j in range(size)]


def times(metric: dict, v: Vector) -> Vector:
    """Mv."""
    require(metric["rho"] >= 0, "a metric has rho < 0")
    weights = [metric["rho"], *(dot(row, v) for row in metric["F"])]
    return combine(weights, [v, *metric["F"]], len(v))


def inverse_form(metric: dict, v: Vector, hint: Vector) -> Fraction:
    """At least vᵀM⁻¹v. For any t with v = Fᵀt + r, that is at most ‖t‖² + ‖r‖²/ρ."""
    F, rho = metric["F"], metric["rho"]
    if rho:
        t = [dot(row, hint) for row in F]  # any hint is safe, and M⁻¹v is the best
    else:
        require(
            len(v) <= MOST_UNSHRUNK_FEATURES, f"rho = 0 allows {MOST_UNSHRUNK_FEATURES} features"
        )
        t = []
        for j in range(len(F)):  # F is upper triangular, so this solves Fᵀt = v
            t.append((v[j] - dot(t, [row[j] for row in F[:j]])) / F[j][j])
    r = combine([Fraction(1), Fraction(-1)], [v, combine(t, F, len(v))], len(v))
    require(rho > 0 or not any(r), "a metric with rho = 0 is not triangular and regular")
    return dot(t, t) + (dot(r, r) / rho if rho else 0)


def feasible(problem: dict) -> Vector:
    """The multipliers, moved into their box and, with an intercept, onto yᵀα = 0."""
    y, lo, hi = problem["y"], problem["lo"], problem["hi"]
    alpha = [min(max(a, low), high) for a, low, high in zip(problem["alpha"], lo, hi, strict=True)]
    if problem.get("b") is not None:
        excess = dot(y, alpha)
        for i, old in enumerate(alpha):
            alpha[i] = min(max(old - y[i] * excess, lo[i]), hi[i])
            excess += y[i] * (alpha[i] - old)
        require(excess == 0, "no multipliers in the box have yᵀα = 0")
    return alpha


def hyperplane(problem: dict, signed: Vector) -> tuple[Vector, Fraction, Fraction]:
    """The decision values, twice the regulariser, and the dual's quadratic term."""
    X, w, metric = problem["X"], problem["w"], problem["metric"]
    f = [dot(w, x) + (problem.get("b") or 0) for x in X]
    v = combine(signed, X, len(w))
    return f, dot(w, times(metric, w)), inverse_form(metric, v, problem["hint"])


def regions(problem: dict, signed: Vector) -> tuple[Vector, Fraction, Fraction]:
    """As `hyperplane`. With v_l = Σ αᵢyᵢxᵢ over region l: ‖Σ M_l v_l‖²/λ + Σ v_lᵀM_l v_l."""
    X, w, lam, region = problem["X"], problem["w"], problem["lam"], problem["region"]
    require(lam > 0 and "b" not in problem, "regions need lam > 0, and have no intercept")
    regulariser, quadratic, normals, pulls = lam * dot(w, w), Fraction(0), {}, []
    members = defaultdict(list)
    for i, label in enumerate(region):
        members[label].append(i)
    for label, (metric, w_l) in enumerate(zip(problem["metrics"], problem["w_local"], strict=True)):
        offset = [p - q for p, q in zip(w, w_l, strict=True)]
        regulariser += dot(offset, times(metric, offset))
        normals[label] = times(metric, w_l)
        v = combine([signed[i] for i in members[label]], [X[i] for i in members[label]], len(w))
        pulls.append(times(metric, v))
        quadratic += dot(v, pulls[-1])
    pull = combine([Fraction(1)] * len(pulls), pulls, len(w))
    f = [dot(normals[r], x) for r, x in zip(region, X, strict=True)]
    return f, regulariser, quadratic + dot(pull, pull) / lam


def bound(problem: dict) -> Bounds:
    """Bound one problem's optimum."""
    y, margin, lo, hi = (problem[name] for name in ("y", "margin", "lo", "hi"))
    require(all(abs(label) == 1 for label in y), "a label is not ±1")
    require(all(low <= high for low, high in zip(lo, hi, strict=True)), "a box has lo > hi")
    alpha = feasible(problem)
    kind = {"hyperplane": hyperplane, "regions": regions}[problem["kind"]]
    f, regulariser, quadratic = kind(problem, [a * s for a, s in zip(alpha, y, strict=True)])
    z = [m - label * value for m, label, value in zip(margin, y, f, strict=True)]
    loss = sum(max(low * at, high * at) for low, high, at in zip(lo, hi, z, strict=True))
    return Bounds(
        dot(alpha, margin) - quadratic / 2 + problem["offset"],
        regulariser / 2 + loss + problem["offset"],
    )


def parse(text: str) -> Any:
    """JSON with every number as a fraction."""
    require(text.count(",") <= MOST_NUMBERS, f"it holds over {MOST_NUMBERS:,} numbers")

    def exact(number: str) -> Fraction:
        return Fraction(float(number))  # NaN and infinity raise here

    return json.loads(text, parse_float=exact, parse_int=exact, parse_constant=exact)


def verify(path: str | Path) -> list[Bounds]:
    """Exact bounds for each problem in the file. Raises ValueError unless they prove its claims."""
    try:
        fit = parse(Path(path).read_text(encoding="utf-8"))
        require(fit["format"] == FORMAT, f"its format is not {FORMAT}")
        require(len(fit["problems"]) > 0, "it holds no problem")
        found = [bound(problem) for problem in fit["problems"]]
        for number, (problem, bounds) in enumerate(zip(fit["problems"], found, strict=True)):
            lower, upper = problem["claim"]
            proven = lower <= bounds.lower and bounds.upper <= upper
            shown = f"{float(bounds.lower):.17g} and {float(bounds.upper):.17g}"
            require(proven, f"problem {number} claims more than its proven bounds, {shown}")
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        reason = error if isinstance(error, ValueError) else f"it is malformed ({error!r})"
        raise ValueError(f"{path} is not a valid certificate: {reason}") from error
    return found


if __name__ == "__main__":
    require(len(sys.argv) == 2, "usage: python checker.py FIT.json")
    try:
        for each in verify(sys.argv[1]):
            print(
                f"proven: optimum in [{float(each.lower)}, {float(each.upper)}], gap {each.gap:.2g}"
            )
    except (ValueError, OSError) as failure:
        sys.exit(str(failure))
