"""When the next call to one model may start."""

import math
import threading
from collections import deque

_LEAST_ASSUMED_RATE = 50  # Calls a second, where too few have started to tell the real rate.
_SHORTEST_PAUSE = 0.02
_RECOVERY_PAUSES = 3


class Pacer:
    """Spaces out calls. A rate limit pauses them all and halves their rate.

    The rate is back where it was after three times the pause, and then rises ever faster, so that
    most time is spent near a limit that lasts and little is lost to one that does not.
    """

    def __init__(self, requests_per_second: float | None) -> None:
        self._least_gap = 1 / requests_per_second if requests_per_second else 0
        self._lock = threading.Lock()
        self._starts = deque([-math.inf], maxlen=1024)
        self._slowed_at = self._paused_until = -math.inf
        self._slowed_gap = 0.0
        self._recovery = 1.0

    def claim(self, now: float) -> float:
        """Count a call as started and return 0, or return how long it has yet to wait."""
        with self._lock:
            due = max(self._paused_until, self._starts[-1] + self._gap(now))
            if due > now:
                return due - now
            self._starts.append(now)
            return 0

    def back_off(self, sent: float, now: float, pause: float) -> None:
        with self._lock:
            # Calls that were in flight together report the same excess, and slow the rate once.
            if sent >= self._slowed_at:
                rate = max(sum(start > now - 1 for start in self._starts), _LEAST_ASSUMED_RATE)
                scale = max(pause, _SHORTEST_PAUSE)
                self._slowed_gap = min(2 * max(self._gap(now), 1 / rate), scale)
                self._recovery = _RECOVERY_PAUSES * scale
                self._slowed_at = now
            self._paused_until = max(self._paused_until, now + pause)

    def pause_left(self, now: float) -> float:
        return max(self._paused_until - now, 0)

    def _gap(self, now: float) -> float:
        recovered = max(now - self._paused_until, 0) / self._recovery
        return max(self._least_gap, self._slowed_gap * 0.5 ** (recovered * recovered))
