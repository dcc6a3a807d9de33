"""What a running command and all that it started are using."""

import os
from collections.abc import Callable
from contextlib import suppress
from glob import glob

import psutil

from ...events.plan import Limits
from .clock import Clock
from .environment import MB
from .scratch import BLOCK

_LONGEST_REPRIEVE = 20  # Times the timeout.
_LONGEST_GAP = 0.5  # Between two counts. More means that we were paused, and the command too.
_USUAL_CORES = 64


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


class Census:
    """`disk_used` counts the bytes in the command's folders, and all those on `counted_device`."""

    def __init__(
        self,
        limits: Limits,
        timeout: float,
        disk_used: Callable[[], int],
        clock: Clock,
        counted_device: int | None = None,
    ) -> None:
        self._limits, self._timeout, self._disk_used = limits, timeout, disk_used
        self._clock, self._counted_device = clock, counted_device
        self._elapsed = 0.0
        self.slept = False

    def broken_limit(self, since_last: float) -> str | None:
        """The limit that is exceeded, in the words of the feedback."""
        limits, processes = self._limits, descendants()
        # A pool with a process for each core must work on the largest machine too.
        if len(processes) > limits.processes + max(0, (os.cpu_count() or 1) - _USUAL_CORES):
            return f"more than {limits.processes} processes"
        self._elapsed += min(since_last, _LONGEST_GAP)
        spent = self._clock.spent(self._elapsed, processes)
        if max(spent, self._elapsed / _LONGEST_REPRIEVE) >= self._timeout:
            self.slept = self._clock.slept
            return f"timeout after {self._timeout:g}s"
        # The second sum is slower, but counts only once what forked processes share.
        if all(_total(size, processes) > limits.memory_mb * MB for size in (_resident, _own_share)):
            return f"more than {limits.memory_mb} MB of memory"
        if self._disk_used() + self._deleted_but_open(processes) > limits.disk_mb * MB:
            return f"more than {limits.disk_mb} MB of files"
        return None

    def _deleted_but_open(self, processes: list[psutil.Process]) -> int:
        """Each file counts once, however many hold it."""
        sizes: dict[tuple[int, int], int] = {}
        for path in (path for each in processes for path in glob(f"/proc/{each.pid}/fd/*")):
            with suppress(OSError):
                file = os.stat(path)
                if file.st_nlink == 0 and file.st_dev != self._counted_device:
                    sizes[file.st_dev, file.st_ino] = file.st_blocks * BLOCK
        return sum(sizes.values())


def _total(size: Callable[[psutil.Process], int], processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error, OSError):
            total += size(process)
    return total


def _resident(process: psutil.Process) -> int:
    return process.memory_info().rss


def _own_share(process: psutil.Process) -> int:
    with suppress(psutil.AccessDenied, AttributeError):  # Only Linux tells.
        return process.memory_full_info().pss
    return _resident(process)
