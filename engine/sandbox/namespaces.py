"""An ordinary machine of a worker's own: its processes, loopback, /dev and temporary folders."""

import fcntl
import os
import socket
import struct
from collections.abc import Iterable
from pathlib import Path

from . import kernel
from .layout import SCRATCH_NAMES, TEMPORARY, Layout
from .scratch import SMALLEST_FILE

_HOST, _ROOM, _SCRATCHES = "/dev/host", "/dev/xmodel", "/tmp/xmodel-scratch"
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_READY = b"!"


def enter(folder: str, size: int, needed: Iterable[str]) -> Layout | None:
    """Go on as the first process of new namespaces, or return None where they are forbidden.

    The new process takes the place of this one, which ends: it falls to the ancestor that adopts
    orphans. Of the host's temporary folders, only what leads to the `needed` paths stays in sight.
    """
    ours, theirs = socket.socketpair()
    # A child tries, since some machines refuse only at a step from which there is no way back.
    if not (child := os.fork()):
        ours.close()
        try:
            with theirs:
                _become_first_process()
                layout = _furnish(folder, size, [folder, *needed])
                theirs.send(_READY)
                theirs.recv(1)  # Until both forebears have ended, and we have our last parent.
                return layout
        except BaseException:
            os._exit(1)
    theirs.close()
    os.waitpid(child, 0)
    with ours:
        if ours.recv(1):
            os._exit(0)
    return None


def _become_first_process() -> None:
    """When that process ends, for whatever reason, the kernel kills all the others."""
    user, group = os.geteuid(), os.getegid()
    kernel.unshare(kernel.NEW_USERS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    kernel.unshare(kernel.NEW_MOUNTS | kernel.NEW_PIDS | kernel.NEW_NETWORK | kernel.NEW_HOST_NAME)
    if os.fork():
        os._exit(0)


def _furnish(folder: str, size: int, needed: list[str]) -> Layout:
    kernel.mount("", "/", flags=kernel.PRIVATE | kernel.RECURSIVE)
    kernel.mount("proc", "/proc", "proc")
    places = [path for path in TEMPORARY if os.path.isdir(path) and not os.path.islink(path)]
    _make_devices(folder)
    os.mkdir(_ROOM)
    kernel.mount("tmpfs", _ROOM, "tmpfs", options=f"size={size},nr_inodes={size // SMALLEST_FILE}")
    os.mkdir(f"{_ROOM}/input")
    for name in SCRATCH_NAMES:
        os.makedirs(f"{_ROOM}{_SCRATCHES}/{name}")
        _pin(f"{_ROOM}{_SCRATCHES}/{name}")
    os.chmod(_ROOM + _SCRATCHES, 0o555)
    _pin(_ROOM + _SCRATCHES)
    temporary: dict[str, frozenset[str]] = {}
    for place in dict.fromkeys(("/tmp", "/dev/shm", *places)):
        os.makedirs(_ROOM + place, exist_ok=True)
        os.chmod(_ROOM + place, 0o1777)
        for link in _link_to_host(place, _ROOM + place, needed):
            _pin(link)
        kernel.mount(_ROOM + place, place, flags=kernel.BIND)
        temporary[place] = frozenset(os.listdir(place))
    temporary[_SCRATCHES] = frozenset(SCRATCH_NAMES)  # They lie in /tmp, so are as writable.
    temporary[f"{_SCRATCHES}/{SCRATCH_NAMES[-1]}"] = frozenset()
    _link_to_host("/dev", "/dev", needed)
    _make_network()
    return Layout(folder, _ROOM, _SCRATCHES, temporary, _HOST)


def _make_devices(folder: str) -> None:
    """A new /dev, which is also the one place where we can make room to mount more."""
    kernel.mount("tmpfs", folder, "tmpfs", options="mode=755")
    for name in ("host", "shm", "pts"):
        os.mkdir(f"{folder}/{name}")
    kernel.mount("/", f"{folder}/host", flags=kernel.BIND | kernel.RECURSIVE)
    kernel.unmount(f"{folder}/host{folder}")
    for name in _DEVICES:
        if os.path.exists(f"/dev/{name}"):
            Path(folder, name).touch()
            kernel.mount(f"/dev/{name}", f"{folder}/{name}", flags=kernel.BIND)
    for name, target in {**_LINKS, "ptmx": "pts/ptmx"}.items():
        os.symlink(target, f"{folder}/{name}")
    kernel.mount("devpts", f"{folder}/pts", "devpts", options="newinstance,ptmxmode=666")
    os.chdir(folder)
    kernel.mount(".", "/dev", flags=kernel.MOVE)
    os.chdir("/")


def _link_to_host(place: str, stand_in: str, needed: list[str]) -> list[str]:
    """Links and not mounts, since beneath a mount Landlock would grant what it grants in /tmp."""
    names = {
        path.split("/")[place.count("/") + 1] for path in needed if path.startswith(place + "/")
    }
    if place in needed:
        names.update(os.listdir(_HOST + place))
    links: list[str] = []
    for name in names.difference(os.listdir(stand_in), ("", os.curdir, os.pardir)):
        links.append(f"{stand_in}/{name}")
        os.symlink(f"{_HOST}{place}/{name}", links[-1])
    return links


def _pin(path: str) -> None:
    """What is mounted on cannot be removed or renamed, not even by `rm -rf /tmp/*`."""
    fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    kernel.mount(f"/proc/self/fd/{fd}", f"/proc/self/fd/{fd}", flags=kernel.BIND)
    os.close(fd)


def _make_network() -> None:
    socket.sethostname("localhost")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # Else a port that one check has used stays taken for a minute.
    Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
    if os.path.exists("/etc/hosts"):
        Path(_ROOM, "hosts").write_text("127.0.0.1 localhost\n::1 ip6-localhost\n")
        kernel.mount(f"{_ROOM}/hosts", "/etc/hosts", flags=kernel.BIND)
