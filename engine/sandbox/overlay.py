"""A view of a build cache whose changes go to a layer in memory. It needs namespaces."""

import os
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from typing import Self

from . import kernel
from .scratch import remove


class Overlay:
    """Raises OSError before Linux 6.6, or on a file system that does not suit it."""

    def __init__(self, folder: str, room: str) -> None:
        self.path, self.generation = folder, 0
        self._layers = tempfile.mkdtemp(dir=room)
        self._below: list[str] = []
        os.setxattr(self._layers, "user.xmodel", b"")  # An overlay keeps its notes in these.
        os.symlink(folder, f"{self._layers}/warm")  # Mount options cannot hold every name.
        with self.opened():
            pass

    @contextmanager
    def opened(self) -> Generator[Self]:
        self._below = ["warm"]
        self._mount()
        try:
            yield self
        finally:
            self._unmount()
            remove(f"{self._layers}/built")

    def mark(self, store: str) -> None:
        if self._has_changed():
            self._unmount(keep_as="built")
            self._below.insert(0, "built")
            self._mount()

    def rewind(self) -> None:
        if self._has_changed():
            self._unmount()
            self._mount()

    def growth(self) -> int:
        return 0  # The room, which holds the changes, is measured as a whole.

    def _has_changed(self) -> bool:
        return bool(os.listdir(f"{self._layers}/changes"))

    def _mount(self) -> None:
        below = ":".join(f"{self._layers}/{name}" for name in self._below)
        changes, work = f"{self._layers}/changes", f"{self._layers}/work"
        os.mkdir(changes)
        os.mkdir(work)
        options = f"userxattr,lowerdir={below},upperdir={changes},workdir={work}"
        kernel.mount("overlay", self.path, "overlay", options=options)
        self.generation += 1

    def _unmount(self, keep_as: str = "") -> None:
        kernel.unmount(self.path)
        if keep_as:
            os.rename(f"{self._layers}/changes", f"{self._layers}/{keep_as}")
        remove(f"{self._layers}/changes")
        remove(f"{self._layers}/work")
