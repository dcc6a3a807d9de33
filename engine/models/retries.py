"""What follows a failed call: another attempt, the conversation's end, or the sweep's."""

import random
import time
from typing import Literal, NamedTuple

from ...events.model import Model
from . import faults
from .faults import CallFault
from .interface import Request
from .pacing import Pacer
from .setback import Setback, retries_spent
from .streak import Streak

RATE_LIMIT_WAIT = 30
LONGEST_WAIT = 300
_JITTER = 0.25


class Decision(NamedTuple):
    action: Literal["retry", "fail", "stop"]
    remark: str = ""
    retry_in: float | None = None


def decide(
    request: Request, setback: Setback, sent: float, model: Model, pacer: Pacer, streak: Streak
) -> Decision:
    fault = setback.fault
    spent = retries_spent(request, fault)
    if spent >= (len(model.retry_waits) if fault.retries is None else fault.retries):
        if _completes_streak(request, fault, streak):
            return Decision("stop", " (as for several tasks in a row)")
        return Decision(fault.then, f" (after {spent + 1} attempts)" if spent else "")
    if (setback.requested_wait or 0) > LONGEST_WAIT:
        return Decision("stop", f" (it asks for a wait of {setback.requested_wait:.6g} s)")
    wait = _wait(setback, spent, model)
    if fault in (faults.RATE_LIMIT, faults.OVERLOADED):
        pacer.back_off(sent, time.monotonic(), wait)
    return Decision("retry", retry_in=round(wait * random.uniform(1, 1 + _JITTER), 3))


def _wait(setback: Setback, spent: int, model: Model) -> float:
    if setback.requested_wait is not None:
        return setback.requested_wait
    if setback.fault is faults.RATE_LIMIT:
        return RATE_LIMIT_WAIT
    if setback.fault is faults.STALE_CONNECTION or not model.retry_waits:
        return 0
    return model.retry_waits[spent]


def _completes_streak(request: Request, fault: CallFault, streak: Streak) -> bool:
    if fault in (faults.CONTEXT_OVERFLOW, faults.REQUEST_TOO_LARGE):
        # Once any prompt has fitted, length is a matter of the conversation.
        if streak.has_had_reply or any(usage.total for usage in request.earlier_usage):
            return False
    elif fault not in (faults.REJECTED, faults.TIMEOUT):
        return False
    return streak.is_completed_by(request.conversation)
