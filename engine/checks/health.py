"""Holding each failure until the toolchain has shown that it still works. blame.py has the rule.

A green check that began after the failure shows it at no cost. Otherwise the cohort's baseline is
checked, once a core is free for it, and that one check serves every failure that is waiting.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from attrs import evolve

from ...events.plan import Plan
from ...events.task import Task
from ...events.types import Baseline, first_failure
from ..sandbox.interface import Denial
from ..toolchains.presets import KNOWN_GOOD_OUTPUT
from . import blame
from .interface import Checker, CheckFault, Job, Outcome, Verdict

NO_TASK = ""  # The task of a baseline that is a preset's own program.
_MOST_OVERTAKING = 16  # Later checks, for each slot, that may end while a failure waits for a core.


def baseline_job(plan: Plan, cohort: str, baseline: Baseline) -> Job:
    if baseline.task == NO_TASK:
        task = Task(NO_TASK, "", KNOWN_GOOD_OUTPUT)
        return Job(cohort, task, baseline.program, warms=True, by_status=True)
    return Job(cohort, plan.task_for(cohort, baseline.task), baseline.program, warms=True)


class _Held(NamedTuple):
    """`begun` is how many checks had begun when this one failed."""

    failure: Verdict
    result: Future[Outcome]
    begun: int


class HealthCheck:
    """Submits checks, and turns a failure that is not the model's into a fault."""

    def __init__(self, checker: Checker, plan: Plan, baselines: Mapping[str, Baseline]) -> None:
        self._checker, self._plan, self._baselines = checker, plan, baselines
        self._lock = threading.Lock()
        self._held: defaultdict[str, list[_Held]] = defaultdict(list)
        self._probing: set[str] = set()
        self._begun = self._running = self._latest_ended = 0

    def submit(self, job: Job) -> Future[Outcome]:
        result: Future[Outcome] = Future()
        with self._lock:
            self._begun += 1
            self._running += 1
            number = self._begun
        self._check(job, partial(self._checked, job.cohort, number, result))
        return result

    def probe(self, cohort: str, then: Callable[[Outcome], None]) -> None:
        """Check the cohort's baseline. It gives a fault if the toolchain has changed."""
        self._probe(baseline_job(self._plan, cohort, self._baselines[cohort]), then)

    def _checked(self, cohort: str, number: int, result: Future[Outcome], outcome: Outcome) -> None:
        has_failed = isinstance(outcome, Verdict) and outcome.error_class is not None
        vouched: list[_Held] = []
        with self._lock:
            self._running -= 1
            self._latest_ended = max(self._latest_ended, number)
            if isinstance(outcome, Verdict) and has_failed:
                self._held[cohort].append(_Held(outcome, result, self._begun))
            elif isinstance(outcome, Verdict):
                waiting, self._held[cohort] = self._held[cohort], []
                for held in waiting:
                    is_vouched = held.begun < number and not held.failure.denied
                    (vouched if is_vouched else self._held[cohort]).append(held)
        if not has_failed:
            result.set_result(outcome)
        self._release(cohort, vouched, ())
        self._probe_where_due()

    def _probe_where_due(self) -> None:
        with self._lock:
            slots = self._checker.slots
            overtaken = self._latest_ended - _MOST_OVERTAKING * slots
            due = {
                cohort: held
                for cohort, held in self._held.items()
                if held and cohort not in self._probing
                if self._running <= slots or held[0].begun < overtaken
            }
            for cohort in due:
                self._probing.add(cohort)
                del self._held[cohort]
        for cohort, held in due.items():
            job = self._least_job(cohort, [each.failure for each in held])
            self._probe(job, partial(self._probed, cohort, held))

    def _least_job(self, cohort: str, failures: list[Verdict]) -> Job:
        """As much of the baseline as these failures call for."""
        baseline = self._baselines[cohort]
        job = baseline_job(self._plan, cohort, baseline)
        if any(failure.denied for failure in failures):
            return evolve(job, watched=True)
        if baseline.ending != blame.GREEN or job.task.is_driven:
            return job
        if any(first_failure(failure.steps).case is not None for failure in failures):
            return evolve(job, task=evolve(job.task, cases=()))
        return evolve(job, stages=max(len(failure.steps) for failure in failures))

    def _probe(self, job: Job, then: Callable[[Outcome], None], first: str | None = None) -> None:
        """One that ends otherwise than before is tried again. `first` is how it ended then."""
        before = self._baselines[job.cohort].ending

        def compare(outcome: Outcome) -> None:
            now = blame.ending(outcome)
            if isinstance(outcome, CheckFault) and outcome.general:
                then(outcome)
            elif first is None and not blame.ends_as_before(now, before):
                self._probe(job, then, first=now)
            elif first is not None and blame.has_changed(first, now, before):
                then(_broken(job, before, outcome))
            else:
                then(Verdict((), denied=outcome.denied))

        self._check(job, compare)

    def _probed(self, cohort: str, held: list[_Held], outcome: Outcome) -> None:
        if isinstance(outcome, CheckFault):
            for each in held:
                each.result.set_result(outcome)
        else:
            self._release(cohort, held, outcome.denied)
        with self._lock:
            self._probing.remove(cohort)
        self._probe_where_due()

    def _release(self, cohort: str, held: list[_Held], harmless: tuple[Denial, ...]) -> None:
        for failure, result, _ in held:
            fault = blame.unfair_trial(failure, self._baselines[cohort], harmless)
            result.set_result(fault or failure)

    def _check(self, job: Job, then: Callable[[Outcome], None]) -> None:
        def done(future: Future[Outcome]) -> None:
            if not future.cancelled():  # Else the sweep is over, and nobody waits.
                error = future.exception()
                then(CheckFault("harness_fault", repr(error)) if error else future.result())

        try:
            self._checker.submit(job).add_done_callback(done)
        except RuntimeError as error:
            then(CheckFault("harness_fault", str(error)))


def _broken(job: Job, before: str, outcome: Outcome) -> CheckFault:
    program = "a program known to be green" if before == blame.GREEN else "an empty program"
    task = "" if job.task.id == NO_TASK else f", for task {job.task.id}"
    return CheckFault(
        "toolchain_fault",
        f"the toolchain of cohort {job.cohort} no longer works as it did. "
        f"On {program}{task}, it now says: {blame.last_words(outcome)}",
    )
