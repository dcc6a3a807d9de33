"""The messages of a conversation, rebuilt from the log, which never repeats them.

Only recorded text goes in, so that no later rule can alter what an old run is said to have sent.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .codec import digest
from .cohort import Cohort
from .patterns import regex
from .plan import Key, Plan
from .task import Submission, Task, listing
from .types import ProgramChecked, ReplyReceived

Message = dict[str, str]

PLACEHOLDER = regex(r"\{(\w+)\}")


class Turn(NamedTuple):
    """A reply and, once it has been checked, the result."""

    reply: ReplyReceived
    check: ProgramChecked | None = None

    @property
    def submission(self) -> Submission:
        if self.check is None:
            return ""
        return self.reply.content if self.check.program is None else self.check.program

    @property
    def program(self) -> str:
        """The submission as one text."""
        return listing(self.submission)

    @property
    def answer(self) -> str:
        """What goes back to the model as its own words."""
        return self.reply.content if self.reply.answer is None else self.reply.answer


def messages(plan: Plan, key: Key, turns: Iterable[Turn]) -> list[Message]:
    """The request that follows these checked turns."""
    cohort = plan.cohorts[key.cohort]
    texts = [text for example in cohort.examples for text in (example.user, example.assistant)]
    texts.append(_prompt(cohort, plan.task_for(key.cohort, key.task)))
    for turn in turns:
        if turn.check is not None:
            # Several providers refuse an empty assistant message.
            texts += (turn.answer if turn.answer.strip() else "(no answer)", turn.check.feedback)
    dialogue = (
        {"role": "assistant" if number % 2 else "user", "content": text}
        for number, text in enumerate(texts)
    )
    return [{"role": "system", "content": cohort.spec}, *dialogue]


def request_digest(cohort: Cohort, request: list[Message]) -> str:
    """The spec is long, and has been hashed already."""
    return digest([cohort.spec_digest, request[1:]])


def _prompt(cohort: Cohort, task: Task) -> str:
    def fill(found: re.Match[str]) -> str:
        return getattr(task, found[1]) if found[1] in cohort.placeholders else found[0]

    return PLACEHOLDER.sub(fill, cohort.prompt)
