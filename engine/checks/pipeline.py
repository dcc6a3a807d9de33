"""One check, inside a worker: as many attempts at it as the rule in blame.py calls for."""

from functools import partial

from attrs import evolve

from ...events.cohort import Cohort
from ...events.task import listing
from ...events.types import first_failure
from ..sandbox.interface import Denial, Sandbox
from ..toolchains.resolved import WorkerSetup
from . import blame
from .attempt import Attempt, NotMeasuredError
from .drivers import drive
from .interface import Job, Outcome, Verdict


class Pipeline:
    def __init__(self, worker_setup: WorkerSetup, sandbox: Sandbox) -> None:
        self._setup, self._sandbox = worker_setup, sandbox

    def check(self, job: Job) -> Outcome:
        cohort = self._setup.cohorts[job.cohort].cohort
        denied: list[Denial] = []
        try:
            if job.tries_match:
                return self._attempt(job, cohort).verdict
            verdict = drive(job, cohort, partial(self._settled, denied))
        except NotMeasuredError as error:
            return error.fault
        if not denied:
            return verdict
        clean = self._setup.without_home
        cleaned = (Denial(clean(what), clean(mend), ordinary) for what, mend, ordinary in denied)
        return evolve(verdict, denied=tuple(dict.fromkeys(cleaned)))

    def _settled(self, denied: list[Denial], job: Job, cohort: Cohort) -> Verdict:
        """The verdict that stands. Adds to `denied` whatever confinement may be to blame for."""
        attempt = self._attempt(job, cohort)
        if attempt.may_be_chance:
            for _ in range(blame.MOST_ATTEMPTS - 1):
                earlier, attempt = attempt, self._attempt(job, cohort)
                if blame.end_alike(earlier.verdict, attempt.verdict):
                    break
        denied += attempt.denied
        if attempt.verdict.error_class and self._setup.confined and not job.watched:
            denied += self._denied_to_a_tool(job, cohort, attempt.verdict)
        return attempt.verdict

    def _denied_to_a_tool(self, job: Job, cohort: Cohort, failure: Verdict) -> list[Denial]:
        """A tool may need a file for some programs only, so that no baseline meets the lack."""
        step = first_failure(failure.steps)
        if not blame.speaks_of_a_refusal(step):
            return []
        program = listing(job.program)
        denied = self._attempt(evolve(job, watched=True), cohort).denied
        return [denial for denial in denied if blame.is_the_tools_need(denial, step, program)]

    def _attempt(self, job: Job, cohort: Cohort) -> Attempt:
        return Attempt(self._setup, self._sandbox, job, cohort)
