"""A check's view of a warm build cache, in which its changes vanish."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol, Self

from .layout import Layout, is_within
from .scratch import remove, size_of
from .snapshot import Snapshot

_IN_USE = ".xmodel-in-use"  # It lies in a user's folder until a check's changes are undone.
_KEPT = frozenset({_IN_USE})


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
    if not is_within(folder, (layout.sweep,)):  # The user's own, which commands know by its path.
        with locked(folder):
            return _overlay(folder, layout) or _InTurns(folder, layout.folder)
    if layout.has_namespaces and not os.listdir(folder):
        return _Copy(folder, layout.room)  # Most toolchains cache nothing, and this is quicker.
    return _overlay(folder, layout) or _Copy(folder, layout.folder)


def _overlay(folder: str, layout: Layout) -> Cache | None:
    if layout.has_namespaces:
        from .overlay import Overlay

        with suppress(OSError):
            return Overlay(folder, layout.room)
    return None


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
        super().__init__(folder, Snapshot(folder, own))

    @contextmanager
    def opened(self) -> Generator[Self]:
        with locked(self.path):
            self._warm = Snapshot(self.path, self._own, _KEPT, earlier=self._warm)
            sign = Path(self.path, _IN_USE)
            sign.touch()
            try:
                yield self
            finally:
                self._warm.restore()
                remove(str(sign))


@contextmanager
def locked(folder: str) -> Generator[None]:
    """Against other workers, and other sweeps. Raises if one of them was killed as it used it."""
    fd = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX)
        if os.path.lexists(os.path.join(folder, _IN_USE)):
            raise RuntimeError(
                f"the writable folder {folder} may hold a program's files, since the process that "
                f"was to put it back was killed. Empty or restore it, and delete {_IN_USE} there."
            )
        yield
    finally:
        os.close(fd)
