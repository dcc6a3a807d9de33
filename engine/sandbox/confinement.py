"""Starting commands confined, without paying for a fork of Python each time.

Landlock, seccomp and capabilities belong to a thread, and a new process inherits them from the
thread that starts it. So one long-lived thread gives up its rights once and then does nothing
but spawn. The worker's main thread keeps its rights, to watch the commands and end them.
"""

import errno
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from . import kernel, kinship
from .access import Access
from .guard import MAKE_OBJECTS, Guard
from .kernel import Call, Right
from .layout import Layout

T = TypeVar("T")

# Other processes' memory, ways around the other rules, and keys, which outlive their maker.
_DENIED_CALLS = (
    *("process_vm_readv", "process_vm_writev", "pidfd_getfd", "bpf", "io_uring_setup"),
    *("add_key", "request_key", "keyctl", "unshare", "setns"),
)
_USE_OBJECTS = ("shmat", "shmctl", "msgctl", "msgsnd", "msgrcv", "semctl", "semop", "mq_unlink")
_CALLS_ON_A_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"),
    *("pidfd_open", "prlimit64"),
)
_NAMES_ON_A_NETWORK = ("/etc/hosts", "/etc/services")
_EVERYONE = -1
_TRACE_ME = 0
_SOCKET_TYPE = 0xF
_DATAGRAMS = (socket.SOCK_DGRAM, socket.SOCK_RAW)


class ConfinedThread:
    """Runs functions with the rights of a model's program."""

    def __init__(self, access: Access, layout: Layout, *, watched: bool) -> None:
        self._calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self._results: SimpleQueue[tuple[Any, Exception | None]] = SimpleQueue()
        self.guard: Guard | None = None
        self.watched = watched
        threading.Thread(target=self._serve, daemon=True).start()
        self.call(lambda: self._confine(access, layout))

    @property
    def is_clean(self) -> bool:
        """System V objects last as long as the thread, whose namespace holds them."""
        return not (self.guard and self.guard.has_shared_objects)

    def call(self, function: Callable[[], T]) -> T:
        self._calls.put(function)
        result, error = self._results.get()
        if error:
            raise error
        return result

    def close(self) -> None:
        self._calls.put(None)
        if self.guard:
            self.guard.close()

    def _serve(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})  # Else it wakes us in vain.
        while function := self._calls.get():
            try:
                self._results.put((function(), None))
            except Exception as error:
                self._results.put((None, error))

    def _confine(self, access: Access, layout: Layout) -> None:
        if layout.has_namespaces:
            kernel.unshare(kernel.NEW_IPC)
        has_guard = kernel.can_listen()
        kernel.drop_privileges()
        kernel.restrict_files(_grants(access, layout))
        kernel.refuse(_refusals(layout, has_guard=has_guard))
        # Last, since from now on this thread's own calls would wait for an answer.
        if has_guard:
            self.guard = Guard(access, layout, watched=self.watched)


def protections(layout: Layout) -> list[str]:
    is_in_force = {
        "namespaces": layout.has_namespaces,
        "files": True,
        "sockets": True,
        "capabilities": True,
        "signals": layout.has_namespaces or kernel.landlock_version() >= kernel.SIGNALS,
        "file metadata": kernel.can_listen(),
    }
    return [name for name, holds in is_in_force.items() if holds]


def readable_among(paths: tuple[str, ...], access: Access, layout: Layout) -> list[str]:
    """Those that Landlock would let a command open, though none should be."""

    def attempt() -> Iterator[str]:
        kernel.drop_privileges()
        kernel.restrict_files(_grants(access, layout))
        for path in paths:
            with suppress(OSError):
                os.close(os.open(layout.host + path, os.O_RDONLY))
                yield path

    with ThreadPoolExecutor() as apart:
        return apart.submit(list, attempt()).result()


def _grants(access: Access, layout: Layout) -> dict[Right, list[str]]:
    """In /proc, namespaces or else the guard keep other processes out of sight."""
    readable = [*(layout.host + path for path in access.readable), layout.inputs, "/proc"]
    if layout.has_namespaces:
        readable += _NAMES_ON_A_NETWORK
    return {
        "read": readable,
        "list": [layout.host + path for path in access.listable],
        "write": [*access.writable, *layout.devices, *layout.temporary],
    }


def _refusals(layout: Layout, *, has_guard: bool) -> Iterator[tuple[Call, int]]:
    calls = [*map(Call, _DENIED_CALLS), Call("ptrace", 0, _TRACE_ME), *_calls_on_us()]
    if layout.has_namespaces:
        calls.append(Call("socket", 0, socket.AF_VSOCK))  # It leads out of any namespace.
    else:
        calls += map(Call, _USE_OBJECTS)
    if not has_guard:
        calls += map(Call, MAKE_OBJECTS)
        # Runtimes need socket pairs, but one for datagrams can write to any named socket.
        calls += (Call("socketpair", 1, kind, _SOCKET_TYPE) for kind in _DATAGRAMS)
        calls.append(Call("socket", 0, socket.AF_UNIX))
    if kernel.landlock_version() < kernel.TRUNCATION:
        # Opening a file without the right to write can still empty it.
        for name, flags in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                yield Call(name, flags, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE), errno.EACCES
        calls += [] if has_guard else [Call("truncate")]
    yield from ((call, errno.EPERM) for call in calls)
    yield Call("openat2"), errno.ENOSYS  # We cannot see its flags, and its callers know openat.


def _calls_on_us() -> Iterator[Call]:
    """Landlock's signal scope includes this very thread, and older kernels have no such scope."""
    targets = {threading.get_native_id(), os.getpid(), _EVERYONE}
    if server := os.getppid():  # In namespaces, it is out of sight.
        harness = kinship.parent_of(server)
        targets |= {server, harness, -os.getpgid(server), -os.getpgid(harness)}
    return (Call(name, 0, target) for name in _CALLS_ON_A_PROCESS for target in targets - {0})
