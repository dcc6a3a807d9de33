"""From a verdict to the event that records it, with the exact words that the model gets."""

import json
import signal

from ...events.cohort import Cohort
from ...events.plan import Plan, Settings
from ...events.task import Task
from ...events.types import CUT_OFF, ProgramChecked, ReplyReceived, Step
from ..checks.interface import Verdict
from ..checks.matching import matches
from .extraction import extract
from .stripping import strip_locations, without_random_parts

NO_CODE = Verdict((), "no_code")
_DIAGNOSTIC_LENGTH = 4000
_OUTPUT_LENGTH = 1000


def program_of(reply: ReplyReceived, plan: Plan) -> str:
    name = reply.conversation.cohort
    if reply.origin == "task":
        return reply.content
    return extract(reply.content, name, plan.cohorts[name])


def record_check(
    reply: ReplyReceived, program: str, verdict: Verdict, plan: Plan
) -> ProgramChecked:
    key, error_class, text = reply.conversation, verdict.error_class, ""
    if error_class:
        cohort = plan.cohorts[key.cohort]
        text = feedback(verdict, cohort, plan.task_for(key.cohort, key.task), plan.settings)
        if reply.finish_reason in CUT_OFF:
            error_class = "truncated"
            if cohort.feedback != "none":
                text += "\nThe reply was cut off at the output limit."
    stored = None if program == reply.content else program
    return ProgramChecked(key, reply.turn, stored, verdict.steps, error_class, text)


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
