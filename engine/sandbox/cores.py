"""The cores that programs may use, and the one that a sweep's own threads keep to."""

import os
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress

_CALLER = 0  # To Linux, this thread. The threads and processes that it starts inherit its cores.


def allowed_cores() -> frozenset[int]:
    if sys.platform == "linux":
        return frozenset(os.sched_getaffinity(_CALLER))
    return frozenset(range(os.cpu_count() or 1))


def allow_cores(cores: frozenset[int], process: int = _CALLER) -> None:
    if sys.platform == "linux":
        with suppress(OSError):  # It has ended, or a core has been taken away.
            os.sched_setaffinity(process, cores)


@contextmanager
def on_one_core() -> Generator[None]:
    """Python runs one thread at a time anyway. Across cores, each system call wakes another."""
    cores = allowed_cores()
    allow_cores(frozenset({sorted(cores)[os.getpid() % len(cores)]}))
    try:
        yield
    finally:
        allow_cores(cores)
