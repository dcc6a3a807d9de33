"""What the two providers' batch interfaces have in common."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from ..dialects.interface import Fields
from ..setback import Setback


class BatchLine(NamedTuple):
    """The answer to one request, as an ordinary call would have had it.

    With no `custom_id`, it is the answer to each request that has none of its own.
    """

    custom_id: str | None
    document: object
    status: int = 200
    request_id: str = ""


class BatchError(Exception):
    """A call to the batch interface failed. That says nothing of the batch's requests."""

    def __init__(self, setback: Setback) -> None:
        super().__init__(setback.summary)
        self.setback = setback


class Service(Protocol):
    """Methods raise BatchError."""

    most_requests: int
    most_bytes: int

    def entry(self, custom_id: str, body: Fields) -> Fields:
        """One request, as a batch holds it."""
        ...

    def create(self, entries: Sequence[bytes], token: str) -> str: ...

    def find(self, token: str, count: int, since: float, known: Collection[str]) -> str | None: ...

    def results(self, batch: str) -> Iterator[BatchLine] | None:
        """None while the batch runs."""
        ...
