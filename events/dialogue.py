"""The messages of a conversation, rebuilt from its turns. The log never repeats them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .plan import Key, Plan
from .types import ProgramChecked, ReplyReceived

Message = dict[str, str]

# A tag counts only where a model would put it, not inside a line of a program.
_THINKING_OPENS = re.compile(r"\s*<(?:think|thinking)>", re.IGNORECASE)
_THINKING_CLOSES = re.compile(r"</(?:think|thinking)>", re.IGNORECASE)
_LONE_CLOSE = re.compile(
    r"^[ \t]*</(?:think|thinking)>|</(?:think|thinking)>(?=[ \t]*(?:\r?$|```|~~~))",
    re.IGNORECASE | re.MULTILINE,
)


class Turn(NamedTuple):
    """A reply and, once it has been checked, the result."""

    reply: ReplyReceived
    check: ProgramChecked | None = None

    @property
    def program(self) -> str:
        if self.check is None:
            return ""
        return self.reply.content if self.check.program is None else self.check.program

    @property
    def answer(self) -> str:
        """What goes back to the model as its own words."""
        content = self.reply.content
        return content if self.reply.origin == "task" else without_reasoning(content)


def without_reasoning(content: str) -> str:
    """Drop inline reasoning. If it never closes, nothing is left."""
    start = 0
    while opened := _THINKING_OPENS.match(content, start):
        closed = _THINKING_CLOSES.search(content, opened.end())
        if closed is None:
            return ""
        start = closed.end()
    if not start and "</" in content and (closed := _LONE_CLOSE.search(content)):
        start = closed.end()
    return content[start:].lstrip("\r\n") if start else content


def messages(plan: Plan, key: Key, turns: Iterable[Turn]) -> list[Message]:
    """The request that follows these checked turns."""
    cohort = plan.cohorts[key.cohort]
    description = plan.task_for(key.cohort, key.task).description
    history = [
        {"role": "system", "content": cohort.spec},
        {"role": "user", "content": cohort.prompt.replace("{description}", description)},
    ]
    for turn in turns:
        if turn.check is not None:
            # Several providers refuse an empty assistant message.
            answer = turn.answer if turn.answer.strip() else "(no answer)"
            history.append({"role": "assistant", "content": answer})
            history.append({"role": "user", "content": turn.check.feedback})
    return history
