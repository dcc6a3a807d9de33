"""What a running command and all that it started are using."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import glob

import psutil

from ...events.plan import Limits

_MB = 1 << 20
_BLOCK = 512
_SMALLEST_FILE = 4096  # So that empty files, which use up inodes, count too.
_WANTS_THE_MACHINE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_LONGEST_REPRIEVE = 20  # Times the timeout.


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


class Census:
    """A command's time is its CPU time plus its sleep, so a busy machine is not held against it."""

    def __init__(self, limits: Limits, timeout: float) -> None:
        self._limits, self._timeout = limits, timeout
        self._elapsed = self._asleep = self._cpu = 0.0

    def broken_limit(self, elapsed: float) -> str | None:
        """The limit that is exceeded, in the words of the feedback."""
        limits, processes = self._limits, descendants()
        if len(processes) > limits.processes:
            return f"more than {limits.processes} processes"
        memory = cpu = disk = 0.0
        is_asleep = True
        for process in processes:
            try:
                is_asleep = is_asleep and _is_asleep(process)
                memory += process.memory_info().rss
                cpu += sum(process.cpu_times()[:4])
                disk += _deleted_but_open(process.pid)
            except (psutil.NoSuchProcess, FileNotFoundError):
                is_asleep = False  # It ended just now.
            except (psutil.Error, OSError):
                continue
        self._asleep += (elapsed - self._elapsed) * is_asleep
        self._elapsed, self._cpu = elapsed, max(cpu, self._cpu)
        spent = max(min(elapsed, self._cpu + self._asleep), elapsed / _LONGEST_REPRIEVE)
        if spent >= self._timeout:
            return f"timeout after {self._timeout:g}s"
        if memory > limits.memory_mb * _MB:
            return f"more than {limits.memory_mb} MB of memory"
        for size in _sizes(os.getcwd()):
            disk += size
            if disk > limits.disk_mb * _MB:
                return f"more than {limits.disk_mb} MB of files"
        return None


def _is_asleep(process: psutil.Process) -> bool:
    many = process.num_threads() > 1
    threads = (psutil.Process(thread.id) for thread in process.threads()) if many else [process]
    return all(thread.status() not in _WANTS_THE_MACHINE for thread in threads)


def _deleted_but_open(pid: int) -> int:
    files = [os.stat(path) for path in glob(f"/proc/{pid}/fd/*")]
    return sum(file.st_blocks * _BLOCK for file in files if file.st_nlink == 0)


def _sizes(folder: str) -> Iterator[int]:
    yield _SMALLEST_FILE  # The folder itself.
    pending = [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield max(entry.stat(follow_symlinks=False).st_blocks * _BLOCK, _SMALLEST_FILE)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
