"""One conversation, for the terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from ...events.dialogue import Turn, messages
from ...events.plan import Key, Plan
from ...events.types import CUT_OFF, ReplyReceived, first_failure
from ..folds.scores import Score
from .facts import SCRIPTED
from .layout import counted
from .text import for_terminal, one_line

_ORIGINS = {
    "model": "",
    "mock": "scripted",
    "reuse": "reused",
    "task": "supplied by the task",
    "import": "imported",
}


def conversation_text(plan: Plan, key: Key, turns: Sequence[Turn], score: Score) -> str:
    ending = f"{score.status} ({score.cause})" if score.cause else score.status
    used = [counted(score.turns, "turn")]
    if plan.imported is None:
        used.append(counted(score.tokens, "token"))
    blocks = [SCRIPTED] if plan.mock is not None else []
    blocks += [
        one_line(f"{key.task} in {key.cohort}, by {key.model}, sample {key.sample}")
        + "\n"
        + one_line(f"{ending}: {', '.join(used)}"),
        _quoted("task", prompt_of(plan, key)),
    ]
    for turn in turns:
        heading = f"== turn {turn.reply.turn}: {outcome_of(turn)} ({remarks_on(turn)})"
        blocks.append(one_line(heading))
        blocks += (_quoted(name, text) for name, text in _parts(turn) if text)
    return "\n\n".join(blocks) + "\n"


def prompt_of(plan: Plan, key: Key) -> str:
    return messages(plan, key, ())[-1]["content"]


def outcome_of(turn: Turn) -> str:
    return "not checked" if turn.check is None else turn.check.error_class or "green"


def remarks_on(turn: Turn) -> str:
    reply = turn.reply
    remarks = [_tokens_of(reply), _ORIGINS[reply.origin]]
    if reply.finish_reason in CUT_OFF:
        remarks.append("cut off at the output cap")
    if turn.check and turn.check.passed_over:
        remarks.append(f"{counted(turn.check.passed_over, 'block')} passed over")
    return ", ".join(filter(None, remarks))


def _tokens_of(reply: ReplyReceived) -> str:
    """Empty for an imported reply, whose tokens are not known."""
    if reply.origin == "import":
        return ""
    tokens = counted(reply.usage.total, "token")
    return f"about {tokens}" if reply.usage.estimated else tokens


def withheld_from(turn: Turn) -> str:
    """The failing step's whole diagnostic, unless the feedback has it already."""
    check = turn.check
    if check is None or check.error_class is None or not check.steps:
        return ""
    diagnostic = first_failure(check.steps).diagnostic.strip()
    return "" if diagnostic in check.feedback else diagnostic


def _parts(turn: Turn) -> Iterator[tuple[str, str]]:
    yield "reasoning", turn.reply.reasoning
    yield "reply", turn.reply.content or "(empty)"
    if not isinstance(turn.submission, str):
        yield from ((f"file {one_line(name)}", text) for name, text in turn.submission.items())
    elif turn.program.strip() not in turn.reply.content or (turn.check and turn.check.passed_over):
        yield "program", turn.program
    yield "unedited diagnostic", withheld_from(turn)
    yield "feedback", turn.check.feedback if turn.check else ""


def _quoted(name: str, text: str) -> str:
    # Every line is indented, so that a reply cannot pass for one of our headings.
    return f"{name}:\n{textwrap.indent(for_terminal(text).rstrip(), '    ')}"
