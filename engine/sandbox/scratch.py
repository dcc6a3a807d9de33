"""A folder that commands write in. Confinement is tied to it, so it is emptied, not replaced."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress

BLOCK = 512
SMALLEST_FILE = 4096  # So that empty files, which use up inodes, count too.
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Scratch:
    """The `kept` names in it are the sandbox's own."""

    def __init__(self, path: str, kept: frozenset[str] = frozenset()) -> None:
        self.path, self.kept = path, kept
        self._mode = os.stat(path).st_mode

    def lay(self, files: Mapping[str, str | bytes]) -> None:
        """Write files, over whatever a stage has left in their way, and never through a link."""
        for name, content in files.items():
            path = self.path
            *folders, last = _parts(name)
            for folder in folders:
                path = os.path.join(path, folder)
                if os.path.islink(path) or not os.path.isdir(path):
                    remove(path)
                    os.mkdir(path)
            path = os.path.join(path, last)
            data = content.encode() if isinstance(content, str) else content
            mode = 0o777 if data.startswith(b"#!") else 0o666
            try:
                fd = os.open(path, _CREATE, mode)
            except FileExistsError:
                remove(path)
                fd = os.open(path, _CREATE, mode)
            try:
                while data:
                    data = data[os.write(fd, data) :]
            finally:
                os.close(fd)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            path = os.path.join(self.path, *_parts(name))
            folder = os.path.dirname(path)
            if os.path.realpath(folder) == folder and os.path.isdir(folder):
                remove(path)

    def unlock(self) -> None:
        """A command may have changed the mode of the folder itself."""
        if os.stat(self.path).st_mode != self._mode:
            os.chmod(self.path, self._mode)

    def empty(self) -> None:
        self.unlock()
        for name in os.listdir(self.path):
            if name not in self.kept:
                remove(f"{self.path}/{name}")


def _parts(name: str) -> list[str]:
    parts = os.path.normpath(name).split(os.sep)
    if "" in parts or os.pardir in parts:
        raise ValueError(f"the file name {name!r} leaves the scratch folder")
    return parts


def remove(path: str) -> None:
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


def size_of(folder: str) -> int:
    size, pending = 0, [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                size += max(entry.stat(follow_symlinks=False).st_blocks * BLOCK, SMALLEST_FILE)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return size
