"""proofs/expected-loss.md"""

from itertools import product

import numpy as np
import pytest
import sympy as sp

from lcfamily import PStableHash
from tests.proofs.common import assert_identity, matrix


def test_the_expectation_by_enumeration():
    first, second, share = sp.symbols("p0 p1 h")
    mass, chance = [first, second, 1 - first - second], [share, 1 - share]
    collides, loss = matrix("i", 2, 3), matrix("loss", 3)
    mean = sum(
        chance[h] * mass[i] * mass[j] * (collides[h, i] * loss[i] + collides[h, j] * loss[j]) / 2
        for h, i, j in product(range(2), range(3), range(3))
    )
    weight = collides.T * sp.Matrix(chance)
    assert_identity(mean, sum(mass[i] * weight[i] * loss[i] for i in range(3)))


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("m", [None, 3])
def test_the_mean_over_real_hashes_and_samples(p, m):
    atoms, y = np.array([[0.2, 0.1], [1.0, -1.0], [4.0, 3.0]]), np.array([1, -1, -1])
    mass, loss = np.array([0.5, 0.3, 0.2]), np.maximum(1 - y * (atoms @ [0.5, 0.2]), 0)
    points, draws = np.vstack([[0.0, 0.0], atoms]), 50_000
    values = PStableHash(draws, 1.5, p, m, random_state=0).fit(points).hashes(points)
    samples = np.random.default_rng(0).choice(3, size=(4, draws), p=mass)
    losses = ((values[1:] == values[0])[samples, np.arange(draws)] * loss[samples]).mean(axis=0)

    def error(modulus):
        distances = np.linalg.norm(atoms, ord=p, axis=1)
        weight = PStableHash(1, 1.5, p, modulus).collision_probability(distances)
        return abs(losses.mean() - mass @ (weight * loss)) / (losses.std() / np.sqrt(draws))

    assert error(m) < 4 < error(None if m else 3)


def test_it_fails_for_a_classifier_that_knows_the_hash():
    points = np.array([[0.0], [1.0]])
    query, point = PStableHash(50_000, 1.0, random_state=0).fit(points).hashes(points)
    loss = np.where(query == point, 1, -1) != 1
    chance = PStableHash(1, 1.0).collision_probability([1.0])[0]
    assert ((query == point) * loss).mean() == 0
    assert chance * loss.mean() == pytest.approx(chance * (1 - chance), abs=0.004)


def test_no_function_of_distance_serves_for_the_automatic_width():
    mass, weight = np.array([0.75, 0.25]), np.zeros(2)
    for i, j in product(range(2), repeat=2):
        chance = PStableHash(n_hashes=1).fit([[i], [j]]).collision_probability([0.5])[0]
        weight += mass[i] * mass[j] * chance * np.bincount([i, j], minlength=2) / 2 / mass
    P = PStableHash(1, 0.5).collision_probability([0.5])[0]
    np.testing.assert_allclose(weight, [(3 + P) / 4, (1 + 3 * P) / 4], rtol=1e-12)
    np.testing.assert_array_equal(weight.round(2), [0.84, 0.53])
