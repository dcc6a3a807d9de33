"""Submits requests as a batch, finds a batch again, and reads its results as replies."""

from collections.abc import Collection, Sequence

import orjson

from ....events.codec import digest
from .. import faults
from ..answers import read_document
from ..client import Client
from ..forms import body_of
from ..interface import Request
from ..outcomes import CallOutcome, Delivery
from ..setback import Setback
from .anthropic import AnthropicBatches
from .interface import BatchError, BatchLine, Service
from .openai import OpenAIBatches
from .session import Session

_LONGEST_TOKEN = "0" * 47  # Makes a `custom_id` of 64 characters, the most allowed.
_NOT_RUN = Setback(faults.ABORTED, "the batch expired or was cancelled before this request ran")


class Batches:
    """Every method blocks. A Setback in place of its result is about that one call.

    Neither provider takes an idempotency key, so a batch carries a random `token` of letters and
    digits. Log the token first; after a crash or any Setback of `submit`, `find` tells whether the
    batch exists.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        session = Session(client)
        self._service: Service = (
            AnthropicBatches(session)
            if client.model.api == "messages"
            else OpenAIBatches(session, client.endpoint.dialect.route)
        )

    def fitting(self, requests: Sequence[Request]) -> int:
        """How many of the first requests one batch can hold."""
        size = 0
        requests = requests[: self._service.most_requests]
        for position, request in enumerate(requests):
            size += len(self._entry(request, _LONGEST_TOKEN)) + 1
            if size > self._service.most_bytes:
                return max(position, 1)
        return len(requests)

    def submit(self, requests: Sequence[Request], token: str) -> str | Setback:
        """The batch's id."""
        entries = [self._entry(request, token) for request in requests]
        try:
            return self._service.create(entries, token)
        except BatchError as error:
            return error.setback

    def find(
        self, token: str, count: int, since: float, known: Collection[str] = ()
    ) -> str | Setback | None:
        """The id of the batch of `count` requests, or None if it was never created.

        `since` is the time before it was submitted, and `known` are ids that it cannot have.
        While a running batch may or may not be the one, the Setback's fault is UNDECIDED.
        """
        try:
            return self._service.find(token, count, since, known)
        except BatchError as error:
            return error.setback

    def collect(
        self, batch: str, requests: Sequence[Request]
    ) -> list[CallOutcome] | Setback | None:
        """None while the batch runs, and then the outcome of each request, in their order."""
        wanted = {_name(request): request for request in requests}
        outcomes: dict[str, CallOutcome] = {}
        try:
            if (lines := self._service.results(batch)) is None:
                return None
            for line in lines:
                names = wanted if line.custom_id is None else [line.custom_id.rpartition("-")[2]]
                outcomes |= {n: self._outcome(wanted[n], line) for n in names if n in wanted}
        except BatchError as error:
            return error.setback
        return [outcomes.get(_name(request), _NOT_RUN) for request in requests]

    def _entry(self, request: Request, token: str) -> bytes:
        client = self._client
        form = client.form._replace(is_streamed=False)
        body = body_of(request, client.model, client.endpoint, form)
        return orjson.dumps(self._service.entry(f"{token}-{_name(request)}", body))

    def _outcome(self, request: Request, line: BatchLine) -> CallOutcome:
        client = self._client
        draft = read_document(line.document, line.status, client.endpoint.dialect)
        delivery = Delivery(request_id=client.redactor.message(line.request_id) or None)
        return client.interpreter.of_draft(request, draft, delivery)


def _name(request: Request) -> str:
    return digest([*request.conversation, request.turn])
