"""Reading the arguments of a system call from the thread that waits for our answer."""

import os
import re
import socket
import struct
from contextlib import suppress

_PATH_MAX = 4096
_CURRENT_FOLDER = -100
_ITS_OWN = re.compile(r"^/(?:proc/(?:thread-)?self|dev(?=/fd/))(?=/|$)")
_STREAMS = {"/dev/stdin": "/dev/fd/0", "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}
_MESSAGE = struct.Struct("PI52x")  # The start of a struct mmsghdr: an address and its length.
_MOST_MESSAGES = 1024


class Caller:
    def __init__(self, thread: int) -> None:
        self._folder = f"/proc/{thread}"

    def name(self, address: int) -> str:
        return os.fsdecode(self._read(address, _PATH_MAX).partition(b"\0")[0]) if address else ""

    def path(self, descriptor: int | None, address: int, *, follow: bool = True) -> str:
        """The file that is meant, with no links in its name, whether it exists or not."""
        return self._resolved(descriptor, self.name(address), follow)

    def socket_path(self, address: int, length: int) -> str | None:
        """None if this is not the address of a Unix socket; "" if that has no path."""
        data = self._read(address, min(length & 0xFFFFFFFF, _PATH_MAX)) if address else b""
        if data[:2] != struct.pack("H", socket.AF_UNIX):
            return None
        name = os.fsdecode(data[2:].partition(b"\0")[0])
        return name and self._resolved(None, name, True)

    def addresses(self, messages: int, count: int) -> list[tuple[int, int]]:
        size = min(count, _MOST_MESSAGES) * _MESSAGE.size
        return list(_MESSAGE.iter_unpack(self._read(messages, size).ljust(size, b"\0")))

    def _resolved(self, descriptor: int | None, name: str, follow: bool) -> str:
        number = _CURRENT_FOLDER if descriptor is None else _as_int(descriptor)
        base = "cwd" if number == _CURRENT_FOLDER else f"fd/{number}"
        name = _ITS_OWN.sub(self._folder, _STREAMS.get(name, name))
        path = name if name.startswith("/") else f"{self._folder}/{base}/{name}".removesuffix("/")
        with suppress(OSError):  # The kernel is ten times as quick as realpath.
            fd = os.open(path, os.O_PATH if follow or not name else os.O_PATH | os.O_NOFOLLOW)
            try:
                return os.readlink(f"/proc/self/fd/{fd}")
            finally:
                os.close(fd)
        return os.path.realpath(path)

    def _read(self, address: int, size: int) -> bytes:
        memory = os.open(f"{self._folder}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, address)
        finally:
            os.close(memory)


def _as_int(register: int) -> int:
    return (register + 2**31) % 2**32 - 2**31
