"""Compiled code is kept between processes, where it can be."""

import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from numba.core.compiler_lock import global_compiler_lock

import lcfamily
from lcfamily import SVM, clock
from tests.support import blobs

FIT = "import lcfamily; print(lcfamily.SVM(C=10).fit([[1], [3]], [0, 1]).intercept_.round(6))"


@pytest.mark.slow
def test_a_second_process_does_not_compile_again():
    SVM().fit(*blobs())
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    output = subprocess.check_output([sys.executable, "-c", FIT], env=environment, text=True)
    assert "data loaded" in output
    assert "data saved" not in output


@pytest.mark.slow
def test_an_install_where_nothing_can_be_written(tmp_path):
    """Files stand where the cache folders would go, which stops even root."""
    package = tmp_path / "lcfamily"
    shutil.copytree(Path(lcfamily.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    for folder in [tmp_path, *(path.parent for path in package.rglob("__init__.py"))]:
        (folder / "__pycache__").touch()
    blocked = str(tmp_path / "__pycache__")
    environment = os.environ | {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", FIT]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == "[-2.]\n"


def test_the_clock_stands_still_while_numba_compiles(monkeypatch):
    SVM().fit(*blobs())
    monkeypatch.setattr("numba.core.event.timer", count(step=7).__next__)
    monkeypatch.setattr(
        "lcfamily.clock.time", SimpleNamespace(perf_counter=count(step=10).__next__)
    )
    start = clock.seconds()
    with global_compiler_lock:
        pass
    assert clock.seconds() - start == pytest.approx(3)
