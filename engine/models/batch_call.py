"""One batch, from before it exists until its answers are in. It is never created twice."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...events.types import CallFailed, ReplyReceived
from . import faults
from .interface import BatchNews, Created, Failure, Request, Stuck, time_of
from .retries import may_be_an_outage
from .setback import Setback

if TYPE_CHECKING:
    from .batches import Batches

_LISTING_LAG = 20  # Seconds.
_NOT_SENT = "the sweep ended before this call's batch was created"


class Rules(NamedTuple):
    """`judge` applies the usual rules to a batch's answers. `explain` words a setback."""

    judge: Callable[[Sequence[Request], Sequence[ReplyReceived | Setback], float], BatchNews]
    explain: Callable[[Setback], Stuck]
    patience: float


class BatchCall:
    def __init__(
        self,
        service: "Batches",
        rules: Rules,
        token: str,
        requests: Sequence[Request],
        id: str | None,
        is_new: bool,
    ) -> None:
        self._service, self._rules = service, rules
        self._token, self._requests, self._id, self._is_new = token, requests, id, is_new
        self._sent = self._last_contact = time.monotonic()
        self._last_sent = time_of(token)
        self._refusal: Setback | None = None

    def advance(self, known_ids: Collection[str]) -> BatchNews:
        if self._id:
            news = self._service.collect(self._id, self._requests)
            if isinstance(news, list):
                return self._rules.judge(self._requests, news, self._sent)
        elif self._is_new:
            self._is_new = False
            news = self._service.submit(self._requests, self._token)
            if isinstance(news, Setback):
                # It may exist all the same, so the next step looks for it.
                self._refusal, self._last_sent, news = news, time.time(), None
        else:
            news = self._service.find(
                self._token, len(self._requests), time_of(self._token), known_ids
            )
            if news is None and not self._may_yet_appear():
                return self._never_created()
        if isinstance(news, Setback):
            return self._after(news)
        self._id, self._last_contact = news or self._id, time.monotonic()
        return Created(news) if news else None

    def _may_yet_appear(self) -> bool:
        """A provider's list can lag behind a creation that we saw no end of."""
        refusal = self._refusal
        if refusal and (refusal.fault is faults.RATE_LIMIT or not may_be_an_outage(refusal.fault)):
            return False
        return time.time() < self._last_sent + _LISTING_LAG

    def _never_created(self) -> BatchNews:
        if self._refusal:
            unbilled = Setback(*self._refusal[:3], requested_wait=self._refusal.requested_wait)
            return self._rules.judge(self._requests, [unbilled] * len(self._requests), self._sent)
        return [
            Failure(CallFailed(each.conversation, each.turn, "not_sent", _NOT_SENT, 0), "retry")
            for each in self._requests
        ]

    def _after(self, setback: Setback) -> BatchNews:
        if setback.fault is faults.UNDECIDED:
            self._last_contact = time.monotonic()
            return None
        may_pass = may_be_an_outage(setback.fault) or setback.fault is faults.STALE_CONNECTION
        if self._refusal and not may_be_an_outage(self._refusal.fault) and not may_pass:
            return self._never_created()  # As where a server has no batches at all.
        if may_pass and time.monotonic() - self._last_contact < self._rules.patience:
            return None
        return self._rules.explain(setback)
