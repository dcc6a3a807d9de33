"""One conversation as a state machine, and the only fold of its events. There is no I/O here.

A state says what is due: `asking` wants a reply, `calling` awaits one, `checking` wants a verdict,
and `passed` and `exhausted` want their ending recorded. Each event is one trigger, so a live run,
a resume and a replay all take the same path. Of a trigger's rows, the first whose guard holds is
taken. The three unmeasured endings can be reopened.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple, get_args

from transitions import Machine, MachineError

from ...events.dialogue import Turn
from ...events.types import (
    CallFailed,
    CallStarted,
    ConversationEnded,
    ConversationEvent,
    ConversationReopened,
    ProgramChecked,
    ReplyReceived,
    Status,
)
from .scores import Score


class Transition(NamedTuple):
    """`guard` names a method of `Conversation`, which is given the event."""

    trigger: str
    source: str
    dest: str
    guard: str | None = None


INITIAL = "asking"
TRANSITIONS = (
    Transition("call", "asking", "calling"),
    Transition("reply", "calling", "checking"),
    Transition("call_failed", "calling", "asking"),
    # What cannot be billed, such as a scripted or reused reply, has no call before it.
    Transition("reply", "asking", "checking"),
    Transition("call_failed", "asking", "asking"),
    Transition("check", "checking", "passed", "is_green"),
    Transition("check", "checking", "exhausted", "is_last_turn"),
    Transition("check", "checking", "asking"),
    Transition("end_green", "passed", "green"),
    Transition("end_turn_limit", "exhausted", "turn_limit"),
    Transition("end_context_limit", "asking", "context_limit", "has_been_answered"),
    Transition("end_budget_abort", "asking", "budget_abort"),
    Transition("end_api_failure", "asking", "api_failure"),
    Transition("end_unfinished", "checking", "unfinished"),
    Transition("reopen", "budget_abort", "asking"),
    Transition("reopen", "api_failure", "asking"),
    Transition("reopen", "unfinished", "checking"),
)
REOPENABLE = {row.source for row in TRANSITIONS if row.trigger == "reopen"}

_GUARDS = {
    trigger: [row.guard for row in TRANSITIONS if row.trigger == trigger and row.guard]
    for trigger, *_ in TRANSITIONS
}
_STATUS_IN: dict[str, Status] = {
    "asking": "unfinished",
    "calling": "unfinished",
    "checking": "unfinished",
    "passed": "green",
    "exhausted": "turn_limit",
    **{ending: ending for ending in get_args(Status)},
}

# One table serves every conversation. None is added as a model, which takes quadratic time.
_MACHINE: Any = Machine(
    model=None,
    states=list(dict.fromkeys(state for row in TRANSITIONS for state in (row.source, row.dest))),
    transitions=[list(row) for row in TRANSITIONS],
    initial=INITIAL,
    auto_transitions=False,
)


class IllegalEventError(Exception):
    """An event out of its order. The state is as it was."""


@cache
def _destination(state: str, trigger: str, holding: tuple[str, ...]) -> str:
    """`holding` are the guards that hold. Each case is asked once: a log has millions of events."""
    guards = _GUARDS.get(trigger, ())
    model = SimpleNamespace(state=state, **{guard: guard in holding for guard in guards})
    try:
        has_moved = _MACHINE.events[trigger].trigger(model)
    except (KeyError, MachineError):
        raise IllegalEventError(f"`{trigger}` cannot happen in state `{state}`") from None
    if not has_moved:
        raise IllegalEventError(f"`{trigger}` needs `{'` or `'.join(guards)}` to hold")
    return model.state


class Conversation:
    """Keeps `score` up to date.

    `call` is the last one started, and `failed_calls` are those since a reply or reopening.
    `detail` says why it ended unmeasured.
    """

    __slots__ = ("call", "detail", "failed_calls", "key", "max_turns", "score", "state", "turns")

    def __init__(self, score: Score, max_turns: int) -> None:
        self.key = score.key
        self.score = score
        self.max_turns = max_turns
        self.state = INITIAL
        self.turns: list[Turn] = []
        self.detail = ""
        self.call: CallStarted | None = None
        self.failed_calls: tuple[CallFailed, ...] = ()

    @property
    def turn(self) -> int:
        """The number of the turn that is under way."""
        return len(self.turns) + (self.state in ("asking", "calling"))

    @property
    def is_in_a_batch(self) -> bool:
        return self.state == "calling" and self.call is not None and self.call.batch is not None

    def is_green(self, check: ProgramChecked) -> bool:
        return check.error_class is None

    def is_last_turn(self, check: ProgramChecked) -> bool:
        return check.turn >= self.max_turns

    def has_been_answered(self, _event: object = None) -> bool:
        """A first attempt that the task supplied is not the model's answer."""
        return any(turn.reply.origin != "task" for turn in self.turns)

    def apply(self, event: ConversationEvent) -> None:
        score = self.score
        match event:
            case CallStarted():
                self._move("call", event)
                self.call = event
            case ReplyReceived():
                self._move("reply", event)
                self.turns.append(Turn(event))
                self.failed_calls = ()
                score.charge(event.usage, event.cost)
                score.turn_tokens += (event.usage.total,)
                score.supplied |= event.origin == "task"
            case ProgramChecked():
                self._move("check", event)
                self.turns[-1] = Turn(self.turns[-1].reply, event)
                if event.error_class is not None:
                    score.failures += (event.error_class,)
                    score.passed_over += event.passed_over > 0
                score.cases_passed = event.cases_passed
            case CallFailed():
                self._move("call_failed", event)
                # A failure that was not to be retried ends its series.
                self.failed_calls = (
                    (*self.failed_calls, event) if event.retry_in is not None else ()
                )
                if not event.unanswered:
                    score.charge(event.usage, event.cost)
            case ConversationEnded():
                self._move(f"end_{event.status}", event)
                self.failed_calls, score.cause, self.detail = (), event.cause, event.detail
            case ConversationReopened():
                self._move("reopen", event)
                self.failed_calls, score.cause, self.detail = (), "", ""
        score.began, score.status = True, _STATUS_IN[self.state]

    def _move(self, trigger: str, event: ConversationEvent) -> None:
        due = self.turn
        if (turn := getattr(event, "turn", due)) != due:
            raise IllegalEventError(f"`{trigger}` is for turn {turn}, but turn {due} is due")
        holding: tuple[str, ...] = ()
        for guard in _GUARDS.get(trigger, ()):
            if getattr(self, guard)(event):
                holding += (guard,)
        self.state = _destination(self.state, trigger, holding)


def diagram() -> str:
    """The transition table as a Mermaid state diagram."""
    arrows = (
        f"    {source} --> {dest}: {trigger}{f' [{guard}]' if guard else ''}"
        for trigger, source, dest, guard in TRANSITIONS
    )
    return "\n".join(("stateDiagram-v2", f"    [*] --> {INITIAL}", *arrows))
