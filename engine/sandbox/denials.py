"""What a command asked for and confinement refused, each with its mend."""

import os
import re

from .access import Access
from .interface import Denial
from .layout import TEMPORARY, Layout, is_within

_ORDINARY = (*TEMPORARY, "/dev/ptmx", "/dev/pts")
_NO_NAMESPACES = (
    "That takes user namespaces, which this machine forbids. docs/reference/confinement.md says "
    "how to allow them."
)
_OPTIONAL_CACHE = "/__pycache__"  # Python does without it, and says nothing.
_MOST_KEPT = 200


class Denials:
    """It is told of every attempt. Paths have no links in them."""

    def __init__(self, access: Access, layout: Layout, *, watched: bool) -> None:
        self._access, self._layout, self._watched = access, layout, watched
        self._writable = (*access.writable, *layout.devices, *layout.temporary)
        self._noted: dict[Denial, None] = {}

    def take(self) -> tuple[Denial, ...]:
        noted, self._noted = self._noted, {}
        return tuple(noted)

    def lack(self, what: str) -> None:
        self._note(Denial(what, _NO_NAMESPACES, ordinary=True))

    def note_writing(self, path: str) -> None:
        if not path.startswith("/") or path.startswith("/proc/") or _OPTIONAL_CACHE in path:
            return
        if is_within(path, self._writable) and not self._is_hidden(os.path.dirname(path)):
            return
        if self._is_ordinary(path):
            self.lack(f"write {_without_chance(path)}")
        elif self._watched:
            path = path.removeprefix(self._layout.host)
            mend = (
                "If the toolchain keeps a cache there, point it at {cache} in the cohort's `env`, "
                f"or add {os.path.dirname(path)} to `writable`."
            )
            self._note(Denial(f"write {path}", mend, ordinary=False))

    def note_reading(self, path: str) -> None:
        if path in TEMPORARY and not self._layout.has_namespaces:
            self.lack(f"list {path}")
        if not self._watched or is_within(path, ("/proc", self._layout.inputs)):
            return
        if _OPTIONAL_CACHE in path:
            return
        if is_within(path, self._writable) and not self._is_hidden(path):
            return
        path = path.removeprefix(self._layout.host)
        is_allowed = is_within(path, self._access.readable) or path in self._access.listable
        if not is_allowed and path.startswith("/") and os.path.exists(self._layout.host + path):
            mend = "If the toolchain needs it, add it, or its folder, to the cohort's `uses`."
            self._note(Denial(f"read {path}", mend, ordinary=False))

    def _is_hidden(self, path: str) -> bool:
        """Whether the host has it, behind a private temporary folder."""
        return not os.path.exists(path) and os.path.exists(self._layout.host + path)

    def _is_ordinary(self, path: str) -> bool:
        """With namespaces too, nothing could be written in a folder of the host's beneath /tmp."""
        folder = os.path.dirname(path)
        is_the_hosts = folder not in (*TEMPORARY, "/", "/dev", "/var") and os.path.isdir(folder)
        return not self._layout.has_namespaces and is_within(path, _ORDINARY) and not is_the_hosts

    def _note(self, denial: Denial) -> None:
        if len(self._noted) < _MOST_KEPT:
            self._noted[denial] = None


def _without_chance(path: str) -> str:
    """Without what changes from run to run: process ids, and the endings that mkstemp makes."""
    return re.sub(r"[._-][^\W_]{6}$|\d+", "*", path)
