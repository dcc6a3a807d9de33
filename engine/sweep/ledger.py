"""Every call in the log and in the budget: when it starts, and what comes of it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from attrs import evolve

from ...events.dialogue import request_digest
from ...events.model import cost_of
from ...events.plan import Key
from ...events.types import CallFailed, CallStarted, ModelProbed, ReplyReceived
from ...projections.folds.state import RunState
from ..conversation.reasoning import without_reasoning
from ..models.interface import Failure, Provider, Request
from .budget import Budget
from .journal import Journal

Charge = TypeVar("Charge", CallStarted, ReplyReceived, CallFailed, ModelProbed)
LOST = "lost"
_WHY_LOST = "this call was sent and its answer never collected, so it may have been billed"


class Ledger:
    """`answered` is told of each answer once it is in the log: a failure, or None for a reply."""

    def __init__(
        self,
        state: RunState,
        providers: Mapping[str, Provider],
        journal: Journal,
        answered: Callable[[Key, Failure | None], None],
    ) -> None:
        self.budget = Budget(state)
        self._state, self._providers, self._journal = state, providers, journal
        self._answered = answered
        self._paid_at: dict[Key, int] = {}  # The record of each conversation's last paid call.

    def expect(self, request: Request) -> None:
        """Keep room in the budget for this conversation's next call."""
        self.budget.expect(self.start_of(request))

    def start_of(self, request: Request, batch: str | None = None) -> CallStarted:
        key = request.conversation
        worst_case = self._providers[key.model].worst_case(request)
        return self.priced(CallStarted(key, request.turn, worst_case, batch=batch))

    def once_safe(self, key: Key, call: Callable[[], None]) -> None:
        """No call is made until the conversation's last paid one is on the disk."""
        self._journal.once_durable(self._paid_at.pop(key, 0), call)

    def forget(self, key: Key) -> None:
        self.budget.forget(key)
        self._paid_at.pop(key, None)

    def as_recorded(
        self, request: Request, answer: ReplyReceived | Failure
    ) -> ReplyReceived | Failure:
        """Safe from any thread. A long reply takes a while, so better not the sweep's own."""
        if isinstance(answer, Failure):
            return answer
        cohort = self._state.plan.cohorts[request.conversation.cohort]
        sent_back = without_reasoning(answer.content)
        return evolve(
            answer,
            request=request_digest(cohort, request.messages),
            answer=None if sent_back == answer.content else sent_back,
        )

    def settle(self, key: Key, answer: ReplyReceived | Failure) -> None:
        self.budget.release(key)
        provider = self._providers[key.model]
        for probe in provider.take_probes():
            self._journal.record(self.priced(probe))
        failure = answer if isinstance(answer, Failure) else None
        event = self.priced(answer.event) if isinstance(answer, Failure) else self.priced(answer)
        if provider.may_be_billed:
            self._paid_at[key] = self._journal.record_durably(event)
        else:
            self._journal.record(event)
        self._answered(key, failure)

    def write_off_lost(self) -> None:
        """Calls that a crash or an interrupt cut off. A batch outlives either."""
        for conversation in self._state.open.values():
            if conversation.state == "calling" and (call := conversation.call) and not call.batch:
                self._journal.record(lost(call))

    def priced(self, charge: Charge) -> Charge:
        models = self._state.plan.models
        if isinstance(charge, ModelProbed):
            name, is_batched = charge.model, False
        else:
            name, is_batched = charge.conversation.model, self._is_batched(charge)
        cost = cost_of(models, name, charge.usage, charge.cost, batch=is_batched)
        return charge if cost == charge.cost else evolve(charge, cost=cost)

    def _is_batched(self, charge: CallStarted | ReplyReceived | CallFailed) -> bool:
        """An answer is priced as its call was made, whatever the model's settings are by now."""
        conversation = self._state.open[charge.conversation]
        if conversation.state == "calling":
            return conversation.is_in_a_batch
        return self._state.plan.models[charge.conversation.model].batch


def lost(call: CallStarted) -> CallFailed:
    """It counts at its worst case."""
    key, turn = call.conversation, call.turn
    return CallFailed(key, turn, LOST, _WHY_LOST, usage=call.usage, cost=call.cost, unanswered=True)
