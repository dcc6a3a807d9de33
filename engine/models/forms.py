"""The forms in which one request can be sent, and the plainer one to try when a form is refused.

No form is a part of a request's identity, which is its messages and the model's terms.
"""

import re
from typing import NamedTuple

from ...events.model import Model
from ...events.patterns import regex
from .complaints import Complaint
from .dialects.interface import Fields
from .endpoint import Endpoint
from .interface import Request

_NAMES_STREAMS = regex(r"(?<![a-z])(stream|include_usage)")
_HAS_NO_STREAMS = regex(r"\bstream.{0,40}(not |un)(supported|implemented)|support stream")
_NAMES_MARKS = regex(r"cache_control|prompt_cache_(breakpoint|options)")
_WINDOW = regex(r"context length (?:is only|is|of) (\d+)|\d+ \+ \d+ > (\d+)")
_PROMPT = regex(
    r"(\d+) (?:input tokens|(?:tokens )?(?:in the messages|of text input|from the input))"
    r"|context limit: (\d+) \+"
)


class Form(NamedTuple):
    """A `cap` of None leaves the server to use what room its window has."""

    is_streamed: bool
    is_marked: bool
    cap: int | None


def body_of(request: Request, model: Model, endpoint: Endpoint, form: Form) -> Fields:
    dialect = endpoint.dialect
    body = dialect.prompt(model, request.messages, _marks(request) if form.is_marked else ())
    if form.is_streamed:
        body |= dialect.stream_fields(endpoint.base.host or "")
    if form.cap is not None:
        body[endpoint.cap_field] = form.cap
    return body | endpoint.fields


def shared_length(request: Request) -> int:
    """How many messages all of a cohort's requests begin with: the spec, and any examples."""
    return max(len(request.messages) - (2 * request.turn - 1), 1)


def _marks(request: Request) -> set[int]:
    """A write costs extra, so a conversation's own history is cached only once it has failed."""
    history = {len(request.messages) - 1} if request.turn > 1 else set[int]()
    return {0, shared_length(request) - 1} | history


def plainer(form: Form, complaint: Complaint) -> Form | None:
    """The form to try at once, if this one alone was refused."""
    wording = complaint.wording
    is_refusal = complaint.status in (400, 403, 404, 405, 406, 415, 422, 501)
    if is_refusal and form.cap and (fitted := _fitted(form, form.cap, wording)):
        return fitted
    if is_refusal and form.is_marked and _NAMES_MARKS.search(wording):
        return form._replace(is_marked=False)
    if form.is_streamed and (_NAMES_STREAMS if is_refusal else _HAS_NO_STREAMS).search(wording):
        return form._replace(is_streamed=False)
    return None


def _fitted(form: Form, cap: int, wording: str) -> Form | None:
    """Some servers refuse a prompt that fits their window, if the cap does not fit beside it."""
    window, prompt = _figure(_WINDOW, wording), _figure(_PROMPT, wording)
    if window is None or prompt is None or prompt >= window:
        return None
    # vLLM stops counting at the first token too many, so its figure may be only a lower bound.
    if prompt + cap <= window + 1 and f"{cap} output tokens" in wording:
        return form._replace(cap=None)
    return form._replace(cap=window - prompt) if window - prompt < cap else None


def _figure(pattern: re.Pattern[str], wording: str) -> int | None:
    found = pattern.search(wording)
    return int((found[1] or found[2])[:12]) if found else None
