"""What a conversation's last reply submits, and the event that records its check."""

from collections.abc import Sequence
from typing import NamedTuple

from ...events.dialogue import Turn
from ...events.plan import Plan
from ...events.task import Submission
from ...events.types import CUT_OFF, ProgramChecked, ReplyReceived
from ..checks.interface import Verdict
from .extraction import extract
from .feedback import feedback

NO_CODE = Verdict((), "no_code")


class Chosen(NamedTuple):
    """`passed_over` counts the blocks that might have been the program, and are not."""

    program: Submission
    passed_over: int = 0

    @property
    def is_empty(self) -> bool:
        texts = [self.program] if isinstance(self.program, str) else self.program.values()
        return not any(text.strip() for text in texts)


def choose(plan: Plan, turns: Sequence[Turn]) -> Chosen:
    """The submission of the last of these turns."""
    reply = turns[-1].reply
    key = reply.conversation
    if reply.origin == "task":
        return Chosen(plan.task_for(key.cohort, key.task).first_attempt or "")
    return Chosen(extract(reply.content, key.cohort, plan.cohorts[key.cohort]))


def record_check(
    reply: ReplyReceived, chosen: Chosen, verdict: Verdict, plan: Plan
) -> ProgramChecked:
    key, error_class, text = reply.conversation, verdict.error_class, ""
    if error_class:
        cohort = plan.cohorts[key.cohort]
        text = feedback(verdict, cohort, plan.task_for(key.cohort, key.task), plan.settings)
        if reply.finish_reason in CUT_OFF:
            error_class = "truncated"
            if cohort.feedback != "none":
                text += "\nThe reply was cut off at the output limit."
    stored = None if chosen.program == reply.content else chosen.program
    return ProgramChecked(
        key, reply.turn, stored, verdict.steps, error_class, text, chosen.passed_over
    )
