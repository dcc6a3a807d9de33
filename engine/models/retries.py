"""What follows a failed call: another attempt, the conversation's end, or the model's.

A fault that may pass is retried. If it persists, either the model is down or this one prompt
always fails. A reply to any other request tells them apart, and with none at hand a tiny probe is
sent. An outage is waited out, and a failing prompt costs only its own conversation.
"""

import math
import random
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from ...events.model import Model
from ...events.plan import Key
from ..notices import notice
from . import faults
from .faults import CallFault
from .interface import Request
from .outage import Outage
from .pacing import Pacer
from .setback import Setback, retries_spent
from .streak import Streak

RATE_LIMIT_WAIT = 30
LONGEST_WAIT = 300  # Seconds that a server may ask for before it has ever replied.
_JITTER = 0.25
_TASKS_BEFORE_A_PROBE = 3
_FAILING_PROMPTS_IN_A_ROW = 10
_THROTTLING = (faults.RATE_LIMIT, faults.OVERLOADED)


class Decision(NamedTuple):
    action: Literal["retry", "fail", "stop"]
    remark: str = ""
    retry_in: float | None = None


_STOP_AFTER_SEVERAL_TASKS = Decision("stop", " (as for several tasks in a row)")


class _Strikes(NamedTuple):
    """One conversation's failures since its last reply or the last outage."""

    failures: int = 0
    last_at: float = math.inf


def may_be_an_outage(fault: CallFault) -> bool:
    return fault.retries is None or fault in (*_THROTTLING, faults.TIMEOUT)


