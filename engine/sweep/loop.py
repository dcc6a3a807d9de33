"""The sweep: do what each conversation's state says is due, and record what comes of it.

One thread owns the state and the log. Calls, checks and syncs run elsewhere, and their results
come back through the inbox.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from attrs import evolve, frozen

from ...events.dialogue import messages, request_digest
from ...events.plan import Key
from ...events.task import listing
from ...events.types import (
    CallFailed,
    ConversationEnded,
    ConversationReopened,
    Event,
    ReplyReceived,
    Status,
    SweepStopped,
)
from ...events.writer import LogWriter
from ...projections.folds.conversation import REOPENABLE, Conversation
from ...projections.folds.state import RunState
from ..checks.interface import CheckFault, Job, Outcome
from ..conversation.reasoning import without_reasoning
from ..conversation.submission import NO_CODE, Chosen, choose, record_check
from ..models.interface import Failure, Provider, Request
from .budget import Budget
from .inbox import Inbox

Call = TypeVar("Call", ReplyReceived, CallFailed)
INTERRUPTED = SweepStopped("interrupted")
_FAULTS_IN_A_ROW = 10
_TICK = 0.2


Observer = Callable[[Event, Conversation | None], None]
"""Called once an event is in the log and applied. An OSError stops the sweep."""


@frozen
class Effects:
    """The sweep's ways out to the world. `recall` gives a recorded reply, if there is one."""

    providers: Mapping[str, Provider]
    check: Callable[[Job], Future[Outcome]]
    check_slots: int
    recall: Callable[[Request], ReplyReceived | None] = lambda _: None
    observers: Sequence[Observer] = ()


