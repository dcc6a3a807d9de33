"""Anthropic's Message Batches."""

import math
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from .. import faults
from ..dialects.interface import Fields
from ..documents import at, count, string, table
from ..setback import Setback
from .interface import BatchError, BatchLine
from .session import Session, segment

_ROUTE = "/messages/batches"


class AnthropicBatches:
    most_requests = 100_000
    most_bytes = 255_000_000

    def __init__(self, session: Session) -> None:
        self._session = session

    def entry(self, custom_id: str, body: Fields) -> Fields:
        return {"custom_id": custom_id, "params": body}

    def create(self, entries: Sequence[bytes], token: str) -> str:
        payload = b'{"requests":[%b]}' % b",".join(entries)
        return string(at(self._session.record("POST", _ROUTE, payload), "id"))

    def find(self, token: str, count: int, since: float, known: Collection[str]) -> str | None:
        """A batch has no label, so only its results can show whose it is."""
        running: list[str] = []
        for batch in self._session.listed(_ROUTE, "after_id", since, _created):
            name = string(at(batch, "id"))
            if name in known or _size(batch) != count:
                continue
            if at(batch, "processing_status") != "ended":
                running.append(name)
            elif string(at(next(self._records(batch), None), "custom_id")).startswith(f"{token}-"):
                return name
        if running:
            summary = f"the batch {running[0]} may be ours, which only its results can show"
            raise BatchError(Setback(faults.UNDECIDED, summary))
        return None

    def results(self, batch: str) -> Iterator[BatchLine] | None:
        state = self._session.record("GET", f"{_ROUTE}/{segment(batch)}")
        return self._lines(state) if at(state, "processing_status") == "ended" else None

    def _records(self, batch: object) -> Iterator[object]:
        # Not the batch's `results_url`, so that the key goes to no other host.
        return self._session.records(f"{_ROUTE}/{segment(at(batch, 'id'))}/results", _size(batch))

    def _lines(self, batch: object) -> Iterator[BatchLine]:
        for record in self._records(batch):
            result = table(at(record, "result"))
            if document := result.get("message") or result.get("error"):
                yield BatchLine(string(at(record, "custom_id")), document)


def _size(batch: object) -> int:
    return sum(map(count, table(at(batch, "request_counts")).values()))


def _created(batch: object) -> float:
    try:
        return datetime.fromisoformat(string(at(batch, "created_at"))).timestamp()
    except ValueError:
        return math.inf
