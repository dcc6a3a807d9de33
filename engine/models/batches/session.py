"""Requests to a batch interface, over the model's own connections."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from .. import faults
from ..answers import REPLY_LIMIT
from ..client import Client
from ..complaints import complaint_in
from ..documents import at, items, parse, string
from ..setback import Setback
from ..transport import NETWORK_ERRORS, Answer
from .interface import BatchError

_CLOCK_SKEW = 3600  # Seconds by which the provider's clock may lag behind ours.


class Session:
    """Methods raise BatchError."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def record(
        self, method: str, route: str, payload: bytes = b"", content_type: str | None = None
    ) -> object:
        """The batch or the file that the route describes."""
        with self._answer(method, route, payload, content_type) as answer:
            document = self._whole(answer)
        if not string(at(document, "id")):
            raise self._bad_reply(document)
        return document

    def records(self, route: str, at_least: int) -> Iterator[object]:
        """Those of a file of results, which may be too large to hold at once.

        A damaged or missing one spoils the download: to skip it would be to buy its reply again.
        """
        for line in self._lines(route):
            if line.strip():
                record = _parsed(line)
                if not string(at(record, "custom_id")):
                    raise self._bad_reply(record)
                at_least -= 1
                yield record
        if at_least > 0:
            raise self._bad_reply(f"{at_least} of the results are missing")

    def listed(
        self, route: str, cursor: str, since: float, created: Callable[[object], float]
    ) -> Iterator[object]:
        """The batches that may have been created since then. Both providers list newest first."""
        after = ""
        while True:
            with self._answer("GET", f"{route}?limit=100{after}") as answer:
                page = self._whole(answer)
            batches = items(at(page, "data"))
            if at(page, "data") != batches:
                raise self._bad_reply(page)
            yield from (batch for batch in batches if created(batch) >= since - _CLOCK_SKEW)
            if not (batches and at(page, "has_more")) or created(batches[-1]) < since - _CLOCK_SKEW:
                return
            previous, after = after, f"&{cursor}={segment(at(batches[-1], 'id'))}"
            if after == previous:
                raise self._bad_reply(page)

    def _bad_reply(self, document: object) -> BatchError:
        summary = f"the batch interface at {self._client.endpoint.place} gave no usable answer"
        return BatchError(Setback(faults.BAD_REPLY, summary, str(document)))

    @contextmanager
    def _answer(
        self, method: str, route: str, payload: bytes = b"", content_type: str | None = None
    ) -> Generator[Answer]:
        interpreter = self._client.interpreter
        try:
            with self._client.wire.send(method, route, payload, content_type) as answer:
                if not answer.is_ok and (
                    complaint := complaint_in(self._whole(answer), answer.status)
                ):
                    setback = interpreter.of_complaint(complaint, answer.headers)
                    if setback.fault is faults.ADDRESS:
                        setback = setback._replace(fault=faults.NO_BATCHES)
                    raise BatchError(setback)
                yield answer
        except NETWORK_ERRORS as error:
            raise BatchError(interpreter.of_error(error)) from error

    def _lines(self, route: str) -> Iterator[bytearray]:
        with self._answer("GET", route) as answer:
            rest = bytearray()
            for chunk in answer.chunks:
                rest += chunk
                if b"\n" in chunk:
                    *lines, rest = rest.split(b"\n")
                    yield from lines
                self._bound(rest)
            yield rest

    def _whole(self, answer: Answer) -> object:
        body = bytearray()
        for chunk in answer.chunks:
            body += chunk
            self._bound(body)
        return _parsed(body)

    def _bound(self, record: bytearray) -> None:
        if len(record) > REPLY_LIMIT:
            raise self._bad_reply(f"a record of over {REPLY_LIMIT >> 20} MiB")


def _parsed(body: bytearray) -> object:
    try:
        return parse(body)
    except RecursionError:
        return "JSON that is nested too deeply"


def segment(name: object) -> str:
    """An id as a part of a route."""
    return quote(string(name), safe="")
