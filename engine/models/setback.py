"""How one attempt at a call went wrong."""

from typing import NamedTuple

from ...events.model import Usage
from ...events.types import ReplyReceived
from . import faults
from .faults import CallFault
from .interface import Request


class Setback(NamedTuple):
    """A fault as one attempt met it. `said` is the server's text, and not yet redacted.

    A call is `unanswered` if it was sent and may be billed, though no usage came. Its `usage` is
    then the worst case. A `blank` one stands as the reply if it recurs while others are answered.
    """

    fault: CallFault
    summary: str
    said: str = ""
    usage: Usage = Usage()
    cost: float | None = None
    requested_wait: float | None = None
    unanswered: bool = False
    blank: ReplyReceived | None = None


def retries_spent(request: Request, fault: CallFault) -> int:
    causes = faults.SHARING_RETRIES if fault.retries is None else (fault.cause,)
    return sum(event.cause in causes and event.retry_in is not None for event in request.failures)
