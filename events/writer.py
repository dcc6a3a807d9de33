"""Appending to the log: one locked writer, group sync, and repair of a torn tail."""

import fcntl
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from .errors import DiskError, InputError
from .log import START, Position, encode
from .types import Event

_LOCK_PATIENCE = 0.25  # Seconds; enough to outlast a glance by `is_being_written`.


class Disk(Protocol):
    def write(self, data: bytes) -> None: ...
    def sync(self) -> None: ...


class LogWriter:
    """Each event is written at once; `sync` makes all that came before it durable.

    After a failed write or sync nothing more is accepted: the kernel may have dropped the
    unwritten pages, and would let a second sync succeed.
    """

    def __init__(self, disk: Disk, end: Position = START) -> None:
        self._disk = disk
        self._fault: OSError | None = None
        self.end = end

    def append(self, event: Event) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        line, end = encode(event, now, self.end)
        try:
            if self._fault:
                raise self._fault
            self._disk.write(line)
        except OSError as error:
            raise self._broken(error) from error
        self.end = end

    def sync(self) -> int:
        """Return the number of the last durable record. May run beside `append`."""
        seq = self.end.seq
        try:
            if self._fault:
                raise self._fault
            self._disk.sync()
        except OSError as error:
            raise self._broken(error) from error
        return seq

    def _broken(self, error: OSError) -> DiskError:
        self._fault = error
        return DiskError(f"cannot write the log: {error.strerror}. Free or mend the disk.")


class LogFile:
    """The log on a real disk, locked until it is closed or the process dies."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        give_up = time.monotonic() + _LOCK_PATIENCE
        while not _try_lock(self._fd, fcntl.LOCK_EX):
            if time.monotonic() > give_up:
                self.close()
                raise InputError(
                    f"{path.parent} is locked: another process is already running this run. "
                    "Wait for it, or stop it."
                )
            time.sleep(0.01)

    def write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._fd, data) :]

    def sync(self) -> None:
        os.fsync(self._fd)

    def close(self) -> None:
        os.close(self._fd)

    def set_aside_tail(self, end: Position) -> Path | None:
        """Move an unfinished last line to a file of its own, and return that."""
        tail = os.pread(self._fd, os.fstat(self._fd).st_size - end.offset, end.offset)
        if not tail:
            return None
        aside = self.path.with_name(f"{self.path.name}.torn-{end.seq + 1}")
        with aside.open("ab") as file:
            file.write(tail)
            file.flush()
            os.fsync(file.fileno())
        sync_folder(self.path.parent)
        os.ftruncate(self._fd, end.offset)
        self.sync()
        return aside


def is_being_written(path: Path) -> bool:
    with path.open("rb") as file:
        return not _try_lock(file.fileno(), fcntl.LOCK_SH)


def sync_folder(folder: Path) -> None:
    """Make a new or renamed entry durable."""
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)


def _try_lock(fd: int, kind: int) -> bool:
    try:
        fcntl.flock(fd, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
