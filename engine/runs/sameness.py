"""Proving that a resume will check programs just as the run did so far."""

from queue import SimpleQueue

from ...events.errors import InputError
from ...events.types import RunStarted
from ..checks.health import HealthCheck
from ..checks.interface import Checker, CheckFault, Outcome
from ..toolchains.fingerprint import differences
from ..toolchains.installation import large_changes

_MEND = "Put it back, or start a new run with --reuse, which buys no reply twice."


def require_same_toolchains(start: RunStarted, began: float, checker: Checker) -> None:
    """`began` is the time of the run's first record, in seconds since the epoch."""
    before, now = start.toolchains, checker.toolchains
    # The bundled compiler's launcher is written anew by each installation of the harness.
    is_bundled = all(ail and ail.endswith("(bundled)") for ail in (start.ail, checker.ail))
    ignored = ["{ail}"] if is_bundled else []
    if changed := differences(before, now, ignored) or large_changes(before, now, began):
        raise InputError(f"the toolchain has changed since this run began: {changed}. {_MEND}")
    checker.protections()
    health = HealthCheck(checker, start.plan, start.baselines)
    outcomes: SimpleQueue[Outcome] = SimpleQueue()
    for cohort in start.baselines:
        health.probe(cohort, outcomes.put)
    for _ in start.baselines:
        if isinstance(outcome := outcomes.get(), CheckFault):
            raise InputError(f"{outcome.detail}\n{_MEND}")
