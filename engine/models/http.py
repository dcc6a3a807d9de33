"""A model behind an HTTP endpoint: when each call is sent, and what follows a failed one."""

import os
import time
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from attrs import evolve

from ...events.errors import InputError
from ...events.model import Model, Usage
from ...events.plan import Key
from ...events.types import CallFailed, ModelProbed, ReplyReceived
from . import faults
from .batch_call import BatchCall, Rules
from .client import Client
from .faults import CallFault
from .interface import Batch, Failure, Provider, Request, Stuck
from .outcomes import CallOutcome
from .retries import Decision, RetryPolicy, may_be_an_outage
from .setback import Setback

if TYPE_CHECKING:
    from .batches import Batches

_PROBE = Request(
    Key("", "", "", 0),
    turn=1,
    messages=[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say OK."}],
)
_PROBE_TOKENS = 16  # The lowest cap that every API accepts.
_PROBE_DEADLINE = 60
_WARMING_POLL = 0.02
_OUR_FAULT = CallFault("harness_fault", "stop", advice="Please report this; a resume asks again.")


class HttpProvider(Provider):
    may_be_billed = True

    def __init__(
        self, name: str, model: Model, concurrency: int, environ: Mapping[str, str] = os.environ
    ) -> None:
        try:
            self._client = Client(model, concurrency, environ)
        except InputError as error:
            raise InputError(f"model {name}: {error}") from None
        self._name, self._model, self._environ = name, model, environ
        self._policy = RetryPolicy(name, model, self._probe)
        self._probes: deque[ModelProbed] = deque()
        self._probe_setback = Setback(faults.CONNECTION, "")
        self._largest_batch: int | None = None
        # By cohort, whose calls share a prefix: is its first call still to be heard from?
        self._is_warming: dict[str, bool] = {}

    def worst_case(self, request: Request) -> Usage:
        return self._client.worst_case(request)

    def admit(self, request: Request, now: float) -> float:
        cohort, outage = request.conversation.cohort, self._policy.outage
        if self._is_warming.get(cohort):
            return _WARMING_POLL
        if wait := (outage and outage.wait(now)) or self._policy.pacer.claim(now):
            return wait
        if outage:
            outage.note_try(now)
        if cohort not in self._is_warming:
            self._is_warming[cohort] = not self._model.batch and self._client.warming_pays(request)
        return 0

    def ask(self, request: Request) -> ReplyReceived | Failure:
        key = request.conversation
        if decision := self._policy.before_call(key):
            self._cool(key.cohort)
            return self._failure(request, self._probe_setback, decision)
        sent = time.monotonic()
        outcome, request_id = self._call(self._client, request)
        if isinstance(outcome, ReplyReceived):
            self._is_warming[key.cohort] = False
            self._policy.replied(key, sent)
            return outcome
        self._cool(key.cohort)
        return self._after_setback(request, outcome, sent, request_id)

    def trouble(self, now: float) -> str:
        if outage := self._policy.outage:
            return outage.countdown(now)
        pause = self._policy.pacer.pause_left(now)
        return f"rate-limited for {pause:.0f} s more" if pause > 1 else ""

    def take_probes(self) -> list[ModelProbed]:
        return [self._probes.popleft() for _ in range(len(self._probes))]

    def batch_size(self, requests: Sequence[Request]) -> int:
        return self._batches.fitting(requests[: self._largest_batch])

    def batch(
        self, token: str, requests: Sequence[Request], id: str | None, *, is_new: bool
    ) -> Batch:
        rules = Rules(self._judge_batch, self._stuck, self._model.patience)
        return BatchCall(self._batches, rules, token, requests, id, is_new)

    @cached_property
    def _batches(self) -> "Batches":
        from .batches import Batches

        return Batches(self._client)

    def _judge_batch(
        self, requests: Sequence[Request], lines: Sequence[CallOutcome], sent: float
    ) -> list[ReplyReceived | Failure]:
        # The replies first, as they show that the model is there.
        for line in lines:
            if isinstance(line, ReplyReceived):
                self._policy.replied(line.conversation, sent)
        if all(isinstance(line, Setback) and line.fault is faults.RATE_LIMIT for line in lines):
            self._largest_batch = max(len(lines) // 2, 1)  # The provider's queue is full.
        return [
            self._after_setback(request, line, sent) if isinstance(line, Setback) else line
            for request, line in zip(requests, lines, strict=True)
        ]

    def _stuck(self, setback: Setback) -> Stuck:
        return Stuck(setback.fault.cause, self._detail(setback, Decision("stop")))

    def _call(self, client: Client, request: Request) -> tuple[CallOutcome, str | None]:
        try:
            return client.call(request, partial(self._hear, request.conversation.cohort))
        except Exception as error:
            billed = client.worst_case(request)
            ours = Setback(_OUR_FAULT, "the harness failed", repr(error), billed, unanswered=True)
            return ours, None

    def _hear(self, cohort: str, pieces: int) -> None:
        self.heard_at = time.monotonic()
        if pieces:  # A mere keep-alive may come before the prompt has been read.
            self._is_warming[cohort] = False

    def _cool(self, cohort: str) -> None:
        """A call that failed has warmed nothing, so the next one takes its place."""
        if self._is_warming.get(cohort):
            self._is_warming.pop(cohort, None)

    @cached_property
    def _prober(self) -> Client:
        deadline = min(self._model.deadline, _PROBE_DEADLINE)
        small = evolve(self._model, max_tokens=_PROBE_TOKENS, deadline=deadline)
        return Client(small, 1, self._environ)

    def _probe(self) -> bool:
        """Whether the model is there, which even a refusal shows."""
        outcome, _ = self._call(self._prober, _PROBE)
        is_reply = isinstance(outcome, ReplyReceived)
        cause = "" if is_reply else outcome.fault.cause
        self._probes.append(ModelProbed(self._name, cause, outcome.usage, outcome.cost))
        if is_reply or not may_be_an_outage(outcome.fault):
            return True
        self._probe_setback = Setback(outcome.fault, f"a probe: {outcome.summary}", outcome.said)
        return False

    def _after_setback(
        self, request: Request, setback: Setback, sent: float, request_id: str | None = None
    ) -> ReplyReceived | Failure:
        decision = self._policy.failed(request, setback, sent)
        if decision.action == "fail" and setback.blank:
            return setback.blank
        return self._failure(request, setback, decision, request_id)

    def _failure(
        self, request: Request, setback: Setback, decision: Decision, request_id: str | None = None
    ) -> Failure:
        event = CallFailed(
            request.conversation,
            request.turn,
            setback.fault.cause,
            self._detail(setback, decision),
            decision.retry_in,
            setback.usage,
            setback.cost,
            request_id,
            setback.unanswered,
        )
        return Failure(event, decision.action)

    def _detail(self, setback: Setback, decision: Decision) -> str:
        said = self._client.redactor.message(setback.said)
        detail = (f"{setback.summary}: {said}" if said else setback.summary) + decision.remark
        if decision.action != "stop":
            return detail
        return f"model {self._name}: {detail.rstrip('.')}. {self._advice(setback.fault)}"

    def _advice(self, fault: CallFault) -> str:
        variables = filter(None, [self._model.api_key_env, *self._model.headers_env.values()])
        names = " and ".join(variables)
        doubt = f"The key in {names} may have expired, or lack rights to this model."
        return fault.advice.format(key=doubt if names else "No key was sent.")
