"""The folder, the caches and the commands of one check."""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ...events.cohort import Command
from .caches import Cache
from .environment import MB, PINNED
from .interface import CACHE, Finished
from .layout import Layout, is_within
from .process import Runner
from .scratch import SMALLEST_FILE, Scratch, remove, size_of
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .confinement import ConfinedThread

_LOW_SPACE = 32 * MB  # With less, a sound program may have failed for want of room.
_LOW_INODES = 64
_COLD_BUILD = 300  # Seconds.


class CheckWorkspace:
    """Its scratch folder is the first of `folders`. `caches` go by the paths that commands name.

    `filling` are the folders of the caches, where this check warms them. `thread` gives the one
    that starts commands, and is told whether it must see every file that they open.
    """

    def __init__(
        self,
        runner: Runner,
        layout: Layout,
        folders: list[Scratch],
        caches: dict[str, Cache],
        filling: tuple[str, ...],
        env: Mapping[str, str],
        thread: Callable[[bool], "ConfinedThread | None"],
        cleanup: ExitStack,
        *,
        watched: bool,
    ) -> None:
        self._watched = watched
        self._runner, self._layout, self._thread, self._cleanup = runner, layout, thread, cleanup
        self._folders, self._caches, self._filling = folders, caches, filling
        self._scratch = folders[0]
        self._moved = {named: cache.path for named, cache in caches.items() if cache.path != named}
        self._env = {"HOME": self._scratch.path, "TMPDIR": layout.tmpdir, **PINNED}
        self._env |= {name: self._redirected(value) for name, value in env.items()}
        self._marks: list[Snapshot] = []
        self._not_its_own = _used(layout.room) if layout.has_namespaces else 0
        self.lay, self.remove = self._scratch.lay, self._scratch.remove

    def has(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self._scratch.path, name))

    def run(
        self, command: Command, timeout: float, stdin: str = "", drivers: Collection[str] = ()
    ) -> Finished:
        cached = sum(map(size_of, self._filling))
        finished = self._run(command, timeout, stdin, drivers)
        is_late = (finished.limit or "").startswith("timeout")
        if is_late and sum(map(size_of, self._filling)) > cached:
            finished = self._run(command, max(timeout, _COLD_BUILD), stdin, ())
        if drivers and not self._watched:
            return finished._replace(denied=tuple(d for d in finished.denied if d.ordinary))
        return finished

    def mark(self) -> None:
        store = tempfile.mkdtemp(dir=self._layout.folder)
        self._cleanup.callback(remove, store)
        self._marks = [Snapshot(folder.path, store, folder.kept) for folder in self._folders]
        for cache in self._caches.values():
            cache.mark(store)

    def rewind(self) -> None:
        for snapshot in self._marks:
            snapshot.restore()
        for cache in self._caches.values():
            cache.rewind()

    def without_own_paths(self, output: bytes) -> bytes:
        if b"/" not in output:
            return output
        scratch, layout = self._scratch.path, self._layout
        replacements = [(f"{layout.host}/", "/")] if layout.has_namespaces else []
        replacements += [(f"{scratch}/", ""), (scratch, ".")]
        for named in (*self._caches, *self._filling):
            if is_within(named, (layout.sweep,)):
                replacements.append((self._moved.get(named, named), CACHE))
        replacements += [
            (layout.inputs, "/dev"),
            (layout.tmpdir, "/tmp"),
            (f"{layout.scratches}/", "../"),
        ]
        for path, name in replacements:
            output = output.replace(os.fsencode(path), os.fsencode(name))
        return output

    def host_fault(self) -> tuple[str, str] | None:
        if self._layout.has_namespaces:
            return None
        disk, folder = os.statvfs(self._scratch.path), os.path.dirname(self._layout.sweep)
        is_out_of_inodes = disk.f_files > 0 and disk.f_favail < _LOW_INODES
        is_low = disk.f_bavail * disk.f_frsize + self._disk_used() < _LOW_SPACE
        if is_out_of_inodes or is_low:
            return "disk_full", f"{folder} is full. Free it, or set TMPDIR."
        if disk.f_flag & getattr(os, "ST_NOEXEC", 0):
            return "toolchain_fault", f"{folder} is mounted noexec. Set TMPDIR to another folder."
        return None

    def _run(
        self, command: Command, timeout: float, stdin: str, drivers: Collection[str]
    ) -> Finished:
        thread = self._thread(self._watched or bool(drivers))
        if thread and thread.guard:
            thread.guard.on_opening = self._remover(drivers) if drivers else None
        os.chdir(self._scratch.path)
        command = tuple(map(self._redirected, command))
        source, data = f"{self._layout.inputs}/stdin" if stdin else os.devnull, stdin.encode()
        in_room = len(data) if self._layout.has_namespaces else 0
        try:
            if stdin:
                Path(source).write_bytes(data)
            return self._runner.run(
                command,
                self._env,
                source,
                timeout,
                thread,
                lambda: self._disk_used() - in_room,
            )
        finally:
            self._scratch.unlock()
            if stdin:
                remove(source)

    def _remover(self, drivers: Collection[str]) -> Callable[[str], None]:
        opened: set[str] = set()

        def on_opening(path: str) -> None:
            name = path.removeprefix(f"{self._scratch.path}/")
            if name in drivers:
                opened.add(name)
            elif name != path and os.path.isfile(path):
                self.lay(dict.fromkeys(opened, ""))  # Python's `spawn` needs a file there.
                opened.clear()

        return on_opening

    def _redirected(self, word: str) -> str:
        for named, path in self._moved.items():
            word = word.replace(named, path)
        return word

    def _disk_used(self) -> int:
        if self._layout.has_namespaces:
            return _used(self._layout.room) - self._not_its_own
        own = sum(size_of(folder.path) for folder in self._folders)
        return own + sum(cache.growth() for cache in self._caches.values())


def _used(file_system: str) -> int:
    disk = os.statvfs(file_system)
    files = disk.f_files - disk.f_ffree
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize + files * SMALLEST_FILE
