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


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def broken_limit(limits: Limits, scratch: str, elapsed: float, timeout: float) -> str | None:
    """The limit that is exceeded, in the words of the feedback."""
    processes = descendants()
    if len(processes) > limits.processes:
        return f"more than {limits.processes} processes"
    memory = cpu = disk = queued = 0.0
    for process in processes:
        with suppress(psutil.Error, OSError):
            memory += process.memory_info().rss
            cpu += sum(process.cpu_times()[:4])
            disk += _deleted_but_open(process.pid)
            queued = max(queued, _seconds_waiting_for_a_core(process.pid))
    # Waiting for a busy machine is not the program's doing, so that time is given back.
    if elapsed >= timeout and (cpu >= timeout or elapsed - queued >= timeout):
        return f"timeout after {timeout:g}s"
    if memory > limits.memory_mb * _MB:
        return f"more than {limits.memory_mb} MB of memory"
    for size in _sizes(scratch):
        disk += size
        if disk > limits.disk_mb * _MB:
            break
    return f"more than {limits.disk_mb} MB of files" if disk > limits.disk_mb * _MB else None


def _seconds_waiting_for_a_core(pid: int) -> float:
    longest = 0
    for thread in glob(f"/proc/{pid}/task/*/schedstat"):
        with open(thread, "rb") as statistics:
            longest = max(longest, int(statistics.read().split()[1]))
    return longest / 1e9


def _deleted_but_open(pid: int) -> int:
    files = [os.stat(path) for path in glob(f"/proc/{pid}/fd/*")]
    return sum(file.st_blocks * _BLOCK for file in files if file.st_nlink == 0)


def _sizes(folder: str) -> Iterator[int]:
    pending = [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield max(entry.stat(follow_symlinks=False).st_blocks * _BLOCK, _SMALLEST_FILE)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
