"""What an answer amounts to: the model's reply, or a setback."""

from collections.abc import Mapping
from typing import NamedTuple

from attrs import evolve

from ...events.model import Model, Usage
from ...events.types import CUT_OFF, ReplyReceived
from . import faults
from .complaints import Complaint
from .draft import Draft
from .endpoint import Endpoint
from .interface import Request
from .redaction import Redactor
from .setback import Setback, retries_spent
from .transport import AT_ONCE
from .truncation import is_truncated
from .usage import charged_usage, reported_cost, reported_usage, tokens_in

_ABORTED = ("error", "abort", "insufficient_system_resource")
_GATEWAY_TIMEOUTS = (504, 524)

CallOutcome = ReplyReceived | Setback


class Delivery(NamedTuple):
    """How an answer came."""

    headers: Mapping[str, str] = {}
    request_id: str | None = None
    seconds: float = 0


class Interpreter:
    def __init__(self, model: Model, endpoint: Endpoint, redactor: Redactor) -> None:
        self._model = model
        self._fields = {*endpoint.fields, endpoint.cap_field}
        self._place = endpoint.place
        self._clean = redactor.model_text

    def worst_case(self, request: Request) -> Usage:
        return Usage(request.prompt_bytes, self._model.max_tokens)

    def of_draft(self, request: Request, draft: Draft, delivery: Delivery) -> CallOutcome:
        if draft.complaint:
            return self._of_refusal(request, draft, draft.complaint, delivery)
        if draft.excess:
            billed = evolve(self.worst_case(request), estimated=True)
            return Setback(faults.REPLY_TOO_LARGE, draft.excess, usage=billed)
        if draft.break_off:
            return self._unanswered(request, self.of_error(draft.break_off))
        if draft.unreadable or (_is_blank(draft) and draft.finish_reason is None):
            summary = f"the answer from {self._place} holds no reply"
            setback = _billed(Setback(faults.BAD_REPLY, summary, draft.unreadable), draft)
            was_lost = not (draft.has_begun or draft.counts) and delivery.seconds > AT_ONCE
            return self._unanswered(request, setback) if was_lost else setback
        written = draft.content.getvalue() + draft.reasoning.getvalue()
        usage = charged_usage(draft.counts, request.prompt_bytes, written)
        # llama.cpp calls a response `completed` even where the cap has cut it off.
        is_full = (
            self._model.api == "responses" and usage.completion_tokens >= self._model.max_tokens
        )
        if is_full and draft.finish_reason == "stop" and not usage.estimated:
            draft.finish_reason = "length"
        flaw = _flaw(request, draft, usage)
        if _is_blank(draft) and (flaw is None or flaw.fault is faults.EMPTY_REPLY):
            blank = self._reply(request, draft, usage, delivery)
            summary = f"the reply from {self._place} has no text and no tokens"
            return _billed(Setback(faults.BAD_REPLY, summary, blank=blank), draft)
        if flaw:
            return flaw._replace(usage=usage, cost=reported_cost(draft.counts))
        return self._reply(request, draft, usage, delivery)

    def of_complaint(self, complaint: Complaint, headers: Mapping[str, str]) -> Setback:
        return Setback(
            faults.of_complaint(complaint, self._fields, headers),
            f"HTTP {complaint.status} from {self._place}",
            headers.get("location") or complaint.message,
            requested_wait=faults.requested_wait(headers, complaint.wording),
        )

    def of_error(self, error: Exception) -> Setback:
        fault, said = faults.of_exception(error)
        return Setback(fault, f"calling {self._place}", said)

    def of_no_answer(self, request: Request, error: Exception) -> Setback:
        """The call failed before any status came."""
        setback = self.of_error(error)
        stale = faults.STALE_CONNECTION
        if setback.fault is stale and retries_spent(request, stale) == stale.retries:
            return setback._replace(fault=faults.CONNECTION)
        return self._unanswered(request, setback) if faults.was_sent(error) else setback

    def _of_refusal(
        self, request: Request, draft: Draft, complaint: Complaint, delivery: Delivery
    ) -> CallOutcome:
        if faults.means_cut_off(complaint):
            usage = Usage(tokens_in(request.prompt_bytes), self._model.max_tokens, estimated=True)
            return self._reply(request, evolve(draft, finish_reason="length"), usage, delivery)
        setback = _billed(self.of_complaint(complaint, delivery.headers), draft)
        was_given_up = complaint.status in _GATEWAY_TIMEOUTS and delivery.seconds > AT_ONCE
        if (draft.length or was_given_up) and not setback.usage.completion_tokens:
            return self._unanswered(request, setback)
        return setback

    def _unanswered(self, request: Request, setback: Setback) -> Setback:
        billed = evolve(self.worst_case(request), estimated=True)
        return setback._replace(usage=billed, cost=None, unanswered=True)

    def _reply(
        self, request: Request, draft: Draft, usage: Usage, delivery: Delivery
    ) -> ReplyReceived:
        # The whole text is cleaned at once, so a secret cannot slip through between two events.
        return ReplyReceived(
            request.conversation,
            request.turn,
            origin="model",
            content=self._clean(draft.content.getvalue()),
            usage=usage,
            cost=reported_cost(draft.counts),
            finish_reason=draft.finish_reason and self._clean(draft.finish_reason),
            reasoning=self._clean(draft.reasoning.getvalue()),
            request_id=delivery.request_id,
            ms=round(delivery.seconds * 1000),
        )


def _billed(setback: Setback, draft: Draft) -> Setback:
    return setback._replace(usage=reported_usage(draft.counts), cost=reported_cost(draft.counts))


def _has_text(draft: Draft) -> bool:
    """Spaces, tabs and line ends together may be a program, in the language Whitespace."""
    content = draft.content.getvalue()
    return bool(content.strip()) or all(blank in content for blank in " \t\n")


def _is_blank(draft: Draft) -> bool:
    """Whether nothing shows that a model ran: it wrote no text, and no token was counted."""
    has_written = _has_text(draft) or draft.reasoning.tell() or draft.refusal.tell()
    return not (has_written or reported_usage(draft.counts).completion_tokens)


def _flaw(request: Request, draft: Draft, usage: Usage) -> Setback | None:
    """Why a well-formed reply cannot stand as the model's answer, if it cannot."""
    reason, refusal = draft.finish_reason or "", draft.refusal.getvalue()
    if reason in _ABORTED:
        return Setback(faults.ABORTED, "the server broke off its reply", reason)
    if refusal or reason.startswith("content_filter"):
        return Setback(faults.FILTERED, "the reply was withheld", refusal or reason)
    if len(request.earlier_usage) > 1 and is_truncated(request, usage):
        return Setback(
            faults.CONTEXT_TRUNCATED,
            f"the prompt stays at about {usage.prompt_tokens} tokens as the history grows, so the "
            "server probably drops messages. Enlarge its window (Ollama: OLLAMA_CONTEXT_LENGTH)",
        )
    is_empty = not _has_text(draft) and reason not in CUT_OFF
    if is_empty and not retries_spent(request, faults.EMPTY_REPLY):
        return Setback(faults.EMPTY_REPLY, "the reply has no text")
    return None
