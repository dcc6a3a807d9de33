"""Running one command in a worker: read and watched until nothing of it is left."""

import errno
import fcntl
import os
import resource
import select
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from ...events.cohort import Command
from ...events.plan import Limits
from . import kinship
from .environment import MB
from .interface import CANNOT_EXECUTE, Finished
from .layout import Layout

if TYPE_CHECKING:
    from .census import Census
    from .confinement import ConfinedThread
    from .guard import Guard

_CHUNK = 1 << 16
_CENSUS_INTERVAL = 0.05
_FROM_HARNESS = 0  # The worker's stdin, which hangs up when the harness is done or dies.
_FASTEST_WRITING = 20_000  # MB a second.
# Any of these may be ignored here: by Python, or by whatever started the harness, such as nohup.
_SIGNALS = tuple(map(int, signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}))


class Runner:
    """One to a process, whose working folder is the command's and whose limits it inherits."""

    def __init__(self, limits: Limits, layout: Layout) -> None:
        self._limits = limits
        self._own_device = os.stat(layout.room).st_dev if layout.has_namespaces else None
        self._child_ended, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.signal(signal.SIGCHLD, lambda _signal, _frame: None)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        self._lifeline = _lifeline() if sys.platform == "linux" else None

    def run(
        self,
        command: Command,
        env: Mapping[str, str],
        stdin: str,
        timeout: float,
        thread: "ConfinedThread | None",
        disk_used: Callable[[], int],
    ) -> Finished:
        """`stdin` is the path of a file. Raises OSError if the command cannot be started."""
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        theirs = (os.open(stdin, os.O_RDONLY), out_end, err_end)
        pipes = _Pipes(out, err)
        start = partial(
            self._fork if thread and thread.watched else self._spawn, command, env, theirs
        )
        try:
            pid = thread.call(start) if thread else start()
            started = time.monotonic()
            try:
                if self._lifeline:
                    fcntl.fcntl(self._lifeline, fcntl.F_SETOWN, -pid)
                finished = self._watch(pid, pipes, timeout, thread, disk_used)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGKILL)
                end_children()
            stdout, stderr = pipes.drain()
        finally:
            # Its ends stay open till now, so that its exit wakes us once and not three times.
            for fd in (*theirs, out, err):
                os.close(fd)
        limits, limit, seconds = self._limits, finished.limit, time.monotonic() - started
        could_fill_disk = seconds * _FASTEST_WRITING > limits.disk_mb
        if pipes.longest > limits.output_mb * MB:
            limit = f"more than {limits.output_mb} MB of output"
        elif finished.status == -signal.SIGXFSZ or (
            could_fill_disk and disk_used() >= limits.disk_mb * MB
        ):
            limit = f"more than {limits.disk_mb} MB of files"
        return finished._replace(
            stdout=stdout,
            stderr=stderr,
            limit=limit,
            seconds=seconds,
            denied=thread.guard.denials.take() if thread and thread.guard else (),
        )

    def _spawn(self, command: Command, env: Mapping[str, str], streams: tuple[int, ...]) -> int:
        return os.posix_spawn(
            command[0],
            command,
            env,
            file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(streams)],
            setsid=True,
            setsigdef=_SIGNALS,
            setsigmask=(),
        )

    def _fork(self, command: Command, env: Mapping[str, str], streams: tuple[int, ...]) -> int:
        """Slower, but it leaves us free to answer when the guard is asked about this very start."""
        os.stat(command[0])
        if not os.access(command[0], os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        if pid := os.fork():
            return pid
        try:
            os.setsid()
            for to, fd in enumerate(streams):
                os.dup2(fd, to)
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            os.execve(command[0], list(command), env)
        except OSError as error:
            os.write(2, os.fsencode(f"cannot start {command[0]}: {error.strerror}"))
        finally:
            os._exit(CANNOT_EXECUTE)

    def _watch(
        self,
        pid: int,
        pipes: "_Pipes",
        timeout: float,
        thread: "ConfinedThread | None",
        disk_used: Callable[[], int],
    ) -> Finished:
        """How it ended, as yet without its output."""
        guard = thread and thread.guard
        poller = pipes.poller
        poller.register(self._child_ended, select.POLLIN)
        poller.register(_FROM_HARNESS, select.POLLHUP)
        if guard:
            poller.register(guard, select.POLLIN)
        last_census = now = time.monotonic()
        next_census = now + _CENSUS_INTERVAL
        limit = census = None
        while not limit and pipes.longest <= self._limits.output_mb * MB:
            for fd, _ in poller.poll(max(next_census - now, 0) * 1000):
                if fd == self._child_ended:
                    os.read(fd, _CHUNK)
                    if finished := self._collect(pid):
                        return finished
                elif fd == _FROM_HARNESS:
                    raise SystemExit
                elif guard and fd == guard.fileno():
                    guard.answer()
                else:
                    pipes.serve(fd)
            now = time.monotonic()
            if now >= next_census:
                census = census or self._census(timeout, disk_used, guard)
                limit = census.broken_limit(now - last_census)
                last_census, now = now, time.monotonic()
                cost = now - last_census
                next_census = now + max(_CENSUS_INTERVAL, min(10 * cost, 4 * _CENSUS_INTERVAL))
        return Finished(-signal.SIGKILL, b"", b"", limit, 0, slept=bool(census and census.slept))

    def _census(
        self, timeout: float, disk_used: Callable[[], int], guard: "Guard | None"
    ) -> "Census":
        from .census import Census  # Slow to import, and quick commands need none.
        from .clock import Clock

        clock = Clock(guard.is_asked) if guard else Clock()
        return Census(self._limits, timeout, disk_used, clock, self._own_device)

    def _collect(self, command: int) -> Finished | None:
        """Collect the dead, which would else count as processes, until the command is one."""
        while dead := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            had_helpers = (
                dead.si_pid == command and dead.si_status != 0 and kinship.had_helpers(command)
            )
            _, status, usage = os.wait4(dead.si_pid, 0)
            if dead.si_pid == command:
                limit = self._memory_limit(usage.ru_maxrss)
                status = os.waitstatus_to_exitcode(status)
                return Finished(status, b"", b"", limit, 0, had_helpers=had_helpers)
        return None

    def _memory_limit(self, peak_kb: int) -> str | None:
        """Catches a peak between two censuses. A new process starts out with our own peak."""
        if sys.platform != "linux" or peak_kb <= self._limits.memory_mb * 1024:
            return None
        is_ours = peak_kb <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return None if is_ours else f"more than {self._limits.memory_mb} MB of memory"


class _Pipes:
    """Our ends of a command's stdout and stderr."""

    def __init__(self, out: int, err: int) -> None:
        self._read = {out: bytearray(), err: bytearray()}
        self.longest = 0
        self.poller = select.poll()
        for fd in self._read:
            self.poller.register(fd, select.POLLIN)

    def serve(self, fd: int) -> None:
        self._read[fd] += os.read(fd, _CHUNK)
        self.longest = max(self.longest, len(self._read[fd]))

    def drain(self) -> tuple[bytes, ...]:
        while ready := [fd for fd, _ in self.poller.poll(0) if fd in self._read]:
            for fd in ready:
                self.serve(fd)
        return tuple(map(bytes, self._read.values()))


def _lifeline() -> int:
    """A pipe that commands inherit. If the worker is killed, its closing kills their group."""
    theirs, _held_until_death = os.pipe()
    os.set_inheritable(theirs, True)
    fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
    return theirs


def end_children() -> None:
    """In a process that adopts orphans, nothing that it started is left once it has none."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            from .census import descendants

            if not sum(_kill(process.pid) for process in descendants()):
                return
            time.sleep(0.001)


def _kill(pid: int) -> bool:
    """False if we may not, as where an unconfined program has become another user."""
    try:
        group = os.getpgid(pid)  # Its group also holds a child that is being forked just now.
        os.kill(pid if group == os.getpgrp() else -group, signal.SIGKILL)
    except (ProcessLookupError, PermissionError) as error:
        return isinstance(error, ProcessLookupError)
    return True
