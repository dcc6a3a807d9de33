"""Sending the requests that are ready, each as a call of its own."""

from collections.abc import Sequence
from functools import partial

from ...events.plan import Key
from ...events.types import ReplyReceived
from ..models.interface import Failure, Request
from .inbox import Inbox
from .journal import Journal
from .lane import Lane
from .ledger import Ledger


class Calls:
    def __init__(self, concurrency: int, ledger: Ledger, journal: Journal, inbox: Inbox) -> None:
        self.in_flight = 0
        self._concurrency, self._ledger = concurrency, ledger
        self._journal, self._inbox = journal, inbox

    def start(self, lanes: Sequence[Lane], now: float) -> None:
        """As many as may go, from each lane in turn."""
        # A model that hangs must leave a place for each of the others.
        most = max(self._concurrency - (len(lanes) - 1), 1)
        while lanes:
            lanes = [
                lane for lane in lanes if len(lane.in_flight) < most and self._start(lane, now)
            ]

    def _start(self, lane: Lane, now: float) -> bool:
        budget = self._ledger.budget
        if not lane.ready or self.in_flight >= self._concurrency:
            return False
        if not (budget.allows_a_call(lane.model) and lane.admits(now)):
            return False
        request = lane.ready.popleft()
        call = self._ledger.start_of(request)
        if lane.provider.may_be_billed:
            self._journal.record(call)
        budget.reserve(call)
        ask = partial(self._ask, request, lane)
        self._inbox.in_background(ask, partial(self._answered, request.conversation, lane))
        lane.in_flight[request.conversation] = now
        self.in_flight += 1
        return True

    def _ask(self, request: Request, lane: Lane) -> ReplyReceived | Failure:
        return self._ledger.as_recorded(request, lane.provider.ask(request))

    def _answered(self, key: Key, lane: Lane, answer: ReplyReceived | Failure) -> None:
        del lane.in_flight[key]
        self.in_flight -= 1
        self._ledger.settle(key, answer)
