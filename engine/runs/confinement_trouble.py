"""Whether one of the user's own programs fails because it is confined, and what it was refused."""

from attrs import evolve

from ...events.types import first_failure
from ..checks.blame import GREEN, ending, refusal
from ..checks.interface import Checker, Job, Outcome, Verdict

_DENIALS_SHOWN = 4
_ONLY_CONFINED = "It does so only under confinement"
_NO_DENIAL = (
    f"{_ONLY_CONFINED}, though no file or socket was refused. It may want a device, a service or "
    "a file in /tmp, none of which a confined program sees, or its driver may open itself again "
    "after loading it. --no-confinement runs programs with all your rights."
)


def confinement_trouble(checker: Checker, job: Job, confined: Outcome) -> str | None:
    """Runs the program unconfined, so it must not be a model's."""
    if not _confinement_matters(checker, job, confined):
        return None
    denied = checker.submit(evolve(job, watched=True)).result().denied
    if not denied:
        return _NO_DENIAL
    last_first = dict.fromkeys(reversed(denied))
    lines = [f"  {refusal(denial)}" for denial in last_first][:_DENIALS_SHOWN]
    return "\n".join((f"{_ONLY_CONFINED}. The likeliest cause comes first:", *lines))


def _confinement_matters(checker: Checker, job: Job, confined: Outcome) -> bool:
    if isinstance(confined, Verdict) and not job.program and not job.tries_match:
        is_quiet = not first_failure(confined.steps).stderr
        if confined.error_class is None or (confined.error_class == "output" and is_quiet):
            return False  # An empty program that ran well.

    def unconfined() -> str:
        return ending(checker.submit(evolve(job, trusted=True, warms=False)).result())

    free = unconfined()
    if free == ending(confined):
        return False
    # Other words mean something only if they are the same from one time to the next.
    return free == GREEN or unconfined() == free
