"""Where things lie for a worker, which depends on whether it has namespaces of its own."""

import os

from attrs import frozen

SCRATCH_NAMES = ("work", "match")
TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


@frozen
class Layout:
    """`folder` is the worker's own, on the host's disk. The scratch folders lie in `scratches`.

    Any command may write to the `temporary` folders, each of which must keep the names that go
    with it. With namespaces, the host's files are seen again beneath `host`, and whatever commands
    write lies in `room`, a file system of bounded size.
    """

    folder: str
    room: str
    scratches: str
    temporary: dict[str, frozenset[str]]
    host: str = ""

    @property
    def sweep(self) -> str:
        """The folder that all workers share, and that holds the caches."""
        return os.path.dirname(self.folder)

    @property
    def has_namespaces(self) -> bool:
        return bool(self.host)

    @property
    def devices(self) -> tuple[str, ...]:
        """Those that a command may write to."""
        terminals = ("/dev/pts",) if self.has_namespaces else ()
        return ("/dev/null", "/dev/zero", "/dev/full", *terminals)

    @property
    def tmpdir(self) -> str:
        return next(iter(self.temporary))

    @property
    def inputs(self) -> str:
        return os.path.join(self.room, "input")


def on_disk(folder: str) -> Layout:
    for name in (*SCRATCH_NAMES, "input", "tmp"):
        os.mkdir(os.path.join(folder, name))
    return Layout(folder, folder, folder, {os.path.join(folder, "tmp"): frozenset()})


def is_within(path: str, folders: tuple[str, ...]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)
