"""A model behind an HTTP endpoint: when each call is sent, and what follows a failed one."""

import os
import time
from collections.abc import Mapping

from ...events.errors import InputError
from ...events.model import Model, Usage
from ...events.types import CallFailed, ReplyReceived
from .client import Client
from .faults import CallFault
from .interface import Failure, Request
from .pacing import Pacer
from .retries import decide
from .setback import Setback
from .streak import Streak


class HttpProvider:
    def __init__(
        self, name: str, model: Model, concurrency: int, environ: Mapping[str, str] = os.environ
    ) -> None:
        try:
            self._client = Client(model, concurrency, environ)
        except InputError as error:
            raise InputError(f"model {name}: {error}") from None
        self._name = name
        self._model = model
        self._pacer = Pacer(model.requests_per_second)
        self._streak = Streak()

    def worst_case(self, request: Request) -> Usage:
        return self._client.worst_case(request)

    def ask(self, request: Request) -> ReplyReceived | Failure | None:
        delay = request.failures[-1].retry_in if request.failures else None
        if not self._pacer.admit(delay or 0):
            return None
        self._streak.call_started(request.conversation)
        sent = time.monotonic()
        outcome, request_id = self._client.call(request)
        self._streak.call_ended(request.conversation, replied=isinstance(outcome, ReplyReceived))
        if isinstance(outcome, Setback):
            return self._failure(request, outcome, sent, request_id)
        return outcome

    def cancel(self) -> None:
        self._pacer.cancel()

    def _failure(
        self, request: Request, setback: Setback, sent: float, request_id: str | None = None
    ) -> Failure:
        fault = setback.fault
        said = self._client.redactor.message(setback.said)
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
