"""Landlock does not cover a file's mode, owner, times or attributes.

Linkers and build tools need those calls, so the kernel asks us about each one, and we let it
through only inside the writable folders.
"""

import ctypes
import errno
import os
from contextlib import suppress

from seccompy import Filter, FilterFlag, syscall_nr
from seccompy.notify import Notification, RespFlag

_BY_PATH = (
    *("chmod", "chown", "lchown", "utime", "utimes", "truncate"),
    *("setxattr", "lsetxattr", "removexattr", "lremovexattr"),
)
_BY_DESCRIPTOR = ("fchmod", "fchown", "fsetxattr", "fremovexattr")
_BY_BOTH = (
    *("fchmodat", "fchmodat2", "fchownat", "futimesat", "utimensat"),
    *("setxattrat", "removexattrat"),
)
_PATH_MAX = 4096


class MetadataGuard:
    """Built on the thread to confine; `answer` is called from one that is not."""

    def __init__(self, writable: tuple[str, ...]) -> None:
        self._writable = tuple(os.path.join(folder, "") for folder in writable)
        self._names: dict[int, str] = {}
        questions = Filter(flags=FilterFlag.NEW_LISTENER)
        for name in (*_BY_PATH, *_BY_DESCRIPTOR, *_BY_BOTH):
            with suppress(ValueError):  # Newer architectures lack the oldest calls.
                self._names[syscall_nr(name)] = name
                questions.notify(name)
        listener = questions.load()
        assert listener is not None
        self._listener = listener

    def fileno(self) -> int:
        return self._listener.fileno()

    def answer(self) -> None:
        with suppress(OSError):  # The caller may die at any moment.
            question = self._listener.recv()
            if self._is_allowed(question):
                self._listener.respond(question.id, flags=RespFlag.CONTINUE)
            else:
                self._listener.respond(question.id, error=errno.EPERM)

    def _is_allowed(self, question: Notification) -> bool:
        name, process = self._names[question.nr], f"/proc/{question.pid}"
        descriptor = -1 if name in _BY_PATH else ctypes.c_int(question.args[0]).value
        address = 0 if name in _BY_DESCRIPTOR else question.args[name in _BY_BOTH]
        base = f"{process}/cwd" if descriptor < 0 else f"{process}/fd/{descriptor}"
        try:
            path = _read_path(process, address) if address else ""
            target = os.path.realpath(os.path.join(base, path.replace("/proc/self", process, 1)))
        except (OSError, OverflowError, RecursionError):
            return False
        return target.startswith(self._writable)


def _read_path(process: str, address: int) -> str:
    with open(f"{process}/mem", "rb", buffering=0) as memory:
        return os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, address).partition(b"\0")[0])
