"""The system calls that Landlock cannot judge. The kernel asks us about each one.

They are those that change a file's mode, owner, times or attributes, and those that reach a Unix
socket by its path. Without namespaces we also see every file that is opened, which keeps other
processes' part of /proc closed, and tells us what a command was denied.
"""

import errno
import os
import re
import select
import socket
from collections.abc import Callable
from contextlib import suppress

from . import kernel, kinship
from .access import Access
from .caller import Caller
from .denials import Denials
from .kernel import Call, Question
from .layout import Layout, is_within

MAKE_OBJECTS = ("shmget", "msgget", "semget", "mq_open")

# For each call, the places of its arguments: a folder's or file's descriptor, and a path.
_Places = tuple[int | None, int | None]
_BY_PATH, _BY_DESCRIPTOR, _BY_BOTH = (None, 0), (0, None), (0, 1)
_METADATA: dict[str, _Places] = {
    **dict.fromkeys(("chmod", "chown", "lchown", "utime", "utimes", "truncate"), _BY_PATH),
    **dict.fromkeys(("setxattr", "lsetxattr", "removexattr", "lremovexattr"), _BY_PATH),
    **dict.fromkeys(("fchmod", "fchown", "fsetxattr", "fremovexattr"), _BY_DESCRIPTOR),
    **dict.fromkeys(("fchmodat", "fchmodat2", "fchownat", "futimesat", "utimensat"), _BY_BOTH),
    **dict.fromkeys(("setxattrat", "removexattrat"), _BY_BOTH),
}
_OPENING: dict[str, _Places] = {"open": _BY_PATH, "openat": _BY_BOTH}
_MAKING: dict[str, _Places] = {
    **dict.fromkeys(("creat", "mkdir", "mknod"), _BY_PATH),
    **dict.fromkeys(("mkdirat", "mknodat"), _BY_BOTH),
    "symlink": (None, 1),
    "symlinkat": (1, 2),
}
_MOVING: dict[str, tuple[_Places, _Places]] = {
    **dict.fromkeys(("rename", "link"), (_BY_PATH, (None, 1))),
    **dict.fromkeys(("renameat", "renameat2", "linkat"), (_BY_BOTH, (2, 3))),
}
_ALSO_JUDGED_BY_LANDLOCK = {*_OPENING, *_MAKING, *_MOVING, "execve"}
_FLAGS_AT = {"fchownat": 4, "utimensat": 3, "fchmodat2": 3}
_INSTALLED = ("/usr/", "/lib", "/etc/", "/opt/", "/nix/", "/home/", "/root/")
_NO_FOLLOW = 0x100
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_OF_A_PROCESS = re.compile(r"/proc/(\d+)/")


