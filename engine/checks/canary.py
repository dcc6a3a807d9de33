"""Telling a broken toolchain from a broken program, when a diagnostic could mean either.

"Not found" may come from the model's script, or from a wrapper whose compiler has gone. So we
check an empty program too, and see whether it still fails as it did before the sweep.
"""

import re
from collections.abc import Callable
from concurrent.futures import Future

from ...events.plan import Plan
from .interface import Checker, Fault, Job, Outcome, Verdict

NOT_EXECUTABLE = (126, 127)
_ENVIRONMENTAL = re.compile(
    r"No space left|Disk quota|not found|No such file|Permission denied|cannot execute"
    r"|loading shared librar|Cannot allocate memory|Read-only file system|not permitted"
    r"|Resource temporarily unavailable|Input/output error|No module named"
)


def empty_jobs(plan: Plan) -> dict[str, Job]:
    """For each cohort, an empty program for its first task."""
    first_tasks = dict(reversed(list(plan.pairs())))
    return {name: Job(name, plan.task_for(name, task), "") for name, task in first_tasks.items()}


def looks_environmental(outcome: Outcome) -> bool:
    if isinstance(outcome, Fault) or outcome.error_class in (None, "output"):
        return False
    step = outcome.steps[-1]
    return step.status in NOT_EXECUTABLE or bool(_ENVIRONMENTAL.search(step.stderr))


def signature(outcome: Outcome) -> str:
    """How a check ended, without anything that varies from one time or machine to the next."""
    if isinstance(outcome, Fault):
        return outcome.cause
    if outcome.error_class is None:
        return "green"
    ending = f"{outcome.error_class}, status {outcome.steps[-1].status}"
    return f"{ending}, something missing" if looks_environmental(outcome) else ending


def last_words(outcome: Outcome) -> str:
    if isinstance(outcome, Fault):
        return outcome.detail
    step = outcome.steps[-1]
    return step.limit or (step.stderr or step.stdout).strip()[-2000:]


class Canary:
    """Submits checks, and turns a failure that is the toolchain's into a fault."""

    def __init__(self, checker: Checker, plan: Plan, baselines: dict[str, str]) -> None:
        self._checker = checker
        self._jobs = empty_jobs(plan)
        self._baselines = baselines

    def submit(self, job: Job) -> Future[Outcome]:
        result: Future[Outcome] = Future()

        def checked(outcome: Outcome) -> None:
            if isinstance(outcome, Verdict) and looks_environmental(outcome):
                self._then(self._jobs[job.cohort], result, lambda empty: compared(outcome, empty))
            else:
                result.set_result(outcome)

        def compared(verdict: Verdict, canary: Outcome) -> None:
            result.set_result(self.trouble(job.cohort, canary) or verdict)

        self._then(job, result, checked)
        return result

    def trouble(self, cohort: str, canary: Outcome) -> Fault | None:
        if signature(canary) == self._baselines[cohort]:
            return None
        detail = f"the toolchain of cohort {cohort} no longer works as it did: {last_words(canary)}"
        return Fault("toolchain_fault", detail)

    def _then(self, job: Job, result: Future[Outcome], step: Callable[[Outcome], None]) -> None:
        def done(future: Future[Outcome]) -> None:
            try:
                step(future.result())
            except Exception as error:  # Cancelled or closed, as the sweep is ending.
                result.set_result(Fault("harness_fault", repr(error)))

        self._checker.submit(job).add_done_callback(done)
