"""The sweep: do what each conversation's state says is due, and record what comes of it.

One thread owns the state and the log. Calls, checks and syncs run elsewhere, and their results
come back through the inbox.
"""

import math
import time
import traceback
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ...events.dialogue import messages
from ...events.errors import DiskError
from ...events.plan import Key
from ...events.task import listing
from ...events.types import (
    CallStarted,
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
from ..checks.interface import CheckFault, Job, Outcome, already
from ..conversation.submission import NO_CODE, Chosen, choose, record_check
from ..models.interface import Failure, Provider, Request
from ..notices import notice
from .batching import Batching
from .calls import Calls
from .dispatch import Dispatcher
from .inbox import Inbox
from .journal import Journal, Observer
from .lane import Lane
from .ledger import Ledger
from .schedule import Schedule

INTERRUPTED = SweepStopped("interrupted")
GRACE = 10  # Seconds that calls in flight get after an interrupt.
_FAULTS_IN_A_ROW = 10
_FAULTS_OF_ONE_PROGRAM = ("confinement", "checker_fault")
_LONG_REPLY = 1 << 16  # Characters, from which reading a reply would hold up the log.
_TICK = 0.2
# Many wait without a check of their own: they share one, or have failed and await a green one.
_WAITING_FOR_A_SLOT = 16


class Effects(NamedTuple):
    """The sweep's ways out to the world. `recall` gives a recorded reply, if there is one."""

    providers: Mapping[str, Provider]
    check: Callable[[Job], Future[Outcome]]
    check_slots: int
    recall: Callable[[Request], ReplyReceived | None] | None = None
    observers: Sequence[Observer] = ()
    clock: Callable[[], float] = time.monotonic


class Sweep:
    def __init__(
        self, state: RunState, log: LogWriter, schedule: Schedule, effects: Effects, inbox: Inbox
    ) -> None:
        self._state, self._schedule, self._effects, self._inbox = state, schedule, effects, inbox
        self._journal = Journal(state, log, inbox, self._observe)
        self.record = self._journal.record
        plan, journal = state.plan, self._journal
        self._ledger = ledger = Ledger(state, effects.providers, journal, self._answered)
        self._budget = ledger.budget
        self._calls = Calls(plan.settings.concurrency, ledger, journal, inbox)
        self._batching = Batching(state, ledger, journal, inbox, effects.clock, schedule.retry_all)
        # Enough to keep both the models and the cores busy, and no more in memory.
        room = 2 * plan.settings.concurrency + _WAITING_FOR_A_SLOT * effects.check_slots
        self._dispatcher = Dispatcher(
            plan, effects.providers, schedule, self._budget, self._calls, self._batching, room
        )
        self._lanes = self._dispatcher.lanes
        self._faults_in_a_row = 0
        self._reopened: set[Key] = set()
        self._stop: SweepStopped | None = None
        self._grace_ends = math.inf

    def run(self, watch: Callable[[Mapping[str, Lane]], None] | None = None) -> SweepStopped:
        """`watch` is shown the lanes several times a second."""
        self.begin()
        while self._step():
            if watch:
                watch(self._lanes)
        return self.finish()

    def interrupt(self) -> None:
        """Safe from a signal handler. A second one ends the grace for calls in flight."""
        self._inbox.post(self._interrupted)

    def begin(self) -> None:
        """Deal with the calls that an earlier sweep left in flight."""
        self._ledger.write_off_lost()
        batches: dict[str, list[CallStarted]] = {}
        for conversation in self._state.open.values():
            if conversation.state == "calling" and (call := conversation.call) and call.batch:
                batches.setdefault(call.batch, []).append(call)
        for calls in batches.values():
            lane = self._lanes[calls[0].conversation.model]
            lane.under_way += len(calls)
            requests = [self._request(self._state.open[call.conversation]) for call in calls]
            self._batching.adopt(lane, calls, requests)

    def start_what_is_due(self) -> bool:
        """Whether there is anything left to wait for."""
        now = self._effects.clock()
        while not self._stop and self._start_one(now):
            pass
        if not self._stop:
            self._dispatcher.tend_batches(now)
        self._journal.sync_soon()
        if self._grace_ends < math.inf:
            return self._calls.in_flight > 0 and now < self._grace_ends
        if self._inbox.awaited:
            return True
        return not self._stop and self._dispatcher.has_work

    def finish(self) -> SweepStopped:
        with self._halting_on_own_faults():
            self._inbox.deliver(0)  # Replies that came with the interrupt.
        self._ledger.write_off_lost()
        stops = (self._stop, *(lane.stop for lane in self._lanes.values()))
        stop = next(filter(None, stops), None) or SweepStopped(self._cause_of_the_end())
        self.record(stop)
        self._journal.sync_now()
        return stop

    def _step(self) -> bool:
        with self._halting_on_own_faults():
            if not self.start_what_is_due():
                return False
            until_next_call = self._dispatcher.wake_at - self._effects.clock()
            self._inbox.deliver(_TICK if self._stop else min(max(until_next_call, 0), _TICK))
        return True

    @contextmanager
    def _halting_on_own_faults(self) -> Generator[None]:
        """A fault of our own must not lose the replies in flight."""
        try:
            yield
        except DiskError:
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            detail = f"{type(error).__name__} in {place.name}: {error}. Please report this."
            self._halt(SweepStopped("harness_fault", detail))

    def _cause_of_the_end(self) -> str:
        rows = self._state.scores.rows.values()
        is_work_left = (
            row.status == "budget_abort" or (row.status == "unfinished" and not row.began)
            for row in rows
        )
        return "budget" if self._budget.is_spent and any(is_work_left) else "done"

    def _observe(self, event: Event, conversation: Conversation | None) -> None:
        try:
            for observe in self._effects.observers:
                observe(event, conversation)
        except OSError as error:
            detail = f"cannot write the run's files: {error.strerror}"
            self._halt(SweepStopped("disk_fault", detail))

    def _start_one(self, now: float) -> bool:
        """Start the calls that may go, and then one conversation or look. False if none may."""
        self._dispatcher.start_calls(now, self._give_up_for_the_budget)
        if key := self._dispatcher.next_newcomer(now):
            self._take_up(key)
            return True
        if look := self._dispatcher.is_idle and self._schedule.next_look():
            self._journal.record_durably(look)
        return bool(look)

    def _take_up(self, key: Key) -> None:
        row = self._state.scores.rows[key]
        needs_a_reply = not row.began or row.status in ("budget_abort", "api_failure")
        if needs_a_reply and self._budget.is_spent and self._effects.recall is None:
            return
        conversation = self._state.conversation(key)
        self._lanes[key.model].under_way += 1
        if conversation.state in REOPENABLE:
            if conversation.state == "unfinished":
                self._reopened.add(key)
            self.record(ConversationReopened(key))
        self._advance(conversation)

    def _advance(self, conversation: Conversation) -> None:
        match conversation.state:
            case "passed":
                self._end(conversation.key, "green")
            case "exhausted":
                self._end(conversation.key, "turn_limit")
            case "asking" if not self._stop:
                self._ask(conversation)
            case "checking" if not self._stop:
                self._read(conversation)
            case _:
                pass

    def _request(self, conversation: Conversation) -> Request:
        return Request(
            conversation.key,
            conversation.turn,
            messages(self._state.plan, conversation.key, conversation.turns),
            tuple(earlier.reply.usage for earlier in conversation.turns),
            conversation.failed_calls,
        )

    def _ask(self, conversation: Conversation) -> None:
        key, plan, turn = conversation.key, self._state.plan, conversation.turn
        request = self._request(conversation)
        self._ledger.expect(request)
        supplied = plan.task_for(key.cohort, key.task).first_attempt if turn == 1 else None
        if supplied is not None:
            self.record(ReplyReceived(key, turn, "task", listing(supplied)))
        elif recalled := self._effects.recall and self._effects.recall(request):
            self.record(self._ledger.priced(recalled))
        else:
            enqueue = partial(self._lanes[key.model].enqueue, request, self._effects.clock())
            self._ledger.once_safe(key, enqueue)
            return
        self._advance(conversation)

    def _answered(self, key: Key, failure: Failure | None) -> None:
        conversation = self._state.open[key]
        if failure is None or failure.action == "retry":
            self._advance(conversation)
            return
        cause, detail = failure.event.cause, failure.event.detail
        if failure.action == "stop":
            lane = self._lanes[key.model]
            lane.halt(SweepStopped(cause, detail))
        elif cause == "context_overflow" and conversation.has_been_answered():
            self._end(key, "context_limit", cause, detail)
        elif failure.event.unanswered and cause != "timeout" and self._schedule.defer(key):
            self._release(key)
        else:
            self._end(key, "api_failure", cause, detail)

    def _give_up_for_the_budget(self, key: Key) -> None:
        if self._state.scores.rows[key].began:
            self._end(key, "budget_abort")
        else:
            self._release(key)

    def _read(self, conversation: Conversation) -> None:
        read = partial(choose, self._state.plan, conversation.turns)
        if len(conversation.turns[-1].reply.content) < _LONG_REPLY:
            self._check(conversation, read())
        else:
            self._inbox.in_background(read, partial(self._check, conversation))

    def _check(self, conversation: Conversation, chosen: Chosen) -> None:
        key, checked = conversation.key, partial(self._checked, conversation, chosen)
        if chosen.is_empty:
            self._inbox.when_done(already(NO_CODE), checked)
        else:
            job = Job(key.cohort, self._state.plan.task_for(key.cohort, key.task), chosen.program)
            self._inbox.when_done(self._effects.check(job), checked)

    def _checked(self, conversation: Conversation, chosen: Chosen, outcome: Outcome) -> None:
        if not isinstance(outcome, CheckFault):
            self._faults_in_a_row = 0
            reply = conversation.turns[-1].reply
            self.record(record_check(reply, chosen, outcome, self._state.plan))
            self._advance(conversation)
            return
        if not outcome.general:
            self._end(conversation.key, "unfinished", outcome.cause, outcome.detail)
            # Old faults met again must not keep a resume from reaching the rest.
            is_old = conversation.key in self._reopened
            self._faults_in_a_row += not is_old and outcome.cause not in _FAULTS_OF_ONE_PROGRAM
        if outcome.general or self._faults_in_a_row >= _FAULTS_IN_A_ROW:
            self._halt(SweepStopped(outcome.cause, outcome.detail))

    def _end(self, key: Key, status: Status, cause: str = "", detail: str = "") -> None:
        self.record(ConversationEnded(key, status, cause, detail))
        self._release(key)

    def _release(self, key: Key) -> None:
        self._ledger.forget(key)
        self._lanes[key.model].under_way -= 1

    def _halt(self, stop: SweepStopped) -> None:
        """Start nothing more. Calls in flight are paid for, so they are awaited."""
        self._stop = self._stop or stop

    def _interrupted(self) -> None:
        is_first, self._stop = self._stop is not INTERRUPTED, INTERRUPTED
        self._grace_ends = self._effects.clock() + (GRACE if is_first else 0)
        if is_first and (calls := self._calls.in_flight):
            notice(
                "sweep.grace",
                f"Waiting up to {GRACE} s for the calls in flight ({calls}), which are paid for. "
                "Interrupt again to stop at once.",
            )
