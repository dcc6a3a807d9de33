"""Tells refusals that lie in the model's settings from those that lie in one conversation."""

import threading

from ...events.plan import Key

# Different tasks, so that one bad task never stops a sweep, however often it is sampled.
TASKS_BEFORE_ANY_REPLY = 3
TASKS_IN_A_ROW = 5


class Streak:
    def __init__(self) -> None:
        self.has_had_reply = False
        self._lock = threading.Lock()
        self._refused_tasks: set[str] = set()
        self._in_flight: set[Key] = set()
        self._awaited: set[Key] | None = None

    def call_started(self, conversation: Key) -> None:
        with self._lock:
            self._in_flight.add(conversation)

    def call_ended(self, conversation: Key, *, replied: bool) -> None:
        with self._lock:
            self._in_flight.discard(conversation)
            if self._awaited:
                self._awaited.discard(conversation)
            if replied:
                self.has_had_reply = True
                self._refused_tasks.clear()

    def is_completed_by(self, refused: Key) -> bool:
        """Note a refusal, and say whether there have been enough to stop the sweep."""
        with self._lock:
            self._refused_tasks.add(refused.task)
            if self.has_had_reply:
                return len(self._refused_tasks) >= TASKS_IN_A_ROW
            if len(self._refused_tasks) < TASKS_BEFORE_ANY_REPLY:
                return False
            # Refusals come back sooner than replies, so the calls now in flight are awaited.
            if self._awaited is None:
                self._awaited = set(self._in_flight)
            return not self._awaited
