"""proofs/lsc-vc-bound.md"""

from itertools import combinations, product

import numpy as np
import pytest
import sympy as sp

from lcfamily import LSC
from tests.proofs.common import TOL, Slabs


def vc_dimension(labellings):
    n = len(next(iter(labellings)))
    return max(
        size
        for size in range(n + 1)
        for subset in combinations(range(n), size)
        if len({tuple(f[i] for i in subset) for f in labellings}) == 2**size
    )


def half_lines(n):
    return {tuple((i >= cut) ^ flip for i in range(n)) for cut in range(n) for flip in (0, 1)}


@pytest.mark.parametrize(("sizes", "expected"), [((4, 4), 4), ((3, 3, 3), 6), ((1, 4), 3)])
def test_dimensions_add_over_regions(sizes, expected):
    local = [half_lines(n) for n in sizes]
    glued = {sum(parts, ()) for parts in product(*local)}
    assert vc_dimension(glued) == sum(map(vc_dimension, local)) == expected


def test_lsc_reaches_the_bound_and_no_more():
    model = LSC(C=100, partition=Slabs((0.0,)), tol=TOL)
    X = np.array([[-2.0], [-1.0], [1.0], [2.0]])
    for y in product([-1, 1], repeat=4):
        if len(set(y)) == 2:
            assert model.fit(X, y).score(X, y) == 1
    X, y = np.vstack([X, [3.0]]), [1, -1, 1, -1, 1]
    assert model.fit(X, y).score(X, y) == 0.8


def test_a_free_width_shatters_any_number_of_points():
    for bits in product([0, 1], repeat=6):
        r = 1 / sum(sp.Rational(bit, 2**i) for i, bit in enumerate([*bits, 1], start=1))
        assert tuple(sp.floor(2**i / r) % 2 for i in range(1, 7)) == bits
