"""proofs/coq: Coq accepts the proofs, they assume nothing, and the pages quote them as they are."""

import re
import shutil
import subprocess

import pytest

from proofs.coq.quote import COQ, PAGES, QUOTATION, quoted, statements

SOURCES = sorted(path for path in COQ.glob("*.v") if path.name != "audit.v")
CLOSED = "Closed under the global context"

needs_coq = pytest.mark.skipif(
    not (shutil.which("coqc") and shutil.which("make")),
    reason="needs coqc and make: see proofs/coq/README.md",
)


def make(directory, *targets):
    command = ["make", "-C", directory, *targets]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@needs_coq
@pytest.mark.slow
def test_every_theorem_is_proved_from_no_assumption():
    result = make(COQ)
    assert result.returncode == 0, result.stdout
    assert CLOSED in result.stdout
    audit = (COQ / "audit.v").read_text("utf-8")
    for source in SOURCES:
        for name in re.findall(r"\b(?:Theorem|Example) (\w+)", source.read_text("utf-8")):
            assert f"@{source.stem}.{name} " in audit


@needs_coq
def test_the_theorems_of_the_certificate_are_proved_from_no_assumption(tmp_path):
    for name in ("Makefile", "basics.v", "complementarity.v", "weak_duality.v"):
        shutil.copy(COQ / name, tmp_path)
    result = make(tmp_path)
    assert result.returncode == 0, result.stdout
    assert CLOSED in result.stdout


@needs_coq
@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("Theorem wrong : False.\nProof. Admitted.", "wrong : False"),
        ("Axiom given : False.\nLemma wrong : False.\nProof. exact given. Qed.", "given : False"),
        ("Theorem wrong : False.\nProof. exact I. Qed.", "Error"),
        ("Theorem\n  wrong : False.\nProof. Admitted.", "wrong : False"),
        ("Definition wrong : False.\nProof. Admitted.", "wrong : False"),
        ("Axiom given : False.", "given : False"),
        ("Hypothesis given : False.", "Error"),
        ("#[local] Theorem wrong : False.\nProof. Admitted.", "planted.v:1"),
        ("Theorem wrong : False.\nProof. Abort.", "planted.v:2"),
        ("Theorem wrong_subproof : False.\nProof. Admitted.", "wrong_subproof : False"),
        ("Module Type T. End T.\nModule F (X : T). Axiom given : False. End F.", "planted.v:2"),
        ("Unset Guard Checking.\nFixpoint f (n : nat) : False := f n.", "assumed to be guarded"),
    ],
    ids=[
        "admitted",
        "axiom",
        "false",
        "name on the next line",
        "definition",
        "unused axiom",
        "hypothesis outside a section",
        "local",
        "abandoned",
        "name that a search hides",
        "functor",
        "endless recursion",
    ],
)
def test_the_build_refuses_what_is_not_proved(source, complaint, tmp_path):
    shutil.copy(COQ / "Makefile", tmp_path)
    (tmp_path / "planted.v").write_text(f"{source}\n")
    result = make(tmp_path)
    assert result.returncode != 0
    assert complaint in result.stdout
    assert not (tmp_path / "audit.txt").exists()  # or the next build would pass


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_a_page_quotes_the_statements_as_they_are(page):
    text = page.read_text("utf-8")
    assert text == quoted(text), "run python proofs/coq/quote.py"
    assert len(QUOTATION.findall(text)) == text.count("```coq")
    if page.name != "README.md":
        assert ("```coq" in text) != ("- Coq: nothing" in text)


def test_every_file_of_theorems_is_quoted():
    names = {name for page in PAGES for name in QUOTATION.findall(page.read_text("utf-8"))}
    assert {source.name for source in SOURCES} - names == {"complementarity.v", "examples.v"}


def test_a_quotation_keeps_all_that_a_theorem_depends_on():
    kept = ["Section S.", "Hypothesis h : 0 < a.", "Let b := a.", "Let c := b.", "Theorem t : c."]
    source = "\n".join(
        ["(* A comment. *)", *kept, "Proof. by []. Qed.", "Let unused := a.", "Lemma l : a."]
    )
    quotation = statements(f"{source}\nProof.\nby [].\nQed.\nEnd S.\n")
    assert [line for line in quotation.splitlines() if line] == [*kept, "End S."]
