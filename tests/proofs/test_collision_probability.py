"""proofs/collision-probability.md"""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate

from lcfamily import PStableHash
from tests.proofs.common import assert_identity

z, t, s, a, omega = sp.symbols("z t s a omega", positive=True)
GAUSS, CAUCHY = sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi), 1 / (sp.pi * (1 + z**2))
CLOSED = {
    2: sp.erf(t / sp.sqrt(2)) - 2 * (1 - sp.exp(-(t**2) / 2)) / (sp.sqrt(2 * sp.pi) * t),
    1: 2 * sp.atan(t) / sp.pi - sp.log(1 + t**2) / (sp.pi * t),
}


@pytest.mark.parametrize(("p", "density"), [(2, GAUSS), (1, CAUCHY)])
def test_the_closed_forms_without_a_modulus(p, density):
    # F(t) = 2 ∫₀ᵗ (t − z) g(z) dz is fixed by F'' = 2g and F(0) = F'(0) = 0.
    F = sp.expand(t * CLOSED[p])
    assert sp.simplify(F.diff(t, 2) - 2 * density.subs(z, t)) == 0
    assert F.subs(t, 0) == F.diff(t).subs(t, 0) == 0
    distances = np.array([0.05, 0.7, 2.0, 30.0])
    expected = [float(CLOSED[p].subs(t, 2 / c)) ** 3 for c in distances]
    actual = PStableHash(n_hashes=3, width=2.0, p=p).collision_probability(distances)
    np.testing.assert_allclose(actual, expected, rtol=1e-10)


def test_the_tents_fourier_transform():
    transform = 2 * sp.integrate((1 - z) * sp.cos(omega * z), (z, 0, 1))
    assert_identity(transform, 2 * (1 - sp.cos(omega)) / omega**2)
    assert sp.simplify(transform - (sp.sin(omega / 2) / (omega / 2)) ** 2) == 0


def test_the_tent_is_a_second_difference_of_ramps():
    for u in (sp.Rational(k, 4) for k in range(-8, 9)):
        assert max(u + 1, 0) - 2 * max(u, 0) + max(u - 1, 0) == max(1 - abs(u), 0)


def test_the_gaussian_excess():
    tail = sp.erfc(a / s / sp.sqrt(2)) / 2
    excess = s * GAUSS.subs(z, a / s) - a * tail
    assert sp.simplify(excess.diff(a) + tail) == 0
    assert sp.limit(excess.subs(s, 1), a, sp.oo) == 0


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("m", [1, 2, 3, 8])
def test_the_forms_in_use_equal_the_fourier_series(p, m):
    ratios, k = m * np.array([0.003, 0.05, 0.249, 0.251, 1, 20]), np.arange(1, 4000)[:, None]
    u = 2 * np.pi * k * ratios / m
    psi = np.exp(-(u**2) / 2 if p == 2 else -u)
    series = (1 + 2 * (np.sinc(k / m) ** 2 * psi).sum(axis=0)) / m
    actual = PStableHash(1, 2.0, p, m).collision_probability(2 * ratios)
    np.testing.assert_allclose(actual, series, rtol=1e-12)


@pytest.mark.parametrize("ratio", [0.4, 2.0])
def test_the_modulus_formula_is_the_mean_of_the_periodic_tent(ratio):
    def integrand(u):
        return max(1 - min(u % 3, -u % 3), 0) * np.exp(-((u / ratio) ** 2) / 2)

    mean = 2 * integrate.quad(integrand, 0, 20, points=range(20))[0] / ratio / np.sqrt(2 * np.pi)
    assert PStableHash(1, 1.0, 2, 3).collision_probability([ratio]) == pytest.approx(mean, 1e-10)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("m", [None, 3])
def test_real_hashes_collide_at_that_rate(p, m):
    X, draws = np.array([[1.0, 2.0], [1.2, 1.9], [2.0, 3.0], [-4.0, 6.0]]), 100_000
    values = PStableHash(draws, 1.5, p, m, random_state=0).fit(X).hashes(X)
    distances = np.linalg.norm(X[1:] - X[0], ord=p, axis=1)
    expected = PStableHash(1, 1.5, p, m).collision_probability(distances)
    error = np.abs((values[1:] == values[0]).mean(axis=1) - expected)
    assert (error < 4 * np.sqrt(expected * (1 - expected) / draws)).all()
