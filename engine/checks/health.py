"""Telling a broken toolchain from a broken program, which no diagnostic can be trusted to do.

No failure stands until the cohort's baseline program, checked after it, ends as it always has.
Failures that come together share one such check, so the busier the cores, the less it costs.
"""

import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial

from ...events.plan import Plan
from ...events.task import listing
from ...events.types import Baseline, Step
from .interface import CANNOT_START, Checker, CheckFault, Job, Outcome, Verdict

NOT_EXECUTABLE = (126, 127)
_ENVIRONMENTAL = re.compile(
    r"No space left|Disk quota|not found|No such file|Permission denied|cannot execute"
    r"|loading shared librar|Cannot allocate memory|Read-only file system|not permitted"
    r"|Resource temporarily unavailable|Input/output error|No module named"
)

_DENIAL = re.compile(r"^.*Permission denied.*", re.MULTILINE)
_PATH = re.compile(r"(?<!\w)~?/[^\s'\":]+")

_Held = list[tuple[Verdict, Future[Outcome]]]


def looks_environmental(outcome: Outcome) -> bool:
    if isinstance(outcome, CheckFault) or outcome.error_class in (None, "output"):
        return False
    step = outcome.steps[-1]
    return step.status in NOT_EXECUTABLE or bool(_ENVIRONMENTAL.search(step.diagnostic))


def ending(outcome: Outcome) -> str:
    """How a check ended, without anything that varies from one time or machine to the next."""
    if isinstance(outcome, CheckFault):
        return outcome.cause
    if outcome.error_class is None:
        return "green"
    text = f"{outcome.error_class}, status {outcome.steps[-1].status}"
    return f"{text}, something missing" if looks_environmental(outcome) else text


def last_words(outcome: Outcome) -> str:
    if isinstance(outcome, CheckFault):
        return outcome.detail
    step = outcome.steps[-1]
    return step.limit or step.diagnostic.strip()[-2000:] or ending(outcome)


def _fault_of_setup(job: Job, step: Step, *, is_proven: bool) -> CheckFault | None:
    """Faults that a baseline may never meet. `is_proven` says that some program has been green."""
    if step.stderr.startswith(CANNOT_START) and not is_proven:
        mend = "No stage made it. Correct the command, or add a reference to prove it right."
        return CheckFault("toolchain_fault", f"{step.stderr}. {mend}", general=False)
    is_the_tools_doing = not is_proven or (step.case is None and not step.hidden)
    for line in _DENIAL.findall(step.diagnostic) if is_the_tools_doing else ():
        names = [name for path in _PATH.findall(line) for name in re.findall(r"[\w-]{4,}", path)]
        if names and not any(name in listing(job.program) for name in names):
            detail = f"confinement denied a path that the program never names: {line[:300]}"
            mend = "Add it to `uses`, and start a new run with --reuse."
            return CheckFault("toolchain_fault", f"{detail}. {mend}", general=False)
    return None


class HealthCheck:
    """Submits checks, and turns a failure that is the toolchain's into a fault."""

    def __init__(self, checker: Checker, plan: Plan, baselines: Mapping[str, Baseline]) -> None:
        self._checker, self._plan, self._baselines = checker, plan, baselines
        self._lock = threading.Lock()
        self._waiting: dict[str, _Held] = {}  # A cohort is here while its baseline is under way.

    def submit(self, job: Job) -> Future[Outcome]:
        result: Future[Outcome] = Future()
        self._check(job, partial(self._hold, job, result))
        return result

    def probe(self, cohort: str, then: Callable[[CheckFault | None], None]) -> None:
        """Check the cohort's baseline, and pass on the fault if it ends in another way."""
        baseline = self._baselines[cohort]

        def compare(outcome: Outcome) -> None:
            if ending(outcome) == baseline.ending:
                then(None)
            elif isinstance(outcome, CheckFault) and outcome.general:
                then(outcome)
            else:
                known = "known to be green" if baseline.program else "that is empty"
                detail = (
                    f"the toolchain of cohort {cohort} no longer works as it did. On a program "
                    f"{known}, for task {baseline.task}, it now says: {last_words(outcome)}"
                )
                then(CheckFault("toolchain_fault", detail))

        task = self._plan.task_for(cohort, baseline.task)
        self._check(Job(cohort, task, baseline.program), compare)

    def _hold(self, job: Job, result: Future[Outcome], outcome: Outcome) -> None:
        cohort = job.cohort
        if isinstance(outcome, Verdict) and outcome.error_class not in (None, "output"):
            is_proven = bool(self._baselines[cohort].program)
            outcome = _fault_of_setup(job, outcome.steps[-1], is_proven=is_proven) or outcome
        if isinstance(outcome, CheckFault) or outcome.error_class is None:
            result.set_result(outcome)
            return
        with self._lock:
            if cohort in self._waiting:
                self._waiting[cohort].append((outcome, result))
                return
            self._waiting[cohort] = []
        self.probe(cohort, partial(self._release, cohort, [(outcome, result)]))

    def _release(self, cohort: str, held: _Held, fault: CheckFault | None) -> None:
        for verdict, result in held:
            result.set_result(fault or verdict)
        with self._lock:
            if held := self._waiting.pop(cohort):
                self._waiting[cohort] = []
        if held:
            self.probe(cohort, partial(self._release, cohort, held))

    def _check(self, job: Job, then: Callable[[Outcome], None]) -> None:
        def done(future: Future[Outcome]) -> None:
            if not future.cancelled():  # Else the sweep is over, and nobody waits.
                error = future.exception()
                then(CheckFault("harness_fault", repr(error)) if error else future.result())

        try:
            self._checker.submit(job).add_done_callback(done)
        except RuntimeError as error:
            then(CheckFault("harness_fault", str(error)))
