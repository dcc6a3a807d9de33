"""The one interface for running commands apart from the machine, and from each other."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from ...events.cohort import Command
from .access import Access

CANNOT_EXECUTE = 126  # The status that a shell gives.
CACHE = "{cache}"  # In a cohort, a folder for build caches that lasts as long as the sweep.


class Denial(NamedTuple):
    """Something that a command asked the kernel for, and that confinement refused.

    `what` is the same from one run to the next, such as "write /tmp/out.txt". It is `ordinary` if
    any program may count on it, and only the way of confinement in force cannot provide it.
    """

    what: str
    mend: str
    ordinary: bool


class Finished(NamedTuple):
    """`status` is the exit status, or minus the signal. `limit` names the limit that it broke.

    One that failed `had_helpers` if it started other processes, whose death it may report as its
    own failure. One that timed out `slept` if much of that time passed in sleep.
    """

    status: int
    stdout: bytes
    stderr: bytes
    limit: str | None
    seconds: float
    denied: tuple[Denial, ...] = ()
    had_helpers: bool = True
    slept: bool = False


class Workspace(Protocol):
    """An empty folder and warm build caches for one check. No change to either outlasts it."""

    def lay(self, files: Mapping[str, str | bytes]) -> None: ...

    def remove(self, names: Iterable[str]) -> None: ...

    def has(self, name: str) -> bool: ...

    def run(
        self, command: Command, timeout: float, stdin: str = "", drivers: Collection[str] = ()
    ) -> Finished:
        """Raises OSError if the command cannot be started.

        Once one of the `drivers` has been opened, it is emptied as soon as the command goes on to
        another file of the workspace. So what a driver loads or starts cannot read it.
        """
        ...

    def mark(self) -> None:
        """Remember all that commands can write to, as it is now."""
        ...

    def rewind(self) -> None:
        """Go back to the mark, so that a case meets nothing that another has left."""
        ...

    def without_own_paths(self, output: bytes) -> bytes:
        """The same text whichever worker ran the command."""
        ...

    def host_fault(self) -> tuple[str, str] | None:
        """The cause, and a message with its mend, if the machine is unfit to run a check."""
        ...


class Sandbox(Protocol):
    def workspace(
        self, access: Access, env: Mapping[str, str], *, warms: bool = False, watched: bool = False
    ) -> AbstractContextManager[Workspace]:
        """One may be opened inside another, as for a `match` command.

        If it `warms` the caches, its changes to them stay. Ordinary denials are always reported,
        and the others if it is `watched`.
        """
        ...
