"""Properties of every method, over generated data and parameters."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.base import clone

from lcfamily import strategies
from tests.support import both_kernels, certified_total, every_method, optimum

pytestmark = pytest.mark.filterwarnings("ignore::lcfamily.VanishedScatterWarning")


def draw(data, method, kernel, **options):
    model = data.draw(strategies.models(method(kernel=kernel, tol=1e-9)))
    if model.get_params().get("n_partitions", 1) > 2:
        model.set_params(n_partitions=1)
    return model, data.draw(strategies.datasets(**options))


@every_method
@both_kernels
@given(data=st.data())
def test_any_parameters_give_one_optimum(method, kernel, data):
    model, example = draw(data, method, kernel)
    value = certified_total(model.fit(*example))
    assume(value > 0)
    assert optimum(model.primal(*example)) == pytest.approx(value, rel=1e-5, abs=1e-7)
    assert optimum(model.dual(*example)) == pytest.approx(value, rel=1e-5, abs=1e-7)


@every_method
@both_kernels
@given(data=st.data(), n_classes=st.sampled_from([2, 3]))
def test_weights_equal_repeated_rows_in_any_order(method, kernel, data, n_classes):
    model, (X, y, weight) = draw(data, method, kernel, n_classes=n_classes)
    rows = np.arange(len(y)).repeat(1 if weight is None else weight)
    rows = data.draw(st.permutations(rows.tolist()))
    expected = clone(model).fit(X, y, weight).binary_decisions(X + 0.1)
    np.testing.assert_allclose(
        model.fit(X[rows], y[rows]).binary_decisions(X + 0.1), expected, atol=1e-5
    )


@given(strategies.graphs())
def test_graphs_are_symmetric_with_positive_laplacians(pair):
    _, graph = pair
    V, L, B = (m.toarray() for m in (graph.adjacency(), graph.laplacian(), graph.incidence()))
    np.testing.assert_allclose(V, V.T)
    np.testing.assert_allclose(L, B.T @ B, atol=1e-12)
    np.testing.assert_allclose(L.sum(axis=1), 0, atol=1e-12)
    assert not V.diagonal().any()
