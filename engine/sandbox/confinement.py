"""Starting commands confined, without paying for a fork of Python each time.

Landlock, seccomp and capabilities belong to a thread, and a new process inherits them from the
thread that starts it. So one long-lived thread gives up its rights once and then does nothing
but spawn. The worker's main thread keeps its rights, to watch the commands and end them.
"""

import errno
import os
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

import py_landlock as landlock
import pyprctl
from py_landlock import AccessFs, Scope
from py_landlock.abi import get_supported_fs, get_supported_scope
from seccompy import CmpOp, Filter

from .access import Access
from .metadata_guard import MetadataGuard

T = TypeVar("T")

_READ = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV)
_ON_FILES = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE

# The network, other processes' memory, and kernel objects that outlive their maker.
_DENIED_CALLS = (
    *("socket", "connect", "bind", "io_uring_setup"),
    *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "bpf"),
    *("shmget", "shmat", "shmctl", "msgget", "msgctl", "semget", "semctl"),
    *("mq_open", "mq_unlink", "add_key", "request_key", "keyctl", "unshare", "setns"),
)
_CALLS_ON_A_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"),
    *("pidfd_open", "prlimit64"),
)
_INT = 0xFFFFFFFF  # The upper half of a register that holds a C int is noise.
_SOCKET_TYPE = 0xF


def prepare_worker() -> None:
    """Inherit orphans, so that none escapes, and keep this process's memory from its children."""
    pyprctl.set_child_subreaper(True)
    pyprctl.set_dumpable(False)


class ConfinedThread:
    """Runs functions with the rights of a model's program."""

    def __init__(self, access: Access, scratch: str) -> None:
        self._calls: SimpleQueue[Callable[[], Any]] = SimpleQueue()
        self._results: SimpleQueue[tuple[Any, Exception | None]] = SimpleQueue()
        self.guard: MetadataGuard | None = None
        self.protections = ["files", "sockets", "capabilities"]
        threading.Thread(target=self._serve, daemon=True).start()
        self.call(lambda: self._confine(access, (scratch, *access.writable)))

    def call(self, function: Callable[[], T]) -> T:
        self._calls.put(function)
        result, error = self._results.get()
        if error:
            raise error
        return result

    def can_read(self, path: str) -> bool:
        try:
            os.close(self.call(lambda: os.open(path, os.O_RDONLY)))
        except OSError:
            return False
        return True

    def _serve(self) -> None:
        while True:
            function = self._calls.get()
            try:
                self._results.put((function(), None))
            except Exception as error:
                self._results.put((None, error))

    def _confine(self, access: Access, writable: tuple[str, ...]) -> None:
        pyprctl.set_no_new_privs()
        scopes = _restrict_files(
            (access.readable, _READ),
            (access.listable, AccessFs.READ_DIR),
            ((*writable, os.devnull), _WRITE),
        )
        if Scope.SIGNAL in scopes:
            self.protections.append("signals")
        pyprctl.CapState().set_current()
        _denials().load()
        # A thread can have one listener, and some container runtimes have taken it.
        with suppress(OSError):
            self.guard = MetadataGuard(writable)
            self.protections.append("file metadata")


def _restrict_files(*grants: tuple[Iterable[str], AccessFs]) -> Scope:
    abi = landlock.get_abi_version()
    handled, scopes = get_supported_fs(abi), get_supported_scope(abi)
    ruleset = landlock.create_ruleset(
        landlock.RulesetAttr(handled_access_fs=handled, scoped=scopes)
    )
    for paths, rights in grants:
        on_folder, on_file = rights & handled, rights & handled & _ON_FILES
        for path in paths:
            try:
                fd = os.open(path, os.O_PATH)
            except OSError:
                continue
            allowed = on_folder if os.path.isdir(fd) else on_file
            landlock.add_rule(
                ruleset, landlock.PathBeneathAttr(allowed_access=allowed, parent_fd=fd)
            )
            os.close(fd)
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)
    return scopes


def _denials() -> Filter:
    denials = Filter()
    for name in _DENIED_CALLS:
        denials.errno(name, errno.EPERM)
    # Runtimes need socket pairs, but one for datagrams can write to any named socket.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        denials.errno("socketpair", errno.EPERM, args=[(1, CmpOp.MASKED_EQ, kind, _SOCKET_TYPE)])
    # Landlock's signal scope includes this very thread, and older kernels have no such scope.
    worker, harness = os.getpid(), os.getppid()
    everyone = -1
    targets = {threading.get_native_id(), worker, harness, everyone, -worker, -os.getpgid(harness)}
    for name in _CALLS_ON_A_PROCESS:
        for target in targets - {0}:
            denials.errno(name, errno.EPERM, args=[(0, CmpOp.MASKED_EQ, target & _INT, _INT)])
    return denials
