"""What a worker process is told: toolchains as they lie on this machine."""

import os
import re
from typing import NamedTuple

from ...events.cohort import Cohort
from ...events.plan import Settings
from ..sandbox.access import Access

Stamp = tuple[int, int] | None


def stamp(path: str) -> Stamp:
    """A file's size and time, which are quick to compare. None if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Setup(NamedTuple):
    """All that a machine needs to check a run's programs. Programs may not read `private`."""

    cohorts: dict[str, Cohort]
    settings: Settings
    here: str
    private: tuple[str, ...]
    confined: bool = True


class ResolvedCohort(NamedTuple):
    """A cohort whose commands and `env` are complete, and the access that they need.

    `stamps` are those of its files, to notice a change in the middle of a sweep. `judge` is its
    `match` command, if it has one.
    """

    cohort: Cohort
    access: Access
    stamps: dict[str, Stamp]
    judge: "ResolvedCohort | None" = None


class WorkerSetup(NamedTuple):
    """No confined command may open one of `probes`. `home` ends with a slash."""

    cohorts: dict[str, ResolvedCohort]
    settings: Settings
    confined: bool
    probes: tuple[str, ...]
    home: str

    @property
    def resolved(self) -> list[ResolvedCohort]:
        """Every cohort and `match` command."""
        cohorts = self.cohorts.values()
        return [*cohorts, *(cohort.judge for cohort in cohorts if cohort.judge)]

    def without_home(self, text: str) -> str:
        """So that a published log names no user."""
        if self.home not in text:
            return text
        return re.sub(rf"(?<![\w.]){re.escape(self.home)}", "~/", text)
