from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from lcfamily.exact.checker import clipped
from lcfamily.exact.simplex import Infeasible, step


def system(seed):
    """Small integers, so that many such systems are degenerate and many have no solution."""
    random = np.random.default_rng(seed)
    A = random.integers(-2, 3, (4, 5)) * (random.random((4, 5)) < 0.6)
    ends = np.sort(random.choice([-3, -1, 0, 1, 2], (4, 2))).astype(float)
    ends[random.random(4) < 0.3, 1] = np.inf
    limits = random.choice([0, 1, 2**20, np.inf], (5, 2)) * [-1, 1]
    return A, ends, limits


def exactly(ends):
    return tuple(Fraction(end) if np.isfinite(end) else None for end in ends)


def test_it_finds_a_step_just_where_a_linear_programme_does():
    outcomes = []
    for A, ends, limits in map(system, range(150)):
        forms = [{j: Fraction(int(a)) for j, a in enumerate(row) if a} for row in A]
        constraints = [*zip(forms, map(exactly, ends), strict=True)]
        ranges = dict(enumerate(map(exactly, limits)))
        most = np.r_[ends[:, 1], -ends[:, 0]].clip(max=1e9)
        outcomes.append(linprog(np.zeros(5), np.r_[A, -A], most, bounds=limits).success)
        if not outcomes[-1]:
            with pytest.raises(Infeasible):
                step(constraints, ranges)
            continue
        found = step(constraints, ranges)
        for form, own in [*constraints, *(({j: 1}, own) for j, own in ranges.items())]:
            value = sum(a * found.get(j, 0) for j, a in form.items())
            assert clipped(value, *own) == value
    assert 30 < sum(outcomes) < 120
