"""One attempt at a call: the request as it is sent, and what the answer amounts to."""

import time
from collections.abc import Callable, Mapping

import orjson
from attrs import evolve

from ...events.model import Model, Usage
from ...events.types import CUT_OFF, ReplyReceived
from . import faults
from .completion import (
    Completion,
    charged_usage,
    complaint_in,
    completion_in,
    parse,
    reported_cost,
    reported_usage,
)
from .endpoint import resolve
from .interface import Request
from .redaction import Redactor
from .setback import Setback, retries_spent
from .transport import NETWORK_ERRORS, REPLY_LIMIT, Answer, Wire
from .truncation import is_truncated

_REQUEST_ID_HEADERS = ("x-request-id", "request-id", "x-trace-id", "apim-request-id")
_ABORTED = ("error", "abort", "insufficient_system_resource")


class Client:
    """Raises InputError if the model's settings or keys cannot work. Opens no connection."""

    def __init__(self, model: Model, connections: int, environ: Mapping[str, str]) -> None:
        endpoint = resolve(model, environ)
        self._model = model
        self._fields = endpoint.fields
        proxy = f" through the proxy {endpoint.proxy.url.netloc}" if endpoint.proxy else ""
        self._place = f"{endpoint.url.netloc}{proxy}"
        self._wire = Wire(endpoint, connections, model.deadline)
        self.redactor = Redactor(endpoint.secrets)

    def worst_case(self, request: Request) -> Usage:
        return Usage(_prompt_bytes(request), self._model.max_tokens)

    def warming_pays(self, request: Request) -> bool:
        """Whether calls that share this one's spec cost less once one reply has begun."""
        price = self._model.price
        is_cheaper = price is not None and price.read_rate < price.input
        return self._model.cache and is_cheaper and len(request.messages[0]["content"]) >= 2048

    def call(
        self, request: Request, on_data: Callable[[int], None] = lambda events: None
    ) -> tuple[ReplyReceived | Setback, str | None]:
        """The outcome, and the id that the server gave the request."""
        sent = time.monotonic()
        payload = orjson.dumps({**self._fields, "messages": request.messages})
        try:
            answer = self._wire.post(payload)
        except NETWORK_ERRORS as error:
            fault, said = faults.of_exception(error)
            if fault is faults.STALE_CONNECTION and retries_spent(request, fault) == fault.retries:
                fault = faults.CONNECTION
            setback = Setback(fault, f"calling {self._place}", said)
            if fault is faults.TIMEOUT:
                billed = evolve(self.worst_case(request), estimated=True)
                setback = setback._replace(usage=billed, unanswered=True)
            return setback, None
        on_data(1)
        ms = round((time.monotonic() - sent) * 1000)
        request_id = self._request_id(answer)
        return self._read(request, answer, request_id, ms), request_id

    def _request_id(self, answer: Answer) -> str | None:
        found = next((name for name in _REQUEST_ID_HEADERS if name in answer.headers), None)
        return found and self.redactor.message(answer.headers[found])

    def _read(
        self, request: Request, answer: Answer, request_id: str | None, ms: int
    ) -> ReplyReceived | Setback:
        document, excess = _parse_within_limits(answer.body)
        cost = reported_cost(document)
        if complaint := complaint_in(document, answer.status):
            return Setback(
                faults.of_complaint(complaint, self._fields),
                f"HTTP {complaint.status} from {self._place}",
                answer.headers.get("location") or complaint.message,
                reported_usage(document),
                cost,
                faults.requested_wait(answer.headers, complaint.wording),
            )
        if excess:
            billed = evolve(self.worst_case(request), estimated=True)
            return Setback(faults.REPLY_TOO_LARGE, excess, usage=billed)
        completion = completion_in(document)
        if completion is None:
            summary = f"HTTP {answer.status} from {self._place} holds no chat completion"
            said = answer.body.decode(errors="replace")
            return Setback(faults.BAD_REPLY, summary, said, reported_usage(document), cost)
        usage = charged_usage(document, completion, _prompt_bytes(request))
        if flaw := _flaw(request, completion, usage):
            return flaw._replace(usage=usage, cost=cost)
        clean = self.redactor.model_text
        return ReplyReceived(
            request.conversation,
            request.turn,
            origin="model",
            content=clean(completion.content),
            usage=usage,
            cost=cost,
            finish_reason=completion.finish_reason and clean(completion.finish_reason),
            reasoning=clean(completion.reasoning),
            request_id=request_id,
            ms=ms,
        )


def _parse_within_limits(body: bytearray) -> tuple[object, str | None]:
    """The reply's value, or else the limit that it breaks."""
    if len(body) > REPLY_LIMIT:
        return None, f"the reply is over {REPLY_LIMIT >> 20} MiB"
    try:
        return parse(body), None
    except RecursionError:
        return None, "the reply's JSON is nested too deeply"


def _flaw(request: Request, completion: Completion, usage: Usage) -> Setback | None:
    """Why a well-formed completion cannot stand as the model's answer, if it cannot."""
    reason = completion.finish_reason or ""
    if reason in _ABORTED:
        return Setback(faults.ABORTED, "the server broke off its reply", reason)
    if completion.refusal or reason.startswith("content_filter"):
        return Setback(faults.FILTERED, "the reply was withheld", completion.refusal or reason)
    if len(request.earlier_usage) > 1 and is_truncated(request, usage):
        return Setback(
            faults.CONTEXT_TRUNCATED,
            f"the prompt stays at about {usage.prompt_tokens} tokens as the history grows, so the "
            "server probably drops messages. Enlarge its window (Ollama: OLLAMA_CONTEXT_LENGTH)",
        )
    is_empty = not completion.content.strip() and reason not in CUT_OFF
    if is_empty and not retries_spent(request, faults.EMPTY_REPLY):
        return Setback(faults.EMPTY_REPLY, "the reply has no text")
    return None


def _prompt_bytes(request: Request) -> int:
    return sum(len(message["content"].encode()) for message in request.messages)
