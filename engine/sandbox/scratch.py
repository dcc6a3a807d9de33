"""A worker's scratch folder. Confinement is tied to the folder, so it is emptied, not replaced."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

_LOW_SPACE = 8 << 20
_LARGEST_KEPT = 64 << 20
_LOW_INODES = 64
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Snapshot(NamedTuple):
    entries: frozenset[str]
    contents: dict[str, bytes]


class Scratch:
    def __init__(self, path: str) -> None:
        os.mkdir(path)
        self.path = path

    def lay(self, files: dict[str, str | bytes]) -> None:
        """Write files, over whatever a stage has left in their way, and never through a link."""
        for name, content in files.items():
            path = self.path
            *folders, last = os.path.normpath(name).split(os.sep)
            if not last or "" in folders or os.pardir in (*folders, last):
                raise ValueError(f"the file name {name!r} leaves the scratch folder")
            for folder in folders:
                path = os.path.join(path, folder)
                if os.path.islink(path) or not os.path.isdir(path):
                    _remove(path)
                    os.mkdir(path)
            path = os.path.join(path, last)
            data = content.encode() if isinstance(content, str) else content
            mode = 0o777 if data.startswith(b"#!") else 0o666
            try:
                fd = os.open(path, _CREATE, mode)
            except FileExistsError:
                _remove(path)
                fd = os.open(path, _CREATE, mode)
            try:
                while data:
                    data = data[os.write(fd, data) :]
            finally:
                os.close(fd)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            folder, last = os.path.split(os.path.join(self.path, os.path.normpath(name)))
            if os.path.realpath(folder) == folder and os.path.isdir(folder):
                _remove(os.path.join(folder, last))

    def empty(self, kept: frozenset[str] = frozenset()) -> None:
        for name in os.listdir(self.path):
            if name not in kept:
                _remove(os.path.join(self.path, name))

    def snapshot(self, names: Iterable[str]) -> Snapshot:
        """The folder's entries, and the content of these files."""
        contents = {name: content for name in names if (content := self._read(name)) is not None}
        return Snapshot(frozenset(os.listdir(self.path)), contents)

    def restore(self, snapshot: Snapshot) -> None:
        """So that one case does not meet what another left or used up."""
        self.empty(snapshot.entries)
        self.lay({n: was for n, was in snapshot.contents.items() if self._read(n) != was})

    def _read(self, name: str) -> bytes | None:
        """None unless it is a plain file of a sane size inside the folder."""
        path = os.path.normpath(os.path.join(self.path, name))
        with suppress(OSError):
            is_plain = os.path.isfile(path) and os.path.realpath(path) == path
            if is_plain and os.path.getsize(path) <= _LARGEST_KEPT:
                with open(path, "rb") as file:
                    return file.read()
        return None

    def allows_programs(self) -> bool:
        return not os.statvfs(self.path).f_flag & getattr(os, "ST_NOEXEC", 0)

    def is_disk_full(self) -> bool:
        disk = os.statvfs(self.path)
        out_of_inodes = disk.f_files > 0 and disk.f_favail < _LOW_INODES
        return out_of_inodes or disk.f_bavail * disk.f_frsize < _LOW_SPACE


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass
    except OSError:
        try:
            shutil.rmtree(path)
        except (OSError, RecursionError):  # Locked by its mode, or nested too deep.
            subprocess.run(["chmod", "-R", "u+rwX", path], capture_output=True, check=False)
            subprocess.run(["rm", "-rf", path], capture_output=True, check=True)
