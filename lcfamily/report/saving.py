"""Write a report's files, all or none, and never over somebody's own."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from lcfamily.report import canvas, latex, page
from lcfamily.report.document import Drawing, Report, Table
from lcfamily.report.formats import as_csv, as_json

_MANIFEST = ".report.json"
# Every kind of report has these.
_ALWAYS = ("report.html", "report.tex", "provenance.json", "scores.csv")


def save(report: Report, directory: Path) -> Path:
    """Replace the report in `directory` with this one, and return the path of its page."""
    files = _files(report)
    earlier = claim(directory, report.title)
    for name in sorted(files.keys() - earlier):
        path = directory / name
        if path.exists() and (path.is_dir() or path.read_bytes() != files[name]):
            raise _taken(path)
    checksums = {name: _checksum(content) for name, content in files.items()}
    files[_MANIFEST] = as_json({"title": report.title, "files": checksums})
    _swap(directory, files, earlier)
    return directory / "report.html"


def claim(directory: Path, title: str) -> set[str]:
    """Make `directory`, or refuse it for any reason that shows before there is a report to write.

    Gives the names of an earlier report's files, which the new one may replace.
    """
    try:
        directory.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=directory).close()
    except OSError as error:
        raise type(error)(
            f"A report cannot be written in {directory}: {error.strerror}. Name a folder that you "
            "can write to."
        ) from error
    manifest: dict[str, Any] = {"title": title, "files": {}}
    if (directory / _MANIFEST).exists():
        manifest = json.loads((directory / _MANIFEST).read_bytes())
    paths = [path for path in directory.iterdir() if path.name in {*_ALWAYS, *manifest["files"]}]
    for path in sorted(paths):
        if path.is_dir() or _checksum(path.read_bytes()) != manifest["files"].get(path.name):
            raise _taken(path)
    if paths and manifest["title"] != title:
        raise FileExistsError(
            f"{directory} holds another kind of report, {manifest['title']!r}, whose results would "
            "be lost: choose another directory."
        )
    return {path.name for path in paths}


def _taken(path: Path) -> FileExistsError:
    return FileExistsError(
        f"{path} is not from an earlier report, or was edited since, so nothing was written: move "
        "it, or choose another directory."
    )


def _files(report: Report) -> dict[str, bytes]:
    files = {f"{name}.csv": as_csv(frame) for name, frame in report.frames().items()}
    files["provenance.json"] = as_json(report.provenance())
    for part in (part for section in report.sections for part in section.parts):
        if isinstance(part, Table) and part.name:
            files[f"{part.name}.tex"] = latex.table(part).encode()
        elif isinstance(part, Drawing):
            for kind, content in canvas.printed(part.draw()).items():
                files[f"{part.name}.{kind}"] = content
    files["report.tex"] = latex.document(report).encode()
    files["report.html"] = page.page(report, files).encode()
    return files


def _swap(directory: Path, files: dict[str, bytes], outdated: Iterable[str]) -> None:
    """Write drafts, move the old files aside and the new ones in. An error undoes the moves."""
    with TemporaryDirectory(prefix=".draft-", dir=directory) as drafts, ExitStack() as undo:
        for name, content in files.items():
            Path(drafts, name).write_bytes(content)
        old = [directory / name for name in sorted({*outdated, *files})]
        moves = [(path, Path(drafts, f"old-{path.name}")) for path in old if path.exists()]
        for source, target in moves + [(Path(drafts, name), directory / name) for name in files]:
            undo.callback(_move_back, source, target)
            os.replace(source, target)
        undo.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        os.replace(target, source)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
