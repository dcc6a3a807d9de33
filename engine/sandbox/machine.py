"""The sandbox of one worker process."""

import fcntl
import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ...events.cohort import Command
from ...events.plan import Limits
from .access import Access
from .interface import Finished, Workspace
from .process import Runner
from .scratch import Scratch

if TYPE_CHECKING:
    from .confinement import ConfinedThread

_CACHE_LOCK = ".xmodel-lock"


class Machine:
    def __init__(self, folder: str, limits: Limits, confined: bool, probes: Iterable[str]) -> None:
        self.runner = Runner(limits)
        self._confined, self._probes = confined, probes
        self._free = [Scratch(os.path.join(folder, name)) for name in ("judge", "work")]
        self._threads: dict[tuple[int, str], ConfinedThread] = {}

    def protections(self, accesses: Iterable[Access]) -> tuple[str, ...]:
        """Confine each toolchain now, so that a failure to do so shows before any check."""
        threads = [self._thread(access, self._free[-1]) for access in accesses]
        if not threads[0]:
            return ()
        return (*threads[0].protections, "clean environment", "resource limits")

    @contextmanager
    def workspace(
        self, access: Access, env: Mapping[str, str], *, warms: bool = False, watched: bool = False
    ) -> Generator[Workspace]:
        with ExitStack() as stack:
            scratch = self._free.pop()
            stack.callback(self._free.append, scratch)
            stack.callback(scratch.empty)
            for cache in access.writable:
                lock = stack.enter_context(open(os.path.join(cache, _CACHE_LOCK), "a"))
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield _Workspace(self.runner, scratch, env, self._thread(access, scratch))

    def _thread(self, access: Access, scratch: Scratch) -> "ConfinedThread | None":
        key = (id(access), scratch.path)
        if self._confined and key not in self._threads:
            from .confinement import ConfinedThread  # Linux alone has its libraries.

            thread = self._threads[key] = ConfinedThread(access, scratch.path)
            for path in self._probes:
                if thread.can_read(path):
                    raise RuntimeError(f"a confined program could read {path}")
        return self._threads.get(key)


class _Workspace:
    def __init__(
        self,
        runner: Runner,
        scratch: Scratch,
        env: Mapping[str, str],
        thread: "ConfinedThread | None",
    ) -> None:
        self._runner, self._scratch, self._thread = runner, scratch, thread
        self._env = {"HOME": scratch.path, "TMPDIR": scratch.path, **env}
        self._laid: list[str] = []

    def lay(self, files: Mapping[str, str | bytes]) -> None:
        self._laid += files
        self._scratch.lay(dict(files))

    def remove(self, names: Iterable[str]) -> None:
        self._scratch.remove(names)

    def has(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self._scratch.path, name))

    def run(self, command: Command, timeout: float, stdin: str = "") -> Finished:
        os.chdir(self._scratch.path)
        return self._runner.run(command, self._env, stdin.encode(), timeout, self._thread)

    def mark(self) -> None:
        self._mark = self._scratch.snapshot(self._laid)

    def rewind(self) -> None:
        self._scratch.restore(self._mark)

    def without_own_paths(self, output: bytes) -> bytes:
        scratch = os.fsencode(self._scratch.path)
        output = output.replace(scratch + b"/", b"").replace(scratch, b".")
        return output.replace(os.path.dirname(scratch), b"..")

    def host_fault(self) -> tuple[str, str] | None:
        folder = os.path.dirname(os.path.dirname(self._scratch.path))
        if self._scratch.is_disk_full():
            return "disk_full", f"{folder} is full. Free it, or set TMPDIR."
        if not self._scratch.allows_programs():
            return "toolchain_fault", f"{folder} is mounted noexec. Set TMPDIR to another folder."
        return None
