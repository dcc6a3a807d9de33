"""The messages of a conversation, rebuilt from its turns. The log never repeats them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .plan import Key, Plan
from .types import ProgramChecked, ReplyReceived

Message = dict[str, str]

_TAG_OR_FENCE = re.compile(r"<(/?)think(?:ing)?>|^[ \t]*(?:```|~~~)", re.IGNORECASE | re.MULTILINE)
_QUOTES = ('"', "'", "`")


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
    """What follows inline reasoning. If that never closes, only what came before it is left.

    A tag inside a fence or a string is a part of the program. Some servers send no opening tag.
    """
    if "<" not in content:
        return content
    start, opened, is_fenced = 0, None, False
    for found in _TAG_OR_FENCE.finditer(content):
        at = found.start()
        line = content[max(start, at - 200) : at].rpartition("\n")[2]
        if found[1] is None:
            is_fenced = not is_fenced
        elif not found[1]:
            if opened is None and not is_fenced and not line.strip():
                opened = at
        elif opened is not None or not (start or _is_quoted(line) or (is_fenced and line.strip())):
            start, opened, is_fenced = found.end(), None, False
    rest = content[start:opened]
    return rest.lstrip(" ").lstrip("\r\n") if start else rest


def _is_quoted(line: str) -> bool:
    return line.endswith(_QUOTES) or line.count('"') % 2 == 1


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
