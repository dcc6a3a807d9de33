"""One attempt at a call, from the request to a reply or a setback."""

import threading
import time
from collections.abc import Mapping

import orjson

from ...events.model import Model, Usage
from ...events.types import CUT_OFF, ReplyReceived
from ..notices import notice
from . import faults
from .answers import OnData, read_answer
from .draft import Draft
from .endpoint import resolve
from .forms import Form, body_of, plainer, shared_length
from .interface import Request
from .outcomes import CallOutcome, Delivery, Interpreter
from .redaction import Redactor
from .setback import Setback
from .transport import NETWORK_ERRORS, Wire

_REQUEST_ID_HEADERS = ("x-request-id", "request-id", "x-trace-id", "apim-request-id")
_MOST_FORMS = 5
_LEAST_ROOM = 256  # Tokens.
_SHORTEST_CACHED = 2048  # Characters. No provider caches under 512 tokens.


class Client:
    """Raises InputError if the model's settings or keys cannot work. Opens no connection."""

    def __init__(self, model: Model, connections: int, environ: Mapping[str, str]) -> None:
        self.model = model
        self.endpoint = resolve(model, environ)
        self.wire = Wire(self.endpoint, connections, model.deadline)
        self.redactor = Redactor(self.endpoint.secrets)
        self.interpreter = Interpreter(model, self.endpoint, self.redactor)
        is_marked = model.cache and self.endpoint.dialect.needs_marks(model)
        self.form = Form(model.stream, is_marked, model.max_tokens)
        self._has_replied = False
        self._lock = threading.Lock()
        self._told: set[str] = set()

    def worst_case(self, request: Request) -> Usage:
        return self.interpreter.worst_case(request)

    def warming_pays(self, request: Request) -> bool:
        """Whether the cohort's other calls will cost less if they wait for a reply to begin."""
        price = self.model.price
        reads_are_cheaper = self.form.is_marked or (price and price.read_rate < price.input)
        if not (self.model.cache and reads_are_cheaper):
            return False
        shared = request.messages[: shared_length(request)]
        return sum(len(message["content"]) for message in shared) >= _SHORTEST_CACHED

    def call(
        self, request: Request, on_data: OnData = lambda pieces: None
    ) -> tuple[CallOutcome, str | None]:
        """The outcome, and the id that the server gave the request.

        A refusal costs nothing, so one that a plainer form avoids is no setback.
        """
        form = self.form
        try:
            draft, delivery = self._exchange(request, form, on_data)
            for _ in range(_MOST_FORMS - 1):
                if draft.length or not (
                    other := draft.complaint and plainer(form, draft.complaint)
                ):
                    break
                form = other
                draft, delivery = self._exchange(request, form, on_data)
        except NETWORK_ERRORS as error:
            return self.interpreter.of_no_answer(request, error), None
        outcome = self.interpreter.of_draft(request, draft, delivery)
        if isinstance(outcome, ReplyReceived):
            self._has_replied = True
            self._keep(form)
            if draft.is_closed and outcome.usage.estimated:
                self._tell("model.uncounted", "streams no usage, so its tokens are estimated")
            if form.cap != self.model.max_tokens:
                outcome = self._within_window(outcome)
        elif draft.break_off and draft.is_closed and not self._has_replied:
            # This server's streams may never show that they are whole.
            self._keep(form._replace(is_streamed=False))
        return outcome, delivery.request_id

    def _exchange(self, request: Request, form: Form, on_data: OnData) -> tuple[Draft, Delivery]:
        sent = time.monotonic()
        payload = orjson.dumps(body_of(request, self.model, self.endpoint, form))
        with self.wire.send("POST", self.endpoint.dialect.route, payload) as answer:
            draft = read_answer(answer, self.endpoint.dialect, on_data)
        found = next((name for name in _REQUEST_ID_HEADERS if name in answer.headers), None)
        request_id = found and self.redactor.message(answer.headers[found])
        return draft, Delivery(answer.headers, request_id, time.monotonic() - sent)

    def _keep(self, form: Form) -> None:
        """What the server refused once is left out of all later calls."""
        if self.form.is_streamed and not form.is_streamed:
            self.form = self.form._replace(is_streamed=False)
            self._tell("model.unstreamed", "cannot stream its replies, so calls go on unstreamed")
        if self.form.is_marked and not form.is_marked:
            self.form = self.form._replace(is_marked=False)
            self._tell("model.unmarked", "refuses cache marks, so calls go on without them")

    def _within_window(self, reply: ReplyReceived) -> CallOutcome:
        """A reply that had next to no room says more of the window than of the model."""
        self._tell(
            "model.cap_lowered",
            "has no room for max_tokens beside some prompts, which get the cap that fits",
        )
        room = reply.usage.completion_tokens
        if reply.finish_reason in CUT_OFF and room < _LEAST_ROOM:
            summary = f"the prompt left room for only {room} tokens of reply"
            return Setback(faults.CONTEXT_OVERFLOW, summary, usage=reply.usage, cost=reply.cost)
        return reply

    def _tell(self, key: str, news: str) -> None:
        with self._lock:
            if key not in self._told:
                self._told.add(key)
                notice(key, f"{self.model.id} at {self.endpoint.place} {news}.")
