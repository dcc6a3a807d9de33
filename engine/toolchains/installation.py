"""Noticing a change in the libraries that are installed with a tool.

A small installation is hashed. A large one may hold gigabytes, so a run records only where it lies,
and a resume looks there for anything that is newer than the run.
"""

import hashlib
import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...events.types import Toolchain
from ..paths import portable

LABEL = "the installation of "
LARGE = "large, in "

_LIBRARIES = ("lib", "lib32", "lib64", "libexec", "include", "share")
# The last is there so that an upgrade of the harness is no change of the Python that it lies in.
_IGNORED = ("__pycache__", ".git", "xmodel_harness")
_MANUALS = ("doc", "man")
_MOST_FILES = 1000
_MOST_BYTES = 16 << 20


class Installation(NamedTuple):
    """`mark` goes into the fingerprint. `files` is empty for a large one."""

    mark: str
    files: list[str]


def libraries_of(tools: list[Path], installed: list[Path]) -> frozenset[Path]:
    """The folders among `installed` that belong to these tools, and not to others on PATH."""
    paths = {path for tool in tools for path in (tool, tool.resolve())}
    prefixes = {path.parent.parent for path in paths}
    above = {parent for path in paths for parent in path.parents}
    return frozenset(
        folder.resolve()
        for folder in installed
        if (folder.name in _LIBRARIES and folder.parent in prefixes)
        or (folder.name == "node_modules" and folder in above)
    )


def survey(folders: Collection[Path], skipped: Collection[Path]) -> Installation:
    roots = sorted(set(folders).difference(skipped))
    files: dict[str, str] = {}  # By a name that is the same wherever the installation lies.
    size = 0
    for root in roots:
        for _, entries in _walk(str(root), set(map(str, skipped))):
            for entry in filter(_is_a_file, entries):
                files[entry.path.removeprefix(str(root.parent))] = entry.path
                size += entry.stat().st_size
                if len(files) > _MOST_FILES or size > _MOST_BYTES:
                    return Installation(LARGE + os.pathsep.join(map(portable, roots)), [])
    total = hashlib.sha256()
    for name, path in sorted(files.items()):
        total.update(os.fsencode(name))
        with suppress(PermissionError):
            total.update(Path(path).read_bytes())
    return Installation(total.hexdigest()[:16] if files else "", list(files.values()))


def large_changes(before: dict[str, Toolchain], now: dict[str, Toolchain], since: float) -> str:
    """What has changed in large installations since that time, or nothing."""
    marks = {
        (old.hashes[label], mark): f"{label} in {name}"
        for name, old in before.items()
        for label, mark in now.get(name, old).hashes.items()
        if mark.startswith(LARGE) and old.hashes.get(label, "").startswith(LARGE)
    }
    for (old, new), what in marks.items():
        # Folders that are gone have moved, as those inside an experiment's do.
        if old != new and all(map(os.path.isdir, _folders(old))):
            return f"{what} (it is another one)"
        if path := next(_written_since(_folders(new), since), None):
            return f"{what} ({path} is newer than the run)"
    return ""


def _folders(mark: str) -> list[str]:
    return [os.path.expanduser(path) for path in mark.removeprefix(LARGE).split(os.pathsep)]


def _written_since(roots: Iterable[str], since: float) -> Iterator[str]:
    """Files that were written, and folders that gained or lost an entry."""
    now = time.time()

    def is_new(path: str) -> bool:
        return since < os.lstat(path).st_mtime <= now

    for root in roots:
        for folder, entries in _walk(root, ()):
            yield from (entry.path for entry in entries if _is_a_file(entry) and is_new(entry.path))
            ignored = (entry.path for entry in entries if entry.name.startswith(_IGNORED))
            if is_new(folder) and not any(map(is_new, ignored)):
                yield folder


def _walk(root: str, skipped: Collection[str]) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    pending = [root]
    for folder in pending:
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if entry.path not in skipped]
        except OSError:
            continue
        yield folder, entries
        below = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
        pending += (
            e.path for e in below if not (e.name.startswith(_IGNORED) or e.name in _MANUALS)
        )


def _is_a_file(entry: os.DirEntry[str]) -> bool:
    return entry.is_file() and not entry.name.startswith(_IGNORED)
