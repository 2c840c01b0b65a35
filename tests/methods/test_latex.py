import shutil
import subprocess

import cvxpy as cp
import pytest

from lcfamily import LCPSVM, LSSVM, MCVSVM, SVM, Pinball, Ramp
from tests.support import EXPORTED, blobs


class Busy(LCPSVM):
    def margin(self, data):
        return 2.0

    def reward(self, data):
        return 0.01

    def loss(self, data):
        return Pinball(0.5)


class Free(SVM):
    def penalty(self, primal):
        return cp.norm1(primal.w)

    def constraints(self, primal):
        return primal.f <= 3


Odd = type("a_b & <i>50%</i> \\x^#", (MCVSVM,), {"loss": lambda self, data: Ramp()})


def test_the_svm():
    formulas = SVM().latex()
    assert r"\tfrac12 \|w\|^2 + C \sum_i \xi_i \\" in formulas.primal
    assert r"y_i (w^\top x_i + b) \ge 1 - \xi_{i}" in formulas.primal
    assert r"\sum_i y_i \alpha_i = 0" in formulas.dual


def test_the_text_follows_the_problem():
    assert "+ b" not in SVM(fit_intercept=False).latex().primal
    assert r"\alpha_i = 0" not in SVM(fit_intercept=False).latex().dual
    assert r"\phi(x_i)" in SVM(kernel="rbf").latex().primal
    assert r"M = 2\, S \\" in MCVSVM.paper().latex().primal
    assert "M" not in MCVSVM(shrinkage=1).latex().primal
    assert "q_i" in SVM().latex(*blobs(), sample_weight=2.0).primal
    assert "8 partitions" in LSSVM().latex().dual


def test_a_researchers_pieces_are_named():
    formulas = Busy().latex()
    for side in (formulas.primal, formulas.dual):
        for name in (
            "Busy.margin",
            "Busy.reward",
            "Busy.loss",
            "LCPSVM.membership",
            "LCPSVM.scatter",
        ):
            assert name in side
    formulas = Free().latex()
    assert "+ P(w)" in formulas.primal
    assert "Free.constraints" in formulas.primal
    assert formulas.dual is None


def test_a_notebook_gets_mathematics_and_never_an_error():
    assert SVM()._repr_mimebundle_()["text/latex"].startswith("$$")
    assert "text/latex" not in SVM(C=-1)._repr_mimebundle_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_everything_compiles(tmp_path):
    models = [cls(kernel=k) for cls in [*EXPORTED, Busy, Odd] for k in ("linear", "rbf")] + [Free()]
    body = "\n".join(str(model.latex()) for model in models)
    preamble = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "all.tex").write_text(preamble + body + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
