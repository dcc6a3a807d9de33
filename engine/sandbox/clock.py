"""How long a command would have taken on a machine with nothing else to do."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from glob import glob

import psutil

_WANTS_THE_MACHINE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_CORES = 4  # Of that idle machine. It bounds what a hundred spinning threads can use up.
_LONG_SLEEP = 0.1  # As a share of the time spent.


class Clock:
    """Is read again and again while one command runs. It is not asleep if it `waits_for_us`."""

    def __init__(self, waits_for_us: Callable[[], bool] = lambda: False) -> None:
        self._waits_for_us = waits_for_us
        self._elapsed = self._asleep = self._cpu = self._waited = self._spent = 0.0
        self._waited_before: dict[str, float] = {}  # When each thread began.

    @property
    def slept(self) -> bool:
        """Whether much of the time passed in sleep. A pause from outside looks the same."""
        return self._asleep > _LONG_SLEEP * self._spent

    def spent(self, elapsed: float, processes: Sequence[psutil.Process]) -> float:
        """`elapsed` is the time since the command began, and `processes` are all of its own."""
        cpu, is_asleep = 0.0, True
        waits: dict[str, float] = {}
        for process in processes:
            try:
                is_asleep = is_asleep and _is_asleep(process)
                cpu += sum(process.cpu_times()[:4])
                waits |= _waits_for_a_core(process.pid)
            except (psutil.NoSuchProcess, FileNotFoundError):
                is_asleep = False  # It ended just now.
            except (psutil.Error, OSError):
                continue
        if is_asleep and not self._waits_for_us():
            self._asleep += elapsed - self._elapsed
        # Threads wait side by side, so the command has lost only the longest wait.
        before = {thread: self._waited_before.get(thread, self._waited) for thread in waits}
        self._waited = max([self._waited, *(before[thread] + waits[thread] for thread in waits)])
        self._elapsed, self._cpu, self._waited_before = elapsed, max(cpu, self._cpu), before
        on_one_core = self._cpu + self._asleep
        on_all_cores = self._cpu / _CORES + self._asleep
        self._spent = min(elapsed, on_one_core, max(elapsed - self._waited, on_all_cores))
        return self._spent


def _is_asleep(process: psutil.Process) -> bool:
    many = process.num_threads() > 1
    threads = (psutil.Process(thread.id) for thread in process.threads()) if many else [process]
    return all(thread.status() not in _WANTS_THE_MACHINE for thread in threads)


def _waits_for_a_core(pid: int) -> dict[str, float]:
    """In seconds, for each thread. Only Linux tells."""
    waits: dict[str, float] = {}
    for path in glob(f"/proc/{pid}/task/*/schedstat"):
        with suppress(OSError, IndexError), open(path, "rb") as file:
            waits[path] = int(file.read().split()[1]) / 1e9
    return waits
