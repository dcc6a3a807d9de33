"""A log, folded as it is read."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

from ...events import log
from ...events.dialogue import Turn
from ...events.plan import Key
from ...events.types import MEASURED, Event, RunStarted
from .conversation import Conversation, IllegalEventError
from .state import RunState

_RECORDS_AT_ONCE = 64


class Replay:
    """Reads a log once, up to record `last`. `state` and `end` follow the events as they come."""

    def __init__(self, run: Path, last: int | None = None, max_turns: int | None = None) -> None:
        self.path = log.log_path(run)
        records = islice(log.read(self.path), last)
        start, time, self.end = next(records)
        self._records = _read_ahead(records)
        self.began = datetime.fromisoformat(time).timestamp()
        if not isinstance(start, RunStarted):
            raise log.damaged(self.path, 1, "the first event is not `run_started`")
        self.state = RunState(start, max_turns)

    def __iter__(self) -> Iterator[Event]:
        if self.end.seq == 1:
            yield self.state.start
        for event, _ in self._fold():
            yield event

    def conversations(self) -> Iterator[tuple[Key, list[Turn]]]:
        """Each that has a reply: measured ones as they end, so that none pile up, then the rest."""
        for _, conversation in self._fold():
            if conversation and conversation.state in MEASURED:
                yield conversation.key, conversation.turns
        yield from ((key, each.turns) for key, each in self.state.open.items() if each.turns)

    def finish(self) -> RunState:
        for _ in self._fold():
            pass
        return self.state

    def _fold(self) -> Iterator[tuple[Event, Conversation | None]]:
        for event, _, end in self._records:
            self.end = end
            try:
                conversation = self.state.apply(event)
            except IllegalEventError as error:
                raise log.damaged(self.path, end.seq, str(error)) from error
            yield event, conversation


def _read_ahead(records: Iterator[log.Record]) -> Iterator[log.Record]:
    """Reading many and then folding many is a tenth quicker than taking turns."""
    while many := list(islice(records, _RECORDS_AT_ONCE)):
        yield from many
