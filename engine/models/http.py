"""A model behind an OpenAI-compatible chat-completions endpoint."""

import os
import time
from collections.abc import Mapping

import orjson
from attrs import evolve

from ...events.errors import InputError
from ...events.plan import Model, Usage
from ...events.types import CUT_OFF, CallFailed, ReplyReceived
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
from .faults import CallFault
from .interface import Failure, Request
from .pacing import Pacer
from .redaction import Redactor
from .retries import Setback, decide, retries_spent
from .streak import Streak
from .transport import NETWORK_ERRORS, REPLY_LIMIT, Answer, Wire
from .truncation import is_truncated

_REQUEST_ID_HEADERS = ("x-request-id", "request-id", "x-trace-id", "apim-request-id")
_ABORTED = ("error", "abort", "insufficient_system_resource")


class HttpProvider:
    def __init__(
        self, name: str, model: Model, concurrency: int, environ: Mapping[str, str] = os.environ
    ) -> None:
        try:
            endpoint = resolve(model, environ)
        except InputError as error:
            raise InputError(f"model {name}: {error}") from None
        self._name = name
        self._model = model
        self._fields = endpoint.fields
        proxy = f" through the proxy {endpoint.proxy.url.netloc}" if endpoint.proxy else ""
        self._place = f"{endpoint.url.netloc}{proxy}"
        self._wire = Wire(endpoint, concurrency, model.deadline)
        self._pacer = Pacer(model.requests_per_second)
        self._redactor = Redactor(endpoint.secrets)
        self._streak = Streak()

    def worst_case(self, request: Request) -> Usage:
        return Usage(_prompt_bytes(request), self._model.max_tokens)

    def ask(self, request: Request) -> ReplyReceived | Failure | None:
        delay = request.failures[-1].retry_in if request.failures else None
        if not self._pacer.admit(delay or 0):
            return None
        self._streak.call_started(request.conversation)
        sent = time.monotonic()
        outcome, request_id = self._call(request, sent)
        self._streak.call_ended(request.conversation, replied=isinstance(outcome, ReplyReceived))
        if isinstance(outcome, Setback):
            return self._failure(request, outcome, sent, request_id)
        return outcome

    def cancel(self) -> None:
        self._pacer.cancel()

    def _call(self, request: Request, sent: float) -> tuple[ReplyReceived | Setback, str | None]:
        payload = orjson.dumps({**self._fields, "messages": request.messages})
        try:
            answer = self._wire.post(payload)
        except NETWORK_ERRORS as error:
            fault, said = faults.of_exception(error)
            if fault is faults.STALE_CONNECTION and retries_spent(request, fault) == fault.retries:
                fault = faults.CONNECTION
            return Setback(fault, f"calling {self._place}", said), None
        ms = round((time.monotonic() - sent) * 1000)
        request_id = self._request_id(answer)
        return self._read(request, answer, request_id, ms), request_id

    def _request_id(self, answer: Answer) -> str | None:
        found = next((name for name in _REQUEST_ID_HEADERS if name in answer.headers), None)
        return found and self._redactor.message(answer.headers[found])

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
        clean = self._redactor.model_text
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

    def _failure(
        self, request: Request, setback: Setback, sent: float, request_id: str | None = None
    ) -> Failure:
        fault = setback.fault
        said = self._redactor.message(setback.said)
        detail = f"{setback.summary}: {said}" if said else setback.summary
        action, remark, retry_in = decide(
            request, setback, sent, self._model, self._pacer, self._streak
        )
        detail += remark
        if action == "stop":
            detail = f"model {self._name}: {detail.rstrip('.')}. {self._advice(fault)}"
        event = CallFailed(
            request.conversation,
            request.turn,
            fault.cause,
            detail,
            retry_in,
            setback.usage,
            setback.cost,
            request_id,
        )
        return Failure(event, action)

    def _advice(self, fault: CallFault) -> str:
        variables = filter(None, [self._model.api_key_env, *self._model.headers_env.values()])
        names = " and ".join(variables)
        doubt = f"The key in {names} may have expired, or lack rights to this model."
        return fault.advice.format(key=doubt if names else "No key was sent.")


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
