"""The calls to Linux that Python lacks. No other module knows the libraries that make them."""

import ctypes
import fcntl
import os
import struct
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

import py_landlock as landlock
import seccompy
from py_landlock import AccessFs, Scope
from seccompy.notify import FdFlag

NEW_MOUNTS, NEW_HOST_NAME, NEW_IPC = 0x20000, 0x4000000, 0x8000000
NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
BIND, MOVE, RECURSIVE, PRIVATE = 0x1000, 0x2000, 0x4000, 0x40000
# The first version of Landlock that can allow a move between folders, or deny the others.
MOVES, TRUNCATION, DEVICE_CONTROL, SIGNALS = 2, 3, 5, 6

Right = Literal["list", "read", "write"]

_SET_DEATH_SIGNAL, _SET_DUMPABLE, _SET_SUBREAPER, _SET_NO_NEW_PRIVILEGES = 1, 4, 36, 38
_CAPABILITIES_VERSION = 0x20080522
_NO_RANDOM_ADDRESSES = 0x40000
_DETACH = 2
# The library's own way to hear and answer takes five times as long, and a compiler asks often.
_RECEIVE, _ANSWER, _GO_AHEAD = 0xC0502100, 0xC0182101, 1
_QUESTION, _REPLY = struct.Struct("QI4xi12x6Q"), struct.Struct("QqiI")
_READ = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
_RIGHTS: dict[Right, AccessFs] = {
    "list": AccessFs.READ_DIR,
    "read": _READ,
    "write": ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK),
}
_ON_FILES = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_ADDED_IN = {
    MOVES: AccessFs.REFER,
    TRUNCATION: AccessFs.TRUNCATE,
    DEVICE_CONTROL: AccessFs.IOCTL_DEV,
}

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: object) -> None:
    if getattr(_libc, name)(*arguments) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")


def _prctl(option: int, value: int) -> None:
    _call("prctl", option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def adopt_orphans() -> None:
    _prctl(_SET_SUBREAPER, 1)


def hide_own_memory() -> None:
    _prctl(_SET_DUMPABLE, 0)


def signal_when_parent_dies(signal: int) -> None:
    _prctl(_SET_DEATH_SIGNAL, signal)


def drop_privileges() -> None:
    """Of this thread, for good."""
    _prctl(_SET_NO_NEW_PRIVILEGES, 1)
    _call("capset", (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)())


def fix_addresses() -> None:
    """Lay out the memory of later commands in the same way each time."""
    _call("personality", ctypes.c_ulong(_NO_RANDOM_ADDRESSES))


def unshare(namespaces: int) -> None:
    _call("unshare", namespaces)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    _call("mount", *names, ctypes.c_ulong(flags), options.encode())


def unmount(target: str) -> None:
    _call("umount2", os.fsencode(target), _DETACH)


@cache
def landlock_version() -> int:
    try:
        return landlock.get_abi_version()
    except landlock.LandlockError as error:
        raise OSError(f"Landlock is not available: {error}") from error


def restrict_files(grants: Mapping[Right, Iterable[str]]) -> None:
    """Leave this thread only these rights, beneath those of these paths that exist."""
    version = landlock_version()
    handled = ~AccessFs(sum(right for since, right in _ADDED_IN.items() if since > version))
    scopes = ~Scope(0) if version >= SIGNALS else Scope(0)
    ruleset = landlock.create_ruleset(
        landlock.RulesetAttr(handled_access_fs=handled, scoped=scopes)
    )
    for right, paths in grants.items():
        on_folder, on_file = _RIGHTS[right] & handled, _RIGHTS[right] & handled & _ON_FILES
        for path in paths:
            try:
                fd = os.open(path, os.O_PATH)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            allowed = on_folder if os.path.isdir(fd) else on_file
            rule = landlock.PathBeneathAttr(allowed_access=allowed, parent_fd=fd)
            landlock.add_rule(ruleset, rule)
            os.close(fd)
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)


class Call(NamedTuple):
    """A system call: every one by this name, or those whose `argument` has `value` under `mask`."""

    name: str
    argument: int | None = None
    value: int = 0
    mask: int = 0xFFFFFFFF  # The upper half of a register that holds a C int is noise.


class Question(NamedTuple):
    id: int
    thread: int
    name: str
    arguments: list[int]


def refuse(calls: Iterable[tuple[Call, int]]) -> None:
    """Make each of these fail with its errno, in this thread and all that it starts."""
    rules = seccompy.Filter()
    for call, error in calls:
        if (number := _number(call)) is not None:
            rules.errno(number, error, args=_conditions(call))
    rules.load()


@cache
def can_listen() -> bool:
    """A thread can have only one listener, and some container runtimes have taken it."""
    with suppress(OSError), ThreadPoolExecutor() as apart:
        apart.submit(Listener, (), ()).result().close()
        return True
    return False


class Listener:
    """The kernel asks it about these calls, from the thread that makes it and all it starts."""

    def __init__(self, calls: Iterable[Call], exceptions: Iterable[Call]) -> None:
        self._names: dict[int, str] = {}
        flags = seccompy.FilterFlag.NEW_LISTENER
        if seccompy.flag_supported(steady := flags | seccompy.FilterFlag.WAIT_KILLABLE_RECV):
            flags = steady  # So that a signal does not interrupt a call while we think about it.
        rules = seccompy.Filter(flags=flags)
        for call in exceptions:
            rules.allow(call.name, args=_conditions(call))
        for call in calls:
            if (number := _number(call)) is not None:
                self._names[number] = call.name
                rules.notify(number, args=_conditions(call))
        listener = rules.load()
        assert listener is not None
        with suppress(OSError):  # Quicker, from Linux 6.6.
            listener.set_flags(FdFlag.SYNC_WAKE_UP)
        self._fd, self.close = listener.fileno(), listener.close

    def fileno(self) -> int:
        return self._fd

    def receive(self) -> Question:
        asked = bytearray(_QUESTION.size)
        fcntl.ioctl(self._fd, _RECEIVE, asked)
        ticket, thread, number, *arguments = _QUESTION.unpack(asked)
        return Question(ticket, thread, self._names[number], arguments)

    def answer(self, question: Question, error: int | None) -> None:
        """With None the call goes ahead. Otherwise it ends with this errno, which may be 0."""
        outcome = (0, _GO_AHEAD) if error is None else (-error, 0)
        fcntl.ioctl(self._fd, _ANSWER, _REPLY.pack(question.id, 0, *outcome))


def _number(call: Call) -> int | None:
    with suppress(ValueError):  # Newer architectures lack the oldest calls.
        return seccompy.syscall_nr(call.name)


def _conditions(call: Call) -> list[tuple[int, int, int, int]]:
    if call.argument is None:
        return []
    return [(call.argument, seccompy.CmpOp.MASKED_EQ, call.value & call.mask, call.mask)]