class Sweep:
    def __init__(
        self, state: RunState, log: LogWriter, due: Iterable[Key], effects: Effects, inbox: Inbox
    ) -> None:
        self._state, self._log, self._effects, self._inbox = state, log, effects, inbox
        self._due = iter(due)
        self._budget = Budget(state)
        self._concurrency = state.plan.settings.concurrency
        # Enough to keep both the models and the cores busy, and no more in memory.
        self._room = 2 * (self._concurrency + effects.check_slots)
        self._under_way = self._calls = self._checks = self._faults_in_a_row = 0
        self._ready: deque[tuple[Conversation, Request]] = deque()
        self._awaiting_sync: list[tuple[Conversation, Request]] = []
        self._paid_at: dict[Key, int] = {}  # The record of each conversation's last paid call.
        self._synced = self._last_paid = log.end.seq
        self._is_syncing = False
        self._reopened: set[Key] = set()
        self._stop: SweepStopped | None = None

    def run(self) -> SweepStopped:
        while self.start_what_is_due():
            self._inbox.deliver(_TICK)
        return self.finish()

    def interrupt(self) -> None:
        """Stop without waiting for calls in flight. Safe from a signal handler."""
        self._inbox.post(partial(self._halt, INTERRUPTED))

    def start_what_is_due(self) -> bool:
        """Whether there is anything left to wait for."""
        if not self._stop:
            self._start_calls()
            while self._has_room() and (key := next(self._due, None)):
                self._take_up(key)
                self._start_calls()
        self._sync_soon()
        if self._stop:
            return self._stop is not INTERRUPTED and self._calls + self._checks > 0
        return self._under_way > 0

    def finish(self) -> SweepStopped:
        self._inbox.deliver(0)  # Replies that came with the interrupt.
        over_budget = self._state.scores.run_status == "budget_exceeded"
        stop = self._stop or SweepStopped("budget" if over_budget else "done")
        self.record(stop)
        self._log.sync()
        return stop

    def record(self, event: Event, conversation: Conversation | None = None) -> None:
        self._log.append(event)
        self._state.apply(event)
        try:
            for observe in self._effects.observers:
                observe(event, conversation)
        except OSError as error:
            self._halt(
                SweepStopped("disk_fault", f"cannot write the run's files: {error.strerror}")
            )

    def _has_room(self) -> bool:
        affordable = self._budget.allows_a_newcomer or self._budget.is_spent
        is_waiting = self._ready or self._stop
        return self._under_way < self._room and affordable and not is_waiting

    def _take_up(self, key: Key) -> None:
        conversation = self._state.conversation(key)
        self._under_way += 1
        if conversation.state in REOPENABLE:
            if conversation.state == "unfinished":
                self._reopened.add(key)
            self.record(ConversationReopened(key), conversation)
        self._advance(conversation)

    def _advance(self, conversation: Conversation) -> None:
        match conversation.state:
            case "passed":
                self._end(conversation, "green")
            case "exhausted":
                self._end(conversation, "turn_limit")
            case "asking" if not self._stop:
                self._ask(conversation)
            case "checking" if not self._stop:
                self._check(conversation)
            case _:
                pass

    def _ask(self, conversation: Conversation) -> None:
        key, plan, turn = conversation.key, self._state.plan, conversation.turn
        request = Request(
            key,
            turn,
            messages(plan, key, conversation.turns),
            tuple(earlier.reply.usage for earlier in conversation.turns),
            conversation.failures,
        )
        supplied = plan.task_for(key.cohort, key.task).first_attempt if turn == 1 else None
        self._budget.expect(key, self._effects.providers[key.model].worst_case(request))
        if supplied is not None:
            self._accept(conversation, ReplyReceived(key, turn, "task", listing(supplied)))
        elif recalled := self._effects.recall(request):
            self._accept(conversation, self._priced(recalled))
        elif self._paid_at.get(key, 0) > self._synced:
            self._awaiting_sync.append((conversation, request))
        else:
            self._ready.append((conversation, request))

    def _start_calls(self) -> None:
        while self._ready and self._budget.is_spent:
            self._end(self._ready.popleft()[0], "budget_abort")
        while self._ready and self._calls < self._concurrency and self._budget.allows_a_call:
            conversation, request = self._ready.popleft()
            self._budget.reserve(conversation.key)
            self._calls += 1
            ask = self._effects.providers[conversation.key.model].ask
            self._inbox.in_background(
                partial(ask, request), partial(self._answered, conversation, request)
            )

    def _answered(
        self, conversation: Conversation, request: Request, answer: ReplyReceived | Failure | None
    ) -> None:
        self._calls -= 1
        self._budget.release(conversation.key)
        if answer is None:
            return
        self._paid_at[conversation.key] = self._last_paid = self._log.end.seq + 1
        if isinstance(answer, ReplyReceived):
            said = without_reasoning(answer.content)
            answer = evolve(
                answer,
                request=request_digest(
                    self._state.plan.cohorts[request.conversation.cohort], request.messages
                ),
                answer=None if said == answer.content else said,
            )
            self._accept(conversation, self._priced(answer))
            return
        failed = answer.event if answer.action == "retry" else evolve(answer.event, retry_in=None)
        self.record(self._priced(failed), conversation)
        if answer.action == "retry":
            self._advance(conversation)
        elif answer.action == "stop":
            self._halt(SweepStopped(failed.cause, failed.detail))
        else:
            outgrown = failed.cause == "context_overflow" and conversation.has_been_answered()
            status = "context_limit" if outgrown else "api_failure"
            self._end(conversation, status, failed.cause, failed.detail)

    def _accept(self, conversation: Conversation, reply: ReplyReceived) -> None:
        self.record(reply, conversation)
        self._advance(conversation)

    def _priced(self, call: Call) -> Call:
        price = self._state.plan.models[call.conversation.model].price
        return evolve(call, cost=price.of(call.usage)) if price else call

    def _check(self, conversation: Conversation) -> None:
        key, plan = conversation.key, self._state.plan
        chosen = choose(plan, conversation.turns)
        checked = partial(self._checked, conversation, chosen)
        self._checks += 1
        if not chosen.is_empty:
            job = Job(key.cohort, plan.task_for(key.cohort, key.task), chosen.program)
            self._inbox.when_done(self._effects.check(job), checked)
        else:
            self._inbox.post(partial(checked, NO_CODE))

    def _checked(self, conversation: Conversation, chosen: Chosen, outcome: Outcome) -> None:
        self._checks -= 1
        if not isinstance(outcome, CheckFault):
            self._faults_in_a_row = 0
            reply = conversation.turns[-1].reply
            self.record(record_check(reply, chosen, outcome, self._state.plan), conversation)
            self._advance(conversation)
            return
        if not outcome.general:
            self._end(conversation, "unfinished", outcome.cause, outcome.detail)
            # Old faults met again must not keep a resume from reaching the rest.
            self._faults_in_a_row += conversation.key not in self._reopened
        if outcome.general or self._faults_in_a_row >= _FAULTS_IN_A_ROW:
            self._halt(SweepStopped(outcome.cause, outcome.detail))

    def _end(
        self, conversation: Conversation, status: Status, cause: str = "", detail: str = ""
    ) -> None:
        self.record(ConversationEnded(conversation.key, status, cause, detail), conversation)
        self._budget.forget(conversation.key)
        self._paid_at.pop(conversation.key, None)
        self._under_way -= 1

    def _sync_soon(self) -> None:
        if self._last_paid > self._synced and not self._is_syncing:
            self._is_syncing = True
            self._inbox.in_background(self._log.sync, self._after_sync)

    def _after_sync(self, synced: int) -> None:
        self._synced, self._is_syncing = synced, False
        waiting, self._awaiting_sync = self._awaiting_sync, []
        for call in waiting:
            is_safe = self._paid_at[call[0].key] <= synced
            (self._ready if is_safe else self._awaiting_sync).append(call)

    def _halt(self, stop: SweepStopped) -> None:
        """Start nothing more. Calls in flight are paid for, so only an interrupt leaves them."""
        if self._stop is None or stop is INTERRUPTED:
            self._stop = stop
        for provider in self._effects.providers.values():
            provider.cancel()