class Guard:
    """Built on the thread to confine; `answer` is called from one that is not.

    If it is `watched`, `on_opening` is told of each file before a command reads or executes it.
    """

    def __init__(self, access: Access, layout: Layout, *, watched: bool) -> None:
        self._has_namespaces = layout.has_namespaces
        self._writable = (*access.writable, *layout.temporary)
        self._shared = set(layout.temporary).difference(access.writable)  # Like anyone's /tmp.
        self._watched = watched
        self.denials = Denials(access, layout, watched=watched)
        self.has_shared_objects = False
        self.on_opening: Callable[[str], None] | None = None
        self._judges: dict[str, Callable[[Question, Caller], int | None]] = {
            **dict.fromkeys(_METADATA, self._change_metadata),
            **dict.fromkeys(("connect", "sendto", "sendmsg", "sendmmsg"), self._reach_socket),
            **dict.fromkeys(MAKE_OBJECTS, self._make_object),
        }
        exceptions = [Call("sendto", 4, 0, mask=2**64 - 1)]  # It has no address.
        if watched or not layout.has_namespaces:
            self._judges |= dict.fromkeys(_OPENING, self._open)
            self._judges |= dict.fromkeys(_MAKING, self._make)
        if not layout.has_namespaces or kernel.landlock_version() < kernel.MOVES:
            self._judges |= dict.fromkeys(_MOVING, self._move)
        if watched:
            self._judges["execve"] = self._execute
        if not layout.has_namespaces:
            self._judges |= {"socket": self._make_socket, "bind": self._bind}
            exceptions.append(Call("socket", 0, socket.AF_UNIX))
        self._listener = kernel.Listener(map(Call, self._judges), exceptions)
        self.fileno, self.close = self._listener.fileno, self._listener.close

    def is_asked(self) -> bool:
        poller = select.poll()
        poller.register(self.fileno(), select.POLLIN)
        return bool(poller.poll(0))

    def answer(self) -> None:
        with suppress(OSError):  # The caller may die at any moment.
            question = self._listener.receive()
            try:
                error = self._judges[question.name](question, Caller(question.thread))
            except (OSError, OverflowError, RecursionError):  # We cannot read its arguments.
                error = None if question.name in _ALSO_JUDGED_BY_LANDLOCK else errno.EPERM
            self._listener.answer(question, error)

    def _change_metadata(self, question: Question, caller: Caller) -> int | None:
        flags = question.arguments[_FLAGS_AT[question.name]] if question.name in _FLAGS_AT else 0
        follow = not (question.name.startswith("l") or flags & _NO_FOLLOW)
        path = _path(question, caller, _METADATA[question.name], follow=follow)
        is_a_stream = not path.startswith("/")
        is_its_own = is_within(path, self._writable) and path not in self._shared
        return None if is_a_stream or is_its_own else errno.EPERM

    def _reach_socket(self, question: Question, caller: Caller) -> int | None:
        _, first, second, _, fourth, fifth = question.arguments
        if question.name in ("connect", "sendto"):
            addresses = [(first, second) if question.name == "connect" else (fourth, fifth)]
        else:
            addresses = caller.addresses(first, second if question.name == "sendmmsg" else 1)
        for address in addresses:
            path = caller.socket_path(*address)
            if path == "" and not self._has_namespaces:  # The host's abstract sockets.
                return errno.EPERM
            if path and not is_within(path, self._writable):
                return errno.EACCES
        return None

    def _make_socket(self, _question: Question, _caller: Caller) -> int:
        self.denials.lack("open a network socket")
        return errno.EPERM

    def _bind(self, question: Question, caller: Caller) -> int | None:
        if path := caller.socket_path(*question.arguments[1:3]):
            return self.denials.note_writing(path)
        self.denials.lack("listen on an abstract socket")
        return errno.EPERM

    def _make_object(self, _question: Question, _caller: Caller) -> int | None:
        if self._has_namespaces:
            self.has_shared_objects = True
            return None
        self.denials.lack("use System V objects or message queues")
        return errno.EPERM

    def _open(self, question: Question, caller: Caller) -> int | None:
        at = 0 if question.name == "open" else 1
        address, flags = question.arguments[at : at + 2]
        is_routine = not (self._watched or flags & _WRITES)
        if is_routine and os.path.normpath(caller.name(address)).startswith(_INSTALLED):
            return None  # Nearly all are like this, so it must be quick.
        path = _path(question, caller, _OPENING[question.name])
        process = None if self._has_namespaces else _OF_A_PROCESS.match(path)
        if process and not _is_ours(int(process[1])):
            return errno.EACCES
        if flags & _WRITES:
            self.denials.note_writing(path)
        elif not flags & os.O_PATH:
            self._read(path)
        return None

    def _make(self, question: Question, caller: Caller) -> None:
        path = _path(question, caller, _MAKING[question.name])
        if question.name == "creat" or not os.path.exists(path):
            self.denials.note_writing(path)

    def _execute(self, question: Question, caller: Caller) -> None:
        self._read(_path(question, caller, _BY_PATH))

    def _read(self, path: str) -> None:
        self.denials.note_reading(path)
        if self.on_opening:
            self.on_opening(path)

    def _move(self, question: Question, caller: Caller) -> int | None:
        old, new = (_path(question, caller, at, follow=False) for at in _MOVING[question.name])
        self.denials.note_writing(new)
        is_ours = all(is_within(os.path.dirname(path), self._writable) for path in (old, new))
        has_flags = question.name in ("renameat2", "linkat") and question.arguments[4]
        if kernel.landlock_version() >= kernel.MOVES or has_flags or not is_ours:
            return None
        try:  # The first Landlock refuses any move to another folder, so we make it ourselves.
            if question.name.startswith("link"):
                os.link(old, new, follow_symlinks=False)
            else:
                os.rename(old, new)
        except OSError as error:
            return error.errno
        return 0


def _path(question: Question, caller: Caller, places: _Places, *, follow: bool = True) -> str:
    descriptor, address = (None if at is None else question.arguments[at] for at in places)
    return caller.path(descriptor, address or 0, follow=follow)


def _is_ours(process: int) -> bool:
    """Orphans fall to the worker, so it is an ancestor of all that a command has started."""
    with suppress(OSError):
        while process > 1 and process != os.getpid():
            process = kinship.parent_of(process)
    return process == os.getpid()
