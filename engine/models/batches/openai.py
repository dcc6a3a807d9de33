"""OpenAI's batches, for chat completions and Responses: a file in, and up to two files out."""

import math
import secrets
from collections.abc import Collection, Iterator, Sequence

import orjson

from ..dialects.interface import Fields
from ..documents import at, count, string
from .interface import BatchLine
from .session import Session, segment

_TOKEN_KEY = "xmodel_harness"
_ENDED = ("completed", "failed", "expired", "cancelled")
_NOT_RUN = ("batch_expired", "batch_cancelled")


class OpenAIBatches:
    most_requests = 50_000
    most_bytes = 199_000_000

    def __init__(self, session: Session, route: str) -> None:
        self._session = session
        self._url = f"/v1{route}"

    def entry(self, custom_id: str, body: Fields) -> Fields:
        return {"custom_id": custom_id, "method": "POST", "url": self._url, "body": body}

    def create(self, entries: Sequence[bytes], token: str) -> str:
        order = {
            "input_file_id": self._upload(entries),
            "endpoint": self._url,
            "completion_window": "24h",
            "metadata": {_TOKEN_KEY: token},
        }
        return string(at(self._session.record("POST", "/batches", orjson.dumps(order)), "id"))

    def find(self, token: str, count: int, since: float, known: Collection[str]) -> str | None:
        for batch in self._session.listed("/batches", "after", since, _created):
            if at(batch, "metadata", _TOKEN_KEY) == token and at(batch, "id") not in known:
                return string(at(batch, "id"))
        return None

    def results(self, batch: str) -> Iterator[BatchLine] | None:
        state = self._session.record("GET", f"/batches/{segment(batch)}")
        return self._lines(state) if at(state, "status") in _ENDED else None

    def _upload(self, entries: Sequence[bytes]) -> str:
        boundary = secrets.token_hex(16)
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = f'{part}"purpose"\r\n\r\nbatch\r\n{part}"file"; filename="batch.jsonl"\r\n\r\n'
        form = b"".join([head.encode(), b"\n".join(entries), f"\n\r\n--{boundary}--\r\n".encode()])
        content_type = f"multipart/form-data; boundary={boundary}"
        return string(at(self._session.record("POST", "/files", form, content_type), "id"))

    def _lines(self, state: object) -> Iterator[BatchLine]:
        if at(state, "status") == "failed" and (refusal := at(state, "errors", "data", 0)):
            is_queue_full = at(refusal, "code") == "token_limit_exceeded"
            yield BatchLine(None, {"error": refusal}, 429 if is_queue_full else 400)
        if file := at(state, "output_file_id"):
            yield from self._file(file, count(at(state, "request_counts", "completed")))
        if file := at(state, "error_file_id"):
            yield from self._file(file, 0)

    def _file(self, file: object, at_least: int) -> Iterator[BatchLine]:
        for record in self._session.records(f"/files/{segment(file)}/content", at_least):
            custom_id, response = string(at(record, "custom_id")), at(record, "response")
            if body := at(response, "body"):
                status = count(at(response, "status_code")) or 200
                yield BatchLine(custom_id, body, status, string(at(response, "request_id")))
            elif at(record, "error", "code") not in _NOT_RUN:
                yield BatchLine(custom_id, {"error": at(record, "error")})


def _created(batch: object) -> float:
    created = at(batch, "created_at")
    return created if isinstance(created, int | float) else math.inf
