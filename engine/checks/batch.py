"""Checking many programs outside a sweep."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from .interface import Job, Outcome

T = TypeVar("T")
_AHEAD = 16  # Jobs for each slot, so that one slow check does not idle the others.


def check_all(
    submit: Callable[[Job], Future[Outcome]], slots: int, jobs: Iterable[tuple[T, Job]]
) -> Iterator[tuple[T, Job, Outcome]]:
    """Outcomes in the order of their labelled jobs, of which only a few are held at once."""
    pending: deque[tuple[T, Job, Future[Outcome]]] = deque()

    def oldest() -> tuple[T, Job, Outcome]:
        label, job, future = pending.popleft()
        return label, job, future.result()

    for label, job in jobs:
        pending.append((label, job, submit(job)))
        if len(pending) >= _AHEAD * slots:
            yield oldest()
    while pending:
        yield oldest()
