"""Running a program under tests: those of a function task, or of a test framework.

Such tests pass by their exit status, which a program could fake by exiting early. So each check
adds a last test that prints a proof, and a run that lacks it has failed.
"""

from functools import partial
from typing import NamedTuple

from ....events.cohort import Cohort
from ....events.plan import Settings
from ....events.task import Task
from ..interface import Job, Verdict
from .proof import Attempt


class Objection(NamedTuple):
    key: str
    problem: str


def drive(job: Job, cohort: Cohort, attempt: Attempt) -> Verdict:
    """`attempt` builds and runs a job in an empty folder."""
    verdict = _tested(job, cohort, attempt)
    has_tests = job.task.test or job.task.hidden_files
    if verdict.error_class or job.stages is not None or not has_tests:
        return verdict
    from .second_look import looked_at_again

    return looked_at_again(verdict, job, cohort, partial(_tested, attempt=attempt))


def _tested(job: Job, cohort: Cohort, attempt: Attempt) -> Verdict:
    if job.task.test:
        from .functions import check_function

        return check_function(job, cohort, attempt)
    if _passes_by_status(job.task):
        from .frameworks import check_with_framework

        return check_with_framework(job, cohort, attempt)
    return attempt(job, cohort)


def objection(task: Task, cohort: Cohort, settings: Settings) -> Objection | None:
    """Why this cohort could not tell a right program for the task from a wrong one."""
    if task.test:
        return _objection_to_a_function(task, cohort)
    if task.prefix:
        return Objection("test", "is missing, and `prefix` is only for function tasks. Add it.")
    if _passes_by_status(task) and isinstance(cohort.match or settings.match, str):
        from .frameworks import framework_of

        if framework_of(task, cohort) is None:
            return Objection(
                "expected_stdout",
                "is empty, so a program that exits before the tests have run would pass. Have the "
                "driver print a line after its last test, and expect that; or make the cohort's "
                "`run` pytest, `cargo test` or `go test`, with their tests in `hidden_files`.",
            )
    return None


def _passes_by_status(task: Task) -> bool:
    outputs = [task.expected_stdout, *(case.expected_stdout for case in task.cases)]
    return bool(task.hidden_files) and not "".join(outputs).strip()


def _objection_to_a_function(task: Task, cohort: Cohort) -> Objection | None:
    from .functions import EXTENSIONS
    from .python import idle_test

    if cohort.extension.lower() not in EXTENSIONS:
        return Objection(
            "test",
            f"works for {', '.join(EXTENSIONS)}, and not for {cohort.extension}. "
            "Put a driver in `hidden_files` instead.",
        )
    if not task.entry_point:
        return Objection("entry_point", "is missing. Add the name of the function to test.")
    for key in ("expected_stdout", "cases", "solution_files"):
        if getattr(task, key):
            return Objection(key, "has no use beside `test`. Remove one of them.")
    is_python = cohort.extension == "py"  # Only its tests can be handed the function.
    if not is_python and task.entry_point.rpartition(".")[2] not in task.prefix + task.test:
        return Objection("entry_point", "is in neither `prefix` nor `test`. Check its spelling.")
    if is_python and (name := idle_test(task.test)):
        return Objection(
            "test",
            f"defines {name}, which nothing would run. Call it, or put the tests in "
            "`hidden_files` and make the cohort's `run` pytest.",
        )
    return None
