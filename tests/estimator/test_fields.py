import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from lcfamily import LCPSVM, LSC, LSSVM, MCVSVM, SVM, PStableHash, ScatterSVM


def test_fields_are_inherited_parameters():
    class Variant(LCPSVM):
        lambda_: float = 2.0
        shrinkage = 0.25

    model = clone(Variant(C=3.0))
    assert (model.C, model.lambda_, model.shrinkage, model.n_neighbors) == (3.0, 2.0, 0.25, 5)
    assert repr(model) == "Variant(C=3.0)"
    with pytest.raises(NotFittedError):
        model.predict([[0.0]])


def test_a_field_may_not_hide_a_method():
    with pytest.raises(TypeError, match="'margin'"):

        class Variant(ScatterSVM):
            margin: float = 1.0


def test_tuning_one_instance_leaves_the_default_part_alone():
    class Coarse(LSSVM):
        partition = PStableHash(n_hashes=1)

    assert Coarse().set_params(partition__n_hashes=5).partition.n_hashes == 5
    assert Coarse().partition.n_hashes == 1


def test_paper_sets_the_printed_problem_and_its_arguments_win():
    assert repr(MCVSVM.paper(C=2.0)) == "MCVSVM(C=2.0, scatter_scale=0.5, shrinkage=0.0)"
    nlc = LSSVM.paper(shrinkage=1)
    assert (nlc.shrinkage, nlc.scatter_scale, nlc.fit_intercept, nlc.n_partitions) == (
        1,
        1,
        False,
        1,
    )


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (SVM(), "default"),
        (LSC(), "printed"),
        (LCPSVM(C=5.0), "default"),
        (LCPSVM.paper(C=5.0), "printed"),
        (LSSVM.paper(shrinkage=1), "adjusted"),
    ],
    ids=repr,
)
def test_form(model, form):
    assert model.form == form
