"""The key under which a job is stored."""

import warnings
from functools import cache
from typing import Any

from lcfamily.study.data import StudyData
from lcfamily.study.fingerprint import Fingerprint, Opaque, fingerprint
from lcfamily.study.job import Job
from lcfamily.study.packages import edited_since_import, source_digest
from lcfamily.study.records import versions
from lcfamily.study.results import StudyWarning


class Keys:
    """The fingerprints of one run, in which each recipe and data set is examined once."""

    def __init__(self) -> None:
        self._fingerprint = cache(_fingerprint)
        self._rows = cache(_rows)
        self._edited = cache(edited_since_import)
        self._told: set[str] = set()

    def key(self, job: Job) -> str | None:
        """A digest of all that the job's outcome depends on, or None and a warning."""
        code = self._code(job)
        if self._edited():
            self._tell("No fold is stored or reused, since lcfamily's files have changed: restart.")
        elif isinstance(code, Opaque):
            self._tell(f"{job.method} is not stored, and is computed on every run: {code}.")
        else:
            packages = sorted({"lcfamily"}.union(*(each.packages for each in code)))
            sources = tuple(source_digest(package) for package in packages)
            digests = tuple(each.digest for each in code)
            parts = digests, sources, versions(), self._rows(job.data), tuple(job.fold)
            return fingerprint(parts).digest
        return None

    def modules(self, job: Job) -> set[str]:
        """The researcher's own modules that the job reaches."""
        code = self._code(job)
        modules = () if isinstance(code, Opaque) else (each.modules for each in code)
        return set[str]().union(*modules)

    def _code(self, job: Job) -> list[Fingerprint] | Opaque:
        found = [self._fingerprint(job.recipe), self._fingerprint(job.data)]
        return next((each for each in found if isinstance(each, Opaque)), found)

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            warnings.warn(message, StudyWarning, stacklevel=2)


def _fingerprint(source: Any) -> Any:
    try:
        return fingerprint(source.prepare if isinstance(source, StudyData) else source)
    except Opaque as error:
        return error


def _rows(data: StudyData) -> tuple:
    return data.checksum(), data.rows.groups
