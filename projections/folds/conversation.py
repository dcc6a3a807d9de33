"""One conversation as a state machine. There is no I/O here.

A state says what is due: `asking` wants a reply, `checking` wants a verdict, and `passed` and
`exhausted` want their ending recorded. Each event is one trigger, so a live run, a resume and a
replay all take the same path. The three unmeasured endings can be reopened.
"""

from typing import Any

from transitions import Machine, MachineError

from ...events.dialogue import Turn
from ...events.plan import Key
from ...events.types import (
    CallFailed,
    ConversationEnded,
    ConversationEvent,
    ConversationReopened,
    ProgramChecked,
    ReplyReceived,
)

INITIAL = "asking"
TRANSITIONS = (
    # trigger, from, to
    ("reply", "asking", "checking"),
    ("call_failed", "asking", "asking"),
    ("check_passed", "checking", "passed"),
    ("check_failed", "checking", "asking"),
    ("last_check_failed", "checking", "exhausted"),
    ("end_green", "passed", "green"),
    ("end_turn_limit", "exhausted", "turn_limit"),
    ("end_context_limit", "asking", "context_limit"),
    ("end_budget_abort", "asking", "budget_abort"),
    ("end_api_failure", "asking", "api_failure"),
    ("end_unfinished", "checking", "unfinished"),
    ("reopen", "budget_abort", "asking"),
    ("reopen", "api_failure", "asking"),
    ("reopen", "unfinished", "checking"),
)

REOPENABLE = {source for trigger, source, _ in TRANSITIONS if trigger == "reopen"}

# One table serves every conversation. None is added as a model, which takes quadratic time.
_MACHINE: Any = Machine(
    model=None,
    states=list(dict.fromkeys(state for _, *states in TRANSITIONS for state in states)),
    transitions=[list(row) for row in TRANSITIONS],
    initial=INITIAL,
    auto_transitions=False,
)


class IllegalEventError(Exception):
    """An event out of its order. The state is as it was."""


class Conversation:
    """`failures` are the failed calls since the last reply or reopening."""

    __slots__ = ("failures", "key", "max_turns", "state", "turns")

    def __init__(self, key: Key, max_turns: int) -> None:
        self.key = key
        self.max_turns = max_turns
        self.state = INITIAL
        self.turns: list[Turn] = []
        self.failures: tuple[CallFailed, ...] = ()

    @property
    def turn(self) -> int:
        """The number of the turn that is under way."""
        return len(self.turns) + (self.state == "asking")

    @property
    def has_been_answered(self) -> bool:
        """A first attempt that the task supplied is not the model's answer."""
        return any(turn.reply.origin != "task" for turn in self.turns)

    def apply(self, event: ConversationEvent) -> None:
        trigger = self._trigger(event)
        turn = getattr(event, "turn", self.turn)
        if turn != self.turn:
            raise IllegalEventError(f"`{trigger}` is for turn {turn}, but turn {self.turn} is due")
        if trigger == "end_context_limit" and not self.has_been_answered:
            raise IllegalEventError("`context_limit` needs a reply of the model before it")
        try:
            _MACHINE.events[trigger].trigger(self)
        except MachineError:
            raise IllegalEventError(f"`{trigger}` cannot happen in state `{self.state}`") from None
        match event:
            case ReplyReceived():
                self.turns.append(Turn(event))
                self.failures = ()
            case ProgramChecked():
                self.turns[-1] = Turn(self.turns[-1].reply, event)
            case CallFailed():
                # A failure that was not to be retried has stopped the sweep, and ends its series.
                self.failures = (*self.failures, event) if event.retry_in is not None else ()
            case ConversationReopened() | ConversationEnded():
                self.failures = ()

    def _trigger(self, event: ConversationEvent) -> str:
        match event:
            case ReplyReceived():
                return "reply"
            case ProgramChecked(error_class=None):
                return "check_passed"
            case ProgramChecked():
                return "check_failed" if event.turn < self.max_turns else "last_check_failed"
            case CallFailed():
                return "call_failed"
            case ConversationEnded():
                return f"end_{event.status}"
            case ConversationReopened():
                return "reopen"


def diagram() -> str:
    """The transition table as a Mermaid state diagram."""
    arrows = (f"    {source} --> {to}: {trigger}" for trigger, source, to in TRANSITIONS)
    return "\n".join(("stateDiagram-v2", f"    [*] --> {INITIAL}", *arrows))