class RetryPolicy:
    """For one model, and safe from any thread. `probe` says whether the model answers at all."""

    def __init__(self, name: str, model: Model, probe: Callable[[], bool]) -> None:
        self.pacer = Pacer(model.requests_per_second)
        self.outage: Outage | None = None
        self._name, self._model, self._probe = name, model, probe
        self._streak = Streak()
        self._lock = threading.Lock()  # Held during a probe, so that failures share its result.
        self._strikes: dict[Key, _Strikes] = {}
        self._failing_tasks: set[str] = set()
        self._abandoned_tasks: set[str] = set()
        self._last_good_call = -math.inf  # When the newest call that was answered was sent.
        self._last_reply = -math.inf  # When an answer last came.
        self._last_probe = -math.inf  # When one was last sent.

    def before_call(self, key: Key) -> Decision | None:
        """None if the call may go. Where failures may be billed, only probes try a model."""
        if (outage := self.outage) and outage.is_costly:
            with self._lock:
                sent = time.monotonic()
                if not self._answers_a_probe(sent):
                    return self._wait_out(sent)
        self._streak.call_started(key)
        return None

    def replied(self, key: Key, sent: float) -> None:
        """Takes no lock, so that no probe can hold up a reply."""
        self._streak.call_ended(key, replied=True)
        self._strikes.pop(key, None)
        self._abandoned_tasks.clear()
        self._note_life(sent)

    def failed(self, request: Request, setback: Setback, sent: float) -> Decision:
        self._streak.call_ended(request.conversation, replied=False)
        longest = max(LONGEST_WAIT, self._model.patience if self._has_answered else 0)
        if setback.fault.retries != 0 and (setback.requested_wait or 0) > longest:
            return Decision("stop", f" (it asks for a wait of {setback.requested_wait:.6g} s)")
        with self._lock:
            if (outage := self.outage) and may_be_an_outage(setback.fault):
                # The call that tried the model may have been one that always fails.
                is_in_doubt = outage.was_a_try(sent) and setback.fault not in _THROTTLING
                if not (is_in_doubt and self._answers_a_probe(sent)):
                    return self._wait_out(sent, setback)
            if setback.fault.retries is None and setback.fault not in _THROTTLING:
                return self._after_a_passing_fault(request.conversation, setback, sent)
            return self._after_its_own_retries(request, setback, sent)

    @property
    def _has_answered(self) -> bool:
        return self._last_reply > -math.inf

    def _after_a_passing_fault(self, key: Key, setback: Setback, sent: float) -> Decision:
        before = self._strikes.get(key, _Strikes())
        self._strikes[key] = _Strikes(before.failures + 1, time.monotonic())
        self._failing_tasks.add(key.task)
        attempts = f"after {before.failures + 1} attempts"
        # One that may be billed gets a single retry for now. The sweep comes back to it last.
        is_costly = setback.unanswered and self._has_answered
        waits = self._model.retry_waits[:1] if is_costly else self._model.retry_waits
        is_used_up = before.failures >= len(waits)
        if is_used_up and self._last_good_call > before.last_at:
            del self._strikes[key]
            self._abandoned_tasks.add(key.task)
            if len(self._abandoned_tasks) >= _FAILING_PROMPTS_IN_A_ROW:
                return _STOP_AFTER_SEVERAL_TASKS
            return Decision("fail", f" ({attempts}, while other requests are answered)")
        is_widespread = self._has_answered and len(self._failing_tasks) >= _TASKS_BEFORE_A_PROBE
        if (is_used_up or is_widespread) and not self._answers_a_probe(sent):
            if self._has_answered:
                return self._wait_out(sent, setback)
            return Decision("stop", f" ({attempts})")
        return _retry(0 if is_used_up else self._wait(setback, before.failures))

    def _after_its_own_retries(self, request: Request, setback: Setback, sent: float) -> Decision:
        fault = setback.fault
        if self._has_answered and self._has_fallen_silent(fault, sent):
            return self._wait_out(sent, setback)
        spent = retries_spent(request, fault)
        if fault in _THROTTLING:
            self._failing_tasks.add(request.conversation.task)
        if spent < (len(self._model.retry_waits) if fault.retries is None else fault.retries):
            wait = self._wait(setback, spent)
            if fault in _THROTTLING:
                self.pacer.back_off(sent, time.monotonic(), wait)
            return _retry(wait)
        if self._has_answered and fault in _THROTTLING:
            return self._after_throttling(request.conversation, setback, sent, spent)
        if self._completes_streak(request, fault):
            return _STOP_AFTER_SEVERAL_TASKS
        return Decision(fault.then, f" (after {spent + 1} attempts)" if spent else "")

    def _after_throttling(self, key: Key, setback: Setback, sent: float, spent: int) -> Decision:
        """A probe is too small to meet a limit on tokens, so it counts only if one task fails."""
        before = self._strikes.get(key)
        self._strikes[key] = _Strikes(last_at=time.monotonic())
        if before is None or self._last_reply > before.last_at:
            return _retry(self._wait(setback, spent))  # Others get through, so it may too.
        if self._failing_tasks == {key.task} and self._answers_a_probe(sent):
            return Decision("fail", f" (after {spent + 1} attempts, while a probe is answered)")
        return self._wait_out(sent, setback)

    def _has_fallen_silent(self, fault: CallFault, sent: float) -> bool:
        is_silent = fault is faults.TIMEOUT and self._last_good_call < sent
        return is_silent and not self._answers_a_probe(sent)

    def _wait_out(self, sent: float, setback: Setback | None = None) -> Decision:
        now = time.monotonic()
        if not (outage := self.outage):
            outage = self.outage = Outage(now, self._model.patience)
            notice(
                "model.outage", f"{self._name} does not answer. Waiting: {outage.countdown(now)}."
            )
        self._strikes.clear()
        if outage.is_hopeless(now):
            return Decision("stop", f" (still, after a patience of {self._model.patience:g} s)")
        outage.note_failure(sent, now, (setback and setback.requested_wait) or 0)
        outage.is_costly |= bool(setback and setback.unanswered)
        return Decision("retry", f" ({outage.countdown(now)})", retry_in=0)

    def _answers_a_probe(self, since: float) -> bool:
        """Calls that were in flight together, as all those of a batch are, share one probe."""
        if self._last_probe <= since:
            self._last_probe = time.monotonic()
            if self._probe():
                self._note_life(self._last_probe)
        return self._last_reply >= self._last_probe

    def _note_life(self, sent: float) -> None:
        self._last_good_call, self._last_reply = max(self._last_good_call, sent), time.monotonic()
        self._failing_tasks.clear()
        self.outage = None

    def _wait(self, setback: Setback, spent: int) -> float:
        if setback.requested_wait is not None:
            return setback.requested_wait
        if setback.fault is faults.RATE_LIMIT:
            return RATE_LIMIT_WAIT
        if setback.fault is faults.STALE_CONNECTION or spent >= len(self._model.retry_waits):
            return 0
        return self._model.retry_waits[spent]

    def _completes_streak(self, request: Request, fault: CallFault) -> bool:
        if fault in (faults.CONTEXT_OVERFLOW, faults.REQUEST_TOO_LARGE):
            # Once any prompt has fitted, length is a matter of the conversation.
            if self._streak.has_had_reply or any(usage.total for usage in request.earlier_usage):
                return False
        elif fault not in (faults.REJECTED, faults.TIMEOUT):
            return False
        return self._streak.is_completed_by(request.conversation)


def _retry(wait: float) -> Decision:
    return Decision("retry", retry_in=round(wait * random.uniform(1, 1 + _JITTER), 3))
