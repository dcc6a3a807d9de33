"""The one interface for asking a model."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from attrs import frozen

from ...events.dialogue import Message
from ...events.model import Usage
from ...events.plan import Key
from ...events.types import CallFailed, ModelProbed, ReplyReceived

NOT_IMPORTED = "not_imported"
# Causes that the same request would meet again, so that `resume` does not pay for it twice.
LASTING_CAUSES = frozenset(
    {
        NOT_IMPORTED,
        "context_overflow",
        "context_truncated",
        "filtered",
        "request_too_large",
        "reply_too_large",
    }
)


@frozen(slots=False)
class Request:
    """`earlier_usage` has one entry for each earlier turn; `failures` are this turn's so far."""

    conversation: Key
    turn: int
    messages: list[Message]
    earlier_usage: tuple[Usage, ...] = ()
    failures: tuple[CallFailed, ...] = ()

    @cached_property
    def prompt_bytes(self) -> int:
        texts = [message["content"] for message in self.messages]
        # ASCII is measured without a copy, and a spec may be long.
        return sum([len(text) if text.isascii() else len(text.encode()) for text in texts])


class Failure(NamedTuple):
    """What went wrong, and whether to ask again, end this conversation or stop asking the model."""

    event: CallFailed
    action: Literal["retry", "fail", "stop"]


def new_token() -> str:
    """Names a batch before the provider has. Its time helps to find the batch after a crash."""
    return f"{int(time.time()):08x}{os.urandom(4).hex()}"


def time_of(token: str) -> float:
    return int(token[:8], 16)


class Created(NamedTuple):
    """The provider has the batch, under this id."""

    id: str


class Stuck(NamedTuple):
    """The batch cannot be reached, though it may be unharmed."""

    cause: str
    detail: str


BatchNews = Created | Stuck | list[ReplyReceived | Failure] | None
"""A list has the answer to each request, in order. None says to ask again later."""


class Batch(Protocol):
    def advance(self, known_ids: Collection[str]) -> BatchNews:
        """Take the next step: create it, find it after a doubt, or poll it. It blocks."""
        ...


class Provider(ABC):
    """One model. The sweep is the retry loop, so that each attempt goes through the budget.

    The defaults suit one that has its replies at hand. Times are those of `time.monotonic`.
    """

    may_be_billed = False
    heard_at = -math.inf
    """When a part of an answer last arrived."""

    @abstractmethod
    def worst_case(self, request: Request) -> Usage:
        """The most that one attempt can use."""

    @abstractmethod
    def ask(self, request: Request) -> ReplyReceived | Failure:
        """Make one attempt. It blocks, and is called from many threads."""

    def admit(self, request: Request, now: float) -> float:
        """Count the call as started and return 0, or return how long it has yet to wait."""
        return 0

    def trouble(self, now: float) -> str:
        """Why calls are being held back, if they are."""
        return ""

    def take_probes(self) -> list[ModelProbed]:
        """The probes that were sent since this was last asked."""
        return []

    def batch_size(self, requests: Sequence[Request]) -> int:
        """How many of the leading requests should go in one batch."""
        raise NotImplementedError

    def batch(
        self, token: str, requests: Sequence[Request], id: str | None, *, is_new: bool
    ) -> Batch:
        """One that `is_new` has never been sent. Any other may have been, even with no `id`."""
        raise NotImplementedError
