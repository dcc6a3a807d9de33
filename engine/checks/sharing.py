"""Within one sweep, identical programs for one task and toolchain share a check."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from attrs import evolve

from ...events.codec import digest
from ...events.cohort import Cohort
from ...events.plan import Plan
from .interface import Job, Outcome, Verdict, already

# A sweep goes task by task, so the programs that repeat come close together.
_KEPT_BYTES = 4 << 20
_STEP_BYTES = 2048  # Generous, for a step's own objects and its share of the table.

_Key = tuple[str, str, str]


class SharedChecks:
    """A fault or a broken limit may be an accident, so each program meets those on its own."""

    def __init__(self, submit: Callable[[Job], Future[Outcome]], plan: Plan) -> None:
        self._submit = submit
        self._toolchains = {name: _toolchain(cohort) for name, cohort in plan.cohorts.items()}
        self._lock = threading.Lock()
        self._under_way: dict[_Key, list[tuple[Job, Future[Outcome]]]] = {}
        self._verdicts: OrderedDict[_Key, Verdict] = OrderedDict()
        self._bytes = 0

    def submit(self, job: Job) -> Future[Outcome]:
        key = (self._toolchains[job.cohort], job.task.id, digest(job.program))
        with self._lock:
            if key in self._verdicts:
                self._verdicts.move_to_end(key)
                return already(self._verdicts[key])
            if key in self._under_way:
                result: Future[Outcome] = Future()
                self._under_way[key].append((job, result))
                return result
            self._under_way[key] = []
        check = self._submit(job)
        check.add_done_callback(partial(self._share, key))
        return check

    def _share(self, key: _Key, check: Future[Outcome]) -> None:
        outcome = check.result()
        is_sound = isinstance(outcome, Verdict) and not any(step.limit for step in outcome.steps)
        with self._lock:
            waiting = self._under_way.pop(key)
            if isinstance(outcome, Verdict) and is_sound:
                self._keep(key, outcome)
        for job, result in waiting:
            own = check if is_sound else self._submit(job)
            own.add_done_callback(lambda done, result=result: result.set_result(done.result()))

    def _keep(self, key: _Key, verdict: Verdict) -> None:
        self._verdicts[key] = verdict
        self._bytes += _size(verdict)
        while self._bytes > _KEPT_BYTES:
            self._bytes -= _size(self._verdicts.popitem(last=False)[1])


def _toolchain(cohort: Cohort) -> str:
    """A digest of the cohort, less what only the model or a reader of the results meets."""
    unasked = evolve(cohort, spec="", spec_digest="", prompt="", placeholders=(), examples=())
    unread = evolve(unasked, extract="raw", tags=(), ablation=None)
    return digest(evolve(unread, feedback="none", strip=(), error_pattern=None))


def _size(verdict: Verdict) -> int:
    return sum(_STEP_BYTES + len(step.stdout) + len(step.stderr) for step in verdict.steps)
