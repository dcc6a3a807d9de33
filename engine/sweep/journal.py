"""Events into the log and the state, and what must wait until they are on the disk."""

from collections.abc import Callable

from ...events.types import Event
from ...events.writer import LogWriter
from ...projections.folds.conversation import Conversation
from ...projections.folds.state import RunState
from .inbox import Inbox

Observer = Callable[[Event, Conversation | None], None]
"""Called once an event is in the log and applied. An OSError stops the sweep."""


class Journal:
    """Syncs in groups, in the background."""

    def __init__(self, state: RunState, log: LogWriter, inbox: Inbox, observe: Observer) -> None:
        self._state, self._log, self._inbox, self._observe = state, log, inbox, observe
        self._synced = self._wanted = log.end.seq
        self._is_syncing = False
        self._waiting: list[tuple[int, Callable[[], None]]] = []

    def record(self, event: Event) -> None:
        self._log.append(event)
        self._observe(event, self._state.apply(event))

    def record_durably(self, event: Event) -> int:
        """Have it synced soon. Returns its number, for `once_durable`."""
        self.record(event)
        self._wanted = self._log.end.seq
        return self._wanted

    def once_durable(self, seq: int, then: Callable[[], None]) -> None:
        if seq <= self._synced:
            then()
        else:
            self._waiting.append((seq, then))

    def sync_soon(self) -> None:
        if self._wanted > self._synced and not self._is_syncing:
            self._is_syncing = True
            self._inbox.in_background(self._log.sync, self._after_sync)

    def sync_now(self) -> None:
        self._log.sync()

    def _after_sync(self, synced: int) -> None:
        self._synced, self._is_syncing = synced, False
        waiting, self._waiting = self._waiting, []
        for seq, then in waiting:
            self.once_durable(seq, then)
