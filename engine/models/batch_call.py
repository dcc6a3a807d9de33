"""One batch, from before it exists until its answers are in. It is never created twice."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...events.types import CallFailed
from . import faults
from .faults import CallFault
from .interface import BatchNews, Created, Failure, Request, Stuck, time_of
from .outcomes import CallOutcome
from .retries import may_be_an_outage
from .setback import Setback

if TYPE_CHECKING:
    from .batches import Batches

_LISTING_LAG = 20  # Seconds by which a provider's list may lag behind a creation.
_NOT_SENT = "the sweep ended before this call's batch was created"


class Rules(NamedTuple):
    """`judge` applies the usual rules to a batch's answers. `explain` words a setback."""

    judge: Callable[[Sequence[Request], Sequence[CallOutcome], float], BatchNews]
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
        # An earlier sweep may have been creating it until just now, however old its token is.
        self._created_by = self._sent
        self._failed_creation: Setback | None = None

    def advance(self, known_ids: Collection[str]) -> BatchNews:
        if self._id:
            return self._collect(self._id)
        return self._create() if self._is_new else self._find(known_ids)

    def _create(self) -> BatchNews:
        self._is_new = False
        id = self._service.submit(self._requests, self._token)
        if not isinstance(id, Setback):
            return self._created(id)
        # It may exist all the same, so the next step looks for it.
        self._failed_creation, self._created_by = id, time.monotonic()
        return self._wait()

    def _find(self, known_ids: Collection[str]) -> BatchNews:
        # Decided first, since a list is only as new as the request for it.
        may_appear_later = self._may_yet_appear()
        id = self._service.find(self._token, len(self._requests), time_of(self._token), known_ids)
        if id is None:
            return self._wait() if may_appear_later else self._never_created()
        if not isinstance(id, Setback):
            return self._created(id)
        failed = self._failed_creation
        if failed and not _may_pass(failed.fault) and not _may_pass(id.fault):
            return self._never_created()  # As where a server has no batches at all.
        return self._wait() if id.fault is faults.UNDECIDED else self._after(id)

    def _collect(self, id: str) -> BatchNews:
        lines = self._service.collect(id, self._requests)
        if lines is None:
            return self._wait()
        if isinstance(lines, Setback):
            return self._after(lines)
        return self._rules.judge(self._requests, lines, self._sent)

    def _created(self, id: str) -> Created:
        self._id, self._last_contact = id, time.monotonic()
        return Created(id)

    def _wait(self) -> None:
        """There is no news, and the model's patience starts anew."""
        self._last_contact = time.monotonic()

    def _may_yet_appear(self) -> bool:
        failed = self._failed_creation
        was_refused = failed and (failed.fault is faults.RATE_LIMIT or not _may_pass(failed.fault))
        return not was_refused and time.monotonic() < self._created_by + _LISTING_LAG

    def _never_created(self) -> BatchNews:
        if failed := self._failed_creation:
            return self._rules.judge(self._requests, [failed] * len(self._requests), self._sent)
        return [
            Failure(CallFailed(each.conversation, each.turn, "not_sent", _NOT_SENT, 0), "retry")
            for each in self._requests
        ]

    def _after(self, setback: Setback) -> BatchNews:
        has_patience = time.monotonic() - self._last_contact < self._rules.patience
        return None if _may_pass(setback.fault) and has_patience else self._rules.explain(setback)


def _may_pass(fault: CallFault) -> bool:
    return may_be_an_outage(fault) or fault is faults.STALE_CONNECTION
