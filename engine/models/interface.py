"""The one interface for asking a model."""

from typing import Literal, Protocol

from attrs import frozen

from ...events.dialogue import Message
from ...events.model import Usage
from ...events.plan import Key
from ...events.types import CallFailed, ReplyReceived

# Causes that the same request would meet again, so that `resume` does not pay for it twice.
LASTING_CAUSES = frozenset(
    {"context_overflow", "context_truncated", "filtered", "request_too_large", "reply_too_large"}
)


@frozen
class Request:
    """`earlier_usage` has one entry for each earlier turn; `failures` are this turn's so far."""

    conversation: Key
    turn: int
    messages: list[Message]
    earlier_usage: tuple[Usage, ...] = ()
    failures: tuple[CallFailed, ...] = ()


@frozen
class Failure:
    """What went wrong, and whether to ask again, end this conversation or stop the sweep."""

    event: CallFailed
    action: Literal["retry", "fail", "stop"]


class Provider(Protocol):
    """One model. The sweep is the retry loop, so that each attempt goes through the budget."""

    def worst_case(self, request: Request) -> Usage:
        """The most that one attempt can use."""
        ...

    def ask(self, request: Request) -> ReplyReceived | Failure | None:
        """Make one attempt, after any wait that is due. None if cancelled before it was sent.

        Blocks, and is called from many threads. `cost` is set only if the provider reports one.
        """
        ...

    def cancel(self) -> None:
        """Send nothing more. Calls already sent run on, as they are paid for."""
        ...
