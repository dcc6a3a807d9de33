"""Sending a round of requests as a batch, and collecting it, in this sweep or a later one.

Its calls are on the disk, with a token, before the batch is created. So a resume can always find
what was bought.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from attrs import define

from ...events.types import BatchSubmitted, CallStarted, SweepStopped
from ...projections.folds.state import RunState
from ..models.interface import Batch, BatchNews, Created, Failure, Request, Stuck, new_token
from .inbox import Inbox
from .journal import Journal
from .lane import Lane
from .ledger import Ledger, lost

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.2, 60  # Seconds between polls.
_PAUSE_PER_AGE = 0.2
_GONE = ("configuration", "rejected", "bad_reply")  # The server answers, but not with the batch.
_WAY_OUT = "Its batch is kept for the next resume. If it is gone for good, add --retry-all."


@define(eq=False)
class _Pending:
    lane: Lane
    token: str
    calls: Sequence[CallStarted]
    requests: Sequence[Request]
    batch: Batch
    since: float
    is_new: bool
    next_step: float = math.inf


class Batching:
    """With `gives_up`, an earlier sweep's batch that is gone is written off and bought again."""

    def __init__(
        self,
        state: RunState,
        ledger: Ledger,
        journal: Journal,
        inbox: Inbox,
        clock: Callable[[], float],
        gives_up: bool,
    ) -> None:
        self._state, self._ledger, self._journal, self._inbox = state, ledger, journal, inbox
        self._clock, self._gives_up = clock, gives_up
        self._pending: list[_Pending] = []

    def submit(self, lane: Lane, now: float) -> None:
        """All that is ready and that the budget allows, in as few batches as may be."""
        budget = self._ledger.budget
        while lane.ready and budget.allows_a_call(lane.model) and lane.admits(now):
            token, size = new_token(), lane.provider.batch_size(list(lane.ready))
            requests: list[Request] = []
            calls: list[CallStarted] = []
            seq = 0
            while len(requests) < size and budget.allows_a_call(lane.model):
                requests.append(lane.ready.popleft())
                calls.append(self._ledger.start_of(requests[-1], token))
                budget.reserve(calls[-1])
                seq = self._journal.record_durably(calls[-1])
            pending = self._add(lane, token, calls, requests, is_new=True)
            self._journal.once_durable(seq, partial(self._step_in, 0, pending))

    def adopt(self, lane: Lane, calls: Sequence[CallStarted], requests: Sequence[Request]) -> None:
        """The calls of one batch, which an earlier sweep started."""
        for call in calls:
            self._ledger.budget.reserve(call)
        self._step_in(0, self._add(lane, calls[0].batch or "", calls, requests, is_new=False))

    def poll(self, now: float) -> None:
        for pending in self._pending:
            if pending.next_step <= now and not pending.lane.stop:
                pending.next_step = math.inf
                advance = partial(self._advance, pending, set(self._state.batch_ids.values()))
                self._inbox.in_background(advance, partial(self._learn, pending))

    def _add(
        self,
        lane: Lane,
        token: str,
        calls: Sequence[CallStarted],
        requests: Sequence[Request],
        *,
        is_new: bool,
    ) -> _Pending:
        batch = lane.provider.batch(
            token, requests, self._state.batch_ids.get(token), is_new=is_new
        )
        self._pending.append(_Pending(lane, token, calls, requests, batch, self._clock(), is_new))
        lane.in_batches += len(calls)
        return self._pending[-1]

    def _step_in(self, seconds: float, pending: _Pending) -> None:
        pending.next_step = self._clock() + seconds

    def _advance(self, pending: _Pending, known_ids: set[str]) -> BatchNews:
        news = pending.batch.advance(known_ids)
        if isinstance(news, list):
            return list(map(self._ledger.as_recorded, pending.requests, news))
        return news

    def _learn(self, pending: _Pending, news: BatchNews) -> None:
        if isinstance(news, Stuck):
            if pending.is_new or news.cause not in _GONE or not self._gives_up:
                pending.lane.halt(SweepStopped(news.cause, f"{news.detail} {_WAY_OUT}"))
                return
            news = [Failure(lost(call), "retry") for call in pending.calls]
        if isinstance(news, list):
            self._pending.remove(pending)
            pending.lane.in_batches -= len(news)
            for call, answer in zip(pending.calls, news, strict=True):
                self._ledger.settle(call.conversation, answer)
            return
        if isinstance(news, Created):
            self._journal.record_durably(BatchSubmitted(pending.token, news.id))
        pause = _PAUSE_PER_AGE * (self._clock() - pending.since)
        self._step_in(min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE), pending)
