"""Running one command in a worker: fed, read and watched until nothing of it is left."""

import fcntl
import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ...events.cohort import Command
from ...events.plan import Limits
from .interface import Finished

if TYPE_CHECKING:
    from .confinement import ConfinedThread

_MB = 1 << 20
_CHUNK = 1 << 16
_CENSUS_INTERVAL = 0.05
_FROM_HARNESS = 0  # The worker's stdin, which hangs up when the harness dies.
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Runner:
    """One to a process, whose working folder is the command's and whose limits it inherits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._nothing = os.open(os.devnull, os.O_RDONLY)
        self._child_ended, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.signal(signal.SIGCHLD, lambda _signal, _frame: None)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        self._lifeline = _lifeline() if sys.platform == "linux" else None
        # DATA rather than AS, as runtimes reserve huge ranges that they never touch.
        _lower(resource.RLIMIT_DATA, limits.memory_mb * _MB)
        _lower(resource.RLIMIT_FSIZE, limits.disk_mb * _MB)
        _lower(resource.RLIMIT_CORE, 0)

    def run(
        self,
        command: Command,
        env: dict[str, str],
        stdin: bytes,
        timeout: float,
        thread: "ConfinedThread | None",
    ) -> Finished:
        """Raises OSError if the command cannot be started."""
        source, feed = os.pipe() if stdin else (os.dup(self._nothing), None)
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        theirs = (source, out_end, err_end)
        pipes = _Pipes(out, err, feed, stdin)

        def spawn() -> int:
            return os.posix_spawn(
                command[0],
                command,
                env,
                file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(theirs)],
                setsid=True,
                setsigdef=_IGNORED_BY_PYTHON,
            )

        try:
            try:
                pid = thread.call(spawn) if thread else spawn()
            finally:
                for fd in theirs:
                    os.close(fd)
            started = time.monotonic()
            try:
                if self._lifeline:
                    fcntl.fcntl(self._lifeline, fcntl.F_SETOWN, -pid)
                status, limit = self._watch(pid, pipes, timeout, thread)
            finally:
                _end_everything(pid)
            stdout, stderr = pipes.drain()
        finally:
            pipes.close()
        if pipes.longest > self._limits.output_mb * _MB:
            limit = f"more than {self._limits.output_mb} MB of output"
        elif status == -signal.SIGXFSZ:
            limit = f"more than {self._limits.disk_mb} MB of files"
        return Finished(status, stdout, stderr, limit, time.monotonic() - started)

    def _watch(
        self, pid: int, pipes: "_Pipes", timeout: float, thread: "ConfinedThread | None"
    ) -> tuple[int, str | None]:
        guard = thread and thread.guard
        poller = pipes.poller
        poller.register(self._child_ended, select.POLLIN)
        poller.register(_FROM_HARNESS, select.POLLHUP)
        if guard:
            poller.register(guard, select.POLLIN)
        started = now = time.monotonic()
        next_census = started + _CENSUS_INTERVAL
        limit = census = None
        while not limit and pipes.longest <= self._limits.output_mb * _MB:
            for fd, _ in poller.poll(max(next_census - now, 0) * 1000):
                if fd == self._child_ended:
                    os.read(fd, _CHUNK)
                    ended, status = os.waitpid(pid, os.WNOHANG)
                    if ended:
                        return os.waitstatus_to_exitcode(status), None
                    _reap_orphans(pid)
                elif fd == _FROM_HARNESS:
                    raise SystemExit
                elif guard and fd == guard.fileno():
                    guard.answer()
                else:
                    pipes.serve(fd)
            now = time.monotonic()
            if now >= next_census:
                from .census import Census  # Slow to import, and quick commands need none.

                census = census or Census(self._limits, timeout)
                limit = census.broken_limit(now - started)
                cost, now = time.monotonic() - now, time.monotonic()
                next_census = now + max(_CENSUS_INTERVAL, min(10 * cost, 4 * _CENSUS_INTERVAL))
        return -signal.SIGKILL, limit


class _Pipes:
    """Our ends of a command's three streams."""

    def __init__(self, out: int, err: int, feed: int | None, stdin: bytes) -> None:
        self._read = {out: bytearray(), err: bytearray()}
        self._unfinished = {out, err}
        self._feed, self._unsent = feed, memoryview(stdin)
        self.longest = 0
        self.poller = select.poll()
        for fd in self._read:
            self.poller.register(fd, select.POLLIN)
        if feed is not None:
            os.set_blocking(feed, False)
            self.poller.register(feed, select.POLLOUT)

    def serve(self, fd: int) -> None:
        if fd == self._feed:
            try:
                self._unsent = self._unsent[os.write(fd, self._unsent[:_CHUNK]) :]
            except BrokenPipeError:
                self._unsent = memoryview(b"")
            if not self._unsent:
                self.poller.unregister(fd)
                os.close(fd)
                self._feed = None
        elif chunk := os.read(fd, _CHUNK):
            self._read[fd] += chunk
            self.longest = max(self.longest, len(self._read[fd]))
        else:
            self.poller.unregister(fd)
            self._unfinished.remove(fd)

    def drain(self) -> tuple[bytes, ...]:
        for fd in tuple(self._unfinished):
            os.set_blocking(fd, False)
            with suppress(BlockingIOError):
                while fd in self._unfinished:
                    self.serve(fd)
        return tuple(map(bytes, self._read.values()))

    def close(self) -> None:
        for fd in (*self._read, self._feed):
            if fd is not None:
                os.close(fd)


def _lifeline() -> int:
    """A pipe that commands inherit. If the worker is killed, its closing kills their group."""
    theirs, _held_until_death = os.pipe()
    os.set_inheritable(theirs, True)
    fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
    return theirs


def _reap_orphans(command: int) -> None:
    """Collect the dead, which would else count as processes, but leave the command's status."""
    peek = os.WEXITED | os.WNOHANG | os.WNOWAIT
    while hasattr(os, "waitid") and (dead := os.waitid(os.P_ALL, 0, peek)):
        if dead.si_pid == command:
            return
        os.waitpid(dead.si_pid, 0)


def _end_everything(command: int) -> None:
    """Orphans fall to the worker, so once it has no children, nothing is left."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(command, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            from .census import descendants

            for process in descendants():
                # By group, which also catches a child that is being forked just now.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(os.getpgid(process.pid), signal.SIGKILL)
            time.sleep(0.001)


def _lower(kind: int, value: int) -> None:
    with suppress(ValueError, OSError):  # The user's own limit is lower still.
        resource.setrlimit(kind, (value, value))
