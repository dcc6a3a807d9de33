"""From a verdict to the exact words that the model gets."""

import json
import signal

from ...events.cohort import Cohort
from ...events.plan import Settings
from ...events.task import Task
from ...events.types import Step
from ..checks.interface import Verdict
from ..checks.matching import matches
from .stripping import strip_locations, without_random_parts

_DIAGNOSTIC_LENGTH = 4000
_OUTPUT_LENGTH = 1000


def feedback(verdict: Verdict, cohort: Cohort, task: Task, settings: Settings) -> str:
    if cohort.feedback == "none":
        return "The attempt failed."
    if not verdict.steps:
        return f"{verdict.error_class}: the reply holds no program"
    step = verdict.steps[-1]
    if step.hidden:
        # Even an exit status can carry a hidden input out.
        behind_a_driver = verdict.steps[-1 - (step.case or 0)].hidden
        return f"{verdict.error_class}: failed{'' if behind_a_driver else ' on a hidden case'}"
    if verdict.error_class == "output":
        got = _quoted(step.stdout)
        if settings.show_expected or _is_guarded(task, settings):
            return f"output: expected {_quoted(task.expected_stdout)}, got {got}"
        return f"output: wrong output, got {got}"
    return f"{verdict.error_class}: {_explain(step, stripped=cohort.feedback == 'stripped')}"


def _explain(step: Step, *, stripped: bool = False) -> str:
    """Why a command failed."""
    if step.limit:
        return step.limit
    diagnostic = without_random_parts(step.diagnostic.strip())
    diagnostic = _shortened(strip_locations(diagnostic) if stripped else diagnostic)
    if step.case is None and diagnostic:
        return diagnostic
    return f"{_ending(step.status)}\n{diagnostic}".rstrip()


def _is_guarded(task: Task, settings: Settings) -> bool:
    """Whether printing the visible answer would surely fail. A checker might accept it."""
    if not isinstance(settings.match, str):
        return False
    visible = task.expected_stdout.encode()
    return any(not matches(visible, c.expected_stdout.encode(), trim=True) for c in task.cases)


def _ending(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    names = {int(member): f" ({member.name})" for member in signal.Signals}
    return f"killed by signal {-status}{names.get(-status, '')}"


def _shortened(diagnostic: str) -> str:
    """Compilers say most at the start, and tracebacks at the end."""
    if len(diagnostic) <= _DIAGNOSTIC_LENGTH:
        return diagnostic
    tail = _DIAGNOSTIC_LENGTH // 4
    return f"{diagnostic[: _DIAGNOSTIC_LENGTH - tail]}\n[...]\n{diagnostic[-tail:]}"


def _quoted(output: str) -> str:
    more = " and more" if len(output) > _OUTPUT_LENGTH else ""
    return json.dumps(output[:_OUTPUT_LENGTH], ensure_ascii=False) + more
