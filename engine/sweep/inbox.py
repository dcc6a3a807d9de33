"""How results from other threads reach the sweep, which handles them one at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeVar

T = TypeVar("T")


class Inbox:
    """Its threads are daemons, unlike an executor's, so a slow call cannot hold up Ctrl-C."""

    def __init__(self) -> None:
        self._letters: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._work: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads = self._busy = 0

    def post(self, letter: Callable[[], None]) -> None:
        """Safe from any thread, and from a signal handler."""
        self._letters.put(letter)

    def when_done(self, future: Future[T], then: Callable[[T], None]) -> None:
        future.add_done_callback(lambda _: self.post(lambda: then(future.result())))

    def in_background(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """If `work` raises, so does `deliver`."""

        def finished(result: T) -> None:
            self._busy -= 1
            then(result)

        def task() -> None:
            try:
                self.post(partial(finished, work()))
            except Exception as error:
                self.post(partial(_raise, error))

        self._busy += 1
        if self._busy > self._threads:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()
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


def _raise(error: Exception) -> None:
    raise error
