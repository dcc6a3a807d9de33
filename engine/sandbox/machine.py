"""The sandbox of one worker process."""

import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from attrs import evolve

from ...events.plan import Limits
from .access import Access
from .caches import Cache, locked, view_of
from .environment import pin
from .interface import Workspace
from .layout import SCRATCH_NAMES, Layout
from .process import Runner
from .scratch import Scratch
from .workspace import CheckWorkspace

if TYPE_CHECKING:
    from .confinement import ConfinedThread


class Machine:
    """No confined command may open one of `probes`."""

    def __init__(
        self, layout: Layout, limits: Limits, confined: bool, probes: tuple[str, ...]
    ) -> None:
        self._layout, self._confined, self._probes = layout, confined, probes
        self.environment = pin(limits)
        self._runner = Runner(limits, layout)
        self._scratches = [Scratch(os.path.join(layout.scratches, name)) for name in SCRATCH_NAMES]
        self._temporary = [Scratch(path, kept) for path, kept in layout.temporary.items()]
        self._depth = 0
        self._caches: dict[str, Cache] = {}
        self._threads: dict[
            tuple[Access, tuple[str, ...], bool], tuple[list[int], ConfinedThread]
        ] = {}

    def protections(self, accesses: Iterable[Access]) -> tuple[str, ...]:
        """Raises, before any check, if a toolchain cannot be confined."""
        if not self._confined:
            return ()
        from .confinement import protections, readable_among  # Linux alone has its libraries.

        for access in {evolve(access, writable=()) for access in accesses}:
            if found := readable_among(self._probes, access, self._layout):
                raise RuntimeError(f"a confined program could read {found[0]}")
        return (*protections(self._layout), "clean environment", "resource limits")

    @contextmanager
    def workspace(
        self, access: Access, env: Mapping[str, str], *, warms: bool = False, watched: bool = False
    ) -> Generator[Workspace]:
        with ExitStack() as cleanup:
            folders = cleanup.enter_context(self._folders())
            caches: dict[str, Cache] = {}
            for folder in access.writable:
                if warms:
                    cleanup.enter_context(locked(folder))
                else:
                    caches[folder] = cleanup.enter_context(self._view(folder).opened())
            filling = access.writable if warms else ()
            writable = (folders[0].path, *filling, *(cache.path for cache in caches.values()))

            def thread(watched: bool) -> "ConfinedThread | None":
                generations = [cache.generation for cache in caches.values()]
                return self._thread(access, writable, generations, watched)

            yield CheckWorkspace(
                self._runner,
                self._layout,
                folders,
                caches,
                filling,
                env,
                thread,
                cleanup,
                watched=watched,
            )

    @contextmanager
    def _folders(self) -> Generator[list[Scratch]]:
        """The temporary folders belong to the outer workspace."""
        scratch = self._scratches[self._depth]
        folders = [scratch] if self._depth else [scratch, *self._temporary]
        if self._depth:
            scratch.empty()  # It may lie in the private /tmp, where the program could write.
        free_inodes = self._free_inodes()
        self._depth += 1
        try:
            yield folders
        finally:
            self._depth -= 1
            scratch.empty()
            if free_inodes is None or free_inodes != self._free_inodes():
                for folder in folders[1:]:
                    folder.empty()

    def _free_inodes(self) -> int | None:
        """In a room of our own, one count tells whether any temporary file is left."""
        return os.statvfs(self._layout.room).f_ffree if self._layout.has_namespaces else None

    def _view(self, folder: str) -> Cache:
        if folder not in self._caches:
            self._caches[folder] = view_of(folder, self._layout)
        return self._caches[folder]

    def _thread(
        self, access: Access, writable: tuple[str, ...], generations: list[int], watched: bool
    ) -> "ConfinedThread | None":
        """Its rights are tied to the very folders that it was made for."""
        if not self._confined:
            return None
        key = (access, writable, watched)
        if key in self._threads:
            made_for, thread = self._threads[key]
            if made_for == generations and thread.is_clean:
                return thread
            del self._threads[key]
            thread.close()
        from .confinement import ConfinedThread

        access = evolve(access, writable=tuple(map(os.path.realpath, writable)))
        thread = ConfinedThread(access, self._layout, watched=watched)
        self._threads[key] = generations, thread
        return thread
