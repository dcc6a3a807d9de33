"""A check's view of a warm build cache, in which its changes vanish."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol, Self

from .layout import Layout, is_within
from .scratch import size_of
from .snapshot import Snapshot


class Cache(Protocol):
    """Commands find it at `path`. `generation` changes whenever another folder lies there."""

    path: str
    generation: int

    def opened(self) -> AbstractContextManager[Self]:
        """For one check."""
        ...

    def mark(self, store: str) -> None: ...

    def rewind(self) -> None: ...

    def growth(self) -> int:
        """The bytes that the check has added."""
        ...


def view_of(folder: str, layout: Layout) -> Cache:
    is_movable = is_within(folder, (layout.sweep,))  # Commands know only the name `{cache}`.
    if layout.has_namespaces:
        if is_movable and not os.listdir(folder):
            return _Copy(folder, layout.room)  # Most toolchains cache nothing, and this is quicker.
        from .overlay import Overlay

        with suppress(OSError):
            return Overlay(folder, layout.room)
    return _Copy(folder, layout.folder) if is_movable else _InTurns(folder, layout.folder)


class _Restored:
    """A folder that is put back as it was."""

    generation = 0

    def __init__(self, path: str, warm: Snapshot) -> None:
        self.path, self._warm, self._marked, self._size = path, warm, warm, size_of(path)

    @contextmanager
    def opened(self) -> Generator[Self]:
        try:
            yield self
        finally:
            self._warm.restore()

    def mark(self, store: str) -> None:
        self._marked = Snapshot(self.path, store, earlier=self._warm)

    def rewind(self) -> None:
        self._marked.restore()

    def growth(self) -> int:
        return size_of(self.path) - self._size


class _Copy(_Restored):
    """Each worker has its own."""

    def __init__(self, folder: str, own: str) -> None:
        path = tempfile.mkdtemp(dir=own)
        shutil.copytree(folder, path, symlinks=True, dirs_exist_ok=True)
        super().__init__(path, Snapshot(path, own, original=folder))


class _InTurns(_Restored):
    """The folder itself, for one check at a time."""

    def __init__(self, folder: str, own: str) -> None:
        self._own = own
        with locked(folder):
            super().__init__(folder, Snapshot(folder, own))

    @contextmanager
    def opened(self) -> Generator[Self]:
        with locked(self.path):
            self._warm = Snapshot(self.path, self._own, earlier=self._warm)
            with super().opened():
                yield self


@contextmanager
def locked(folder: str) -> Generator[None]:
    """Against other workers, and other sweeps."""
    fd = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)
