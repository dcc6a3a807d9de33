"""All that is known of a run, as a fold that refuses events out of order."""

from attrs import evolve

from ...events.plan import Key, Plan
from ...events.types import (
    MEASURED,
    BatchSubmitted,
    CallFailed,
    ConversationEnded,
    ConversationEvent,
    Event,
    LookTaken,
    ModelProbed,
    ReplyReceived,
    RunStarted,
    SettingsChanged,
    SweepStarted,
    SweepStopped,
)
from .conversation import Conversation, IllegalEventError
from .scores import Scores


class RunState:
    """A measured conversation shrinks to its row of scores; `open` holds the others that began.

    A lower `max_turns` folds the events as if that had been the limit.
    """

    def __init__(self, start: RunStarted, max_turns: int | None = None) -> None:
        self.start = start
        self.scores = Scores(start, max_turns)
        self.open: dict[Key, Conversation] = {}
        self.batch_ids: dict[str, str] = {}
        self._is_lowered = self.scores.max_turns < start.plan.settings.max_turns

    @property
    def plan(self) -> Plan:
        return self.scores.plan

    def conversation(self, key: Key) -> Conversation:
        if conversation := self.open.get(key):
            return conversation
        row = self.scores.rows.get(key)
        if row is None or row.measured:
            raise IllegalEventError("it is not planned" if row is None else "it has ended")
        conversation = self.open[key] = Conversation(row, self.scores.max_turns)
        return conversation

    def apply(self, event: Event) -> Conversation | None:
        """Return the conversation that the event belongs to, if any."""
        if isinstance(event, ConversationEvent):
            try:
                return self._advance(event)
            except IllegalEventError as error:
                name = event.conversation.name
                raise IllegalEventError(f"illegal event for {name}: {error}") from None
        scores = self.scores
        match event:
            case RunStarted():
                raise IllegalEventError("the run starts a second time")
            case SweepStarted():
                scores.stop, scores.environment = None, event.environment
                if event.protections not in scores.protections:
                    scores.protections.append(event.protections)
            case SweepStopped():
                scores.stop = event
            case SettingsChanged():
                sources = event.sources or self.plan.sources
                scores.plan = evolve(
                    self.plan, settings=event.settings, models=event.models, sources=sources
                )
                scores.settings_changed = True
            case LookTaken():
                scores.looks.append(event)
            case ModelProbed():
                scores.spent.add(event.usage, event.cost)
                scores.probes.add(event.usage, event.cost)
                return None
            case BatchSubmitted():
                self.batch_ids[event.token] = event.id
                return None
        self._explain_what_never_began()
        return None

    def _explain_what_never_began(self) -> None:
        """Such a conversation has no event, so its status follows from the run's."""
        scores = self.scores
        looks = scores.looks if self.plan.settings.stop_early else ()
        stopped = {arm for look in looks for arm in look.stopped}
        is_over_budget = scores.stop is not None and scores.stop.cause == "budget"
        waiting = "budget_abort" if is_over_budget else "unfinished"
        for key, row in scores.rows.items():
            if not row.began:
                row.status = "skipped" if (key.model, key.cohort) in stopped else waiting

    def _advance(self, event: ConversationEvent) -> Conversation | None:
        key = event.conversation
        if self._is_lowered and key not in self.open and self._is_measured(key):
            return None
        conversation = self.conversation(key)
        conversation.apply(event)
        if self._is_lowered and conversation.state == "exhausted":
            conversation.apply(ConversationEnded(key, "turn_limit"))
        if conversation.state in MEASURED:
            del self.open[key]
        if isinstance(event, (ReplyReceived, CallFailed)):
            self._count(event)
        return conversation

    def _is_measured(self, key: Key) -> bool:
        return key in self.scores.rows and self.scores.rows[key].measured

    def _count(self, call: ReplyReceived | CallFailed) -> None:
        scores = self.scores
        if isinstance(call, CallFailed):
            scores.failed_calls += 1
            if call.unanswered:
                scores.unanswered.add(call.usage, call.cost)
        elif not call.is_paid:
            scores.reused_replies += call.origin == "reuse"
            return
        scores.spent.add(call.usage, call.cost)
