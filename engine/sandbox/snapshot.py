"""Putting a folder back as it was, at a cost that grows with what has changed."""

import os
import shutil
import stat
import tempfile
import time
from typing import NamedTuple

from .scratch import remove

_LARGEST_IN_MEMORY = 64 << 10
_CLOCK_TICK = 20_000_000  # In nanoseconds. Two changes this close may bear the same time.


class _Entry(NamedTuple):
    """`content` is a file's bytes, the path of a copy of it, or a link's target."""

    status: os.stat_result
    content: bytes | str
    is_recent: bool


class Snapshot:
    """Copies of large files go in `store`. The `kept` names at the top are left alone.

    No copies are needed of what an `earlier` snapshot holds, or if `original` is a twin folder.
    """

    def __init__(
        self,
        folder: str,
        store: str,
        kept: frozenset[str] = frozenset(),
        earlier: "Snapshot | None" = None,
        original: str = "",
    ) -> None:
        self._folder, self._store = folder, store
        self._kept = {os.path.join(folder, name) for name in kept}
        self._entries: dict[str, _Entry] = {}
        pending = [folder]
        for path in pending:
            status = os.lstat(path)
            content: bytes | str = b""
            if stat.S_ISDIR(status.st_mode):
                pending += self._children(path, status)
            elif earlier and earlier._is_unchanged(path, status):
                content = earlier._entries[path].content
            elif stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)
            elif stat.S_ISREG(status.st_mode):
                content = original + path[len(folder) :] if original else self._saved(path, status)
            self._note(path, status, content)

    def restore(self) -> None:
        intact: set[str] = set()
        pending = [self._folder]
        for path in pending:
            status, was = os.lstat(path), self._entries.get(path)
            if was and stat.S_ISDIR(status.st_mode) and stat.S_ISDIR(was.status.st_mode):
                if status.st_mode != was.status.st_mode:
                    os.chmod(path, was.status.st_mode)
                pending += self._children(path, was.status)
            elif not self._is_unchanged(path, status):
                remove(path)
                continue
            intact.add(path)
        for path, entry in self._entries.items():
            if path not in intact:
                self._remake(path, entry)

    def _children(self, folder: str, status: os.stat_result) -> list[str]:
        if folder != self._folder and status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(folder, status.st_mode | stat.S_IRWXU)
        paths = (f"{folder}/{name}" for name in os.listdir(folder))
        return [path for path in paths if path not in self._kept]

    def _is_unchanged(self, path: str, status: os.stat_result) -> bool:
        was = self._entries.get(path)
        if was is None or _signature(was.status) != _signature(status):
            return False
        if was.is_recent and stat.S_ISREG(status.st_mode):
            if _read(path) != (
                was.content if isinstance(was.content, bytes) else _read(was.content)
            ):
                return False
            self._note(path, was.status, was.content)
        return True

    def _saved(self, path: str, status: os.stat_result) -> bytes | str:
        if not status.st_mode & stat.S_IRUSR:
            os.chmod(path, status.st_mode | stat.S_IRUSR)
        if status.st_size <= _LARGEST_IN_MEMORY:
            return _read(path)
        fd, copy = tempfile.mkstemp(dir=self._store)
        os.close(fd)
        return shutil.copyfile(path, copy)

    def _remake(self, path: str, entry: _Entry) -> None:
        mode = entry.status.st_mode
        if stat.S_ISDIR(mode):
            os.mkdir(path, mode | stat.S_IRWXU)
        elif stat.S_ISLNK(mode):
            os.symlink(entry.content, path)
        else:
            os.mknod(path, stat.S_IFMT(mode) | stat.S_IRWXU)
            if isinstance(entry.content, str):
                shutil.copyfile(entry.content, path)
            elif entry.content:
                with open(path, "wb") as file:
                    file.write(entry.content)
            os.chmod(path, mode | stat.S_IRUSR)
            os.utime(path, ns=(entry.status.st_atime_ns, entry.status.st_mtime_ns))
        self._note(path, os.lstat(path), entry.content)

    def _note(self, path: str, status: os.stat_result, content: bytes | str) -> None:
        is_recent = time.time_ns() - status.st_ctime_ns < _CLOCK_TICK
        self._entries[path] = _Entry(status, content, is_recent)


def _signature(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
