"""How results from other threads reach the sweep, which handles them one at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import NoReturn, TypeVar

T = TypeVar("T")


class Inbox:
    """Its threads are daemons, unlike an executor's, so a slow call cannot hold up Ctrl-C.

    `awaited` counts the results that are still to come. If work raises, so does `deliver`.
    """

    def __init__(self) -> None:
        self.awaited = 0
        self._letters: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._work: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads = self._busy = 0

    def post(self, letter: Callable[[], None]) -> None:
        """Safe from any thread, and from a signal handler."""
        self._letters.put(letter)

    def when_done(self, future: Future[T], then: Callable[[T], None]) -> None:
        # It is handed the future. Holding it would make a cycle, and keep conversations in memory.
        def arrived(done: Future[T]) -> None:
            self.awaited -= 1
            then(done.result())

        self.awaited += 1
        future.add_done_callback(lambda done: self.post(partial(arrived, done)))

    def in_background(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        def arrived(result: Callable[[], T]) -> None:
            self.awaited, self._busy = self.awaited - 1, self._busy - 1
            then(result())

        def task() -> None:
            try:
                result = work()
            except Exception as error:
                self.post(partial(arrived, partial(_raise, error)))
            else:
                self.post(partial(arrived, lambda: result))

        if self._busy >= self._threads:
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1
        self.awaited, self._busy = self.awaited + 1, self._busy + 1
        self._work.put(task)

    def deliver(self, patience: float) -> None:
        """Wait this long for a letter, then handle all that have come."""
        with suppress(Empty):
            letter = self._letters.get(timeout=patience)
            for _ in range(self._letters.qsize()):
                letter()
                letter = self._letters.get_nowait()
            letter()

    def close(self) -> None:
        for _ in range(self._threads):
            self._work.put(None)

    def _serve(self) -> None:
        while task := self._work.get():
            task()


def _raise(error: Exception) -> NoReturn:
    raise error
