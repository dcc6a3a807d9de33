"""One model's share of a sweep. Each has its own queues, so that its trouble stays its own."""

import heapq
import math
from collections import deque
from itertools import count

from ...events.plan import Key
from ...events.types import SweepStopped
from ..models.interface import Provider, Request

_STALL = 20  # Seconds without a byte, after which other models no longer keep pace with this one.


class Lane:
    """`set_aside` are conversations whose turn to start came while the lane was held.

    `wake_at` is when a request that waits may next go.
    """

    def __init__(self, model: str, provider: Provider, is_batched: bool) -> None:
        self.model = model
        self.provider = provider
        self.is_batched = is_batched
        self.in_batches = 0
        self.wake_at = math.inf
        self.under_way = 0
        self.ready: deque[Request] = deque()
        self.in_flight: dict[Key, float] = {}  # With the time of sending, oldest first.
        self.set_aside: deque[Key] = deque()
        self.stop: SweepStopped | None = None
        self._delayed: list[tuple[float, int, Request]] = []
        self._tickets = count()

    def enqueue(self, request: Request, now: float) -> None:
        if request.failures and (delay := request.failures[-1].retry_in):
            heapq.heappush(self._delayed, (now + delay, next(self._tickets), request))
        else:
            self.ready.append(request)

    def wake(self, now: float) -> None:
        """Make ready the retries that are due."""
        while self._delayed and self._delayed[0][0] <= now:
            self.ready.append(heapq.heappop(self._delayed)[2])
        self.wake_at = self._delayed[0][0] if self._delayed else math.inf

    def admits(self, now: float) -> bool:
        """Whether the provider lets the first request that is ready go now."""
        if wait := self.provider.admit(self.ready[0], now):
            self.wake_at = min(self.wake_at, now + wait)
        return not wait

    def halt(self, stop: SweepStopped) -> None:
        self.stop, self.wake_at = self.stop or stop, math.inf

    def is_held(self, now: float) -> bool:
        """Whether others should go on without it."""
        if self.stop or not self.under_way:
            return bool(self.stop)
        oldest = next(iter(self.in_flight.values()), now)
        is_stalled = now - max(oldest, self.provider.heard_at) > _STALL
        return is_stalled or bool(self.provider.trouble(now))
