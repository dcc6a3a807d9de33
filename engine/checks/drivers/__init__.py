"""Running a program under tests: those of a function task, or of a test framework."""

from collections.abc import Callable
from typing import NamedTuple

from ....events.cohort import Cohort
from ....events.plan import Settings
from ....events.task import Task
from ..interface import Job, Verdict

Attempt = Callable[[Job, Cohort], Verdict]


class Objection(NamedTuple):
    key: str
    problem: str


def objection(task: Task, cohort: Cohort, settings: Settings) -> Objection | None:
    """Why this cohort could not tell a right program for the task from a wrong one."""
    outputs = [task.expected_stdout, *(case.expected_stdout for case in task.cases)]
    is_compared = isinstance(cohort.match or settings.match, str)
    if task.hidden_files and is_compared and not "".join(outputs).strip():
        return Objection(
            "expected_stdout",
            "is empty, so a program that exits before the tests have run would pass. "
            "Have the driver print a line after its last test, and expect that.",
        )
    return None


def drive(job: Job, cohort: Cohort, attempt: Attempt) -> Verdict:
    return attempt(job, cohort)
