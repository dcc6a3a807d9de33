"""All that is known of a run, as a fold that refuses events out of order."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...events import log
from ...events.plan import Key, Plan
from ...events.types import (
    MEASURED,
    Baseline,
    CallFailed,
    ConversationEvent,
    Event,
    ReplyReceived,
    RunStarted,
)
from .conversation import Conversation, IllegalEventError
from .scores import Scores


class RunState:
    """A measured conversation shrinks to its row of scores; `open` holds the others that began."""

    def __init__(self, start: RunStarted) -> None:
        self.start = start
        self.scores = Scores(start)
        self.open: dict[Key, Conversation] = {}
        self.baselines = dict(start.baselines)
        self.tokens_spent = 0
        self.money_spent = 0.0

    @property
    def plan(self) -> Plan:
        return self.scores.plan

    def conversation(self, key: Key) -> Conversation:
        if key not in self.open:
            row = self.scores.rows.get(key)
            if row is None or row.measured:
                raise IllegalEventError("it is not planned" if row is None else "it has ended")
            self.open[key] = Conversation(key, self.plan.settings.max_turns)
        return self.open[key]

    def apply(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            raise IllegalEventError("the run starts a second time")
        if isinstance(event, ConversationEvent):
            key = event.conversation
            try:
                conversation = self.conversation(key)
                conversation.apply(event)
            except IllegalEventError as error:
                raise IllegalEventError(f"illegal event for {key.name}: {error}") from None
            if conversation.state == "passed":
                self._adopt_as_baseline(conversation)
            elif conversation.state in MEASURED:
                del self.open[key]
            if isinstance(event, CallFailed) or (
                isinstance(event, ReplyReceived) and event.is_paid
            ):
                self.tokens_spent += event.usage.total
                self.money_spent += event.cost or 0
        self.scores.apply(event)

    def _adopt_as_baseline(self, green: Conversation) -> None:
        """With no reference, the first green program tells more than an empty one can."""
        baseline = self.baselines.get(green.key.cohort)
        if baseline and not baseline.program:
            program = green.turns[-1].program
            self.baselines[green.key.cohort] = Baseline(green.key.task, program, "green")


class Replay:
    """Reads a log once. `state` and `end` follow the events as they are taken."""

    def __init__(self, run: Path, last: int | None = None) -> None:
        self.path = log.log_path(run)
        self._records = islice(log.read(self.path), last)
        start, _, self.end = next(self._records)
        if not isinstance(start, RunStarted):
            raise log.damaged(self.path, 1, "the first event is not `run_started`")
        self.state = RunState(start)

    def __iter__(self) -> Iterator[Event]:
        if self.end.seq == 1:
            yield self.state.start
        for event, _, end in self._records:
            self.end = end
            try:
                self.state.apply(event)
            except IllegalEventError as error:
                raise log.damaged(self.path, self.end.seq, str(error)) from error
            yield event

    def finish(self) -> RunState:
        for _ in self:
            pass
        return self.state
