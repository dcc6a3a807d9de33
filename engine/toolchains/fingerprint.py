"""Hashing the files of a toolchain, and saying how two fingerprints differ."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...events.types import Toolchain

INSTALLATION = "the installation of "  # How the label of one begins.

_CACHES = {"__pycache__", ".git"}
_NEVER_RUN = {*_CACHES, "doc", "man"}
_OUR_OWN = "xmodel_harness"  # So that an upgrade of the harness is no change of its Python.
_DATED = "dated:"
_SMALL_FILE = 1 << 20
_MOST_FILES_READ = 2000
_MOST_BYTES_READ = 32 << 20


class Installed(NamedTuple):
    """A file of an installation. `name` begins with its folder, such as `lib`."""

    name: str
    path: str
    size: int
    changed_at: int


def files_under(root: Path, skipped: Collection[Path]) -> Iterator[Path]:
    """In an order that is the same on every machine. All paths must be resolved."""
    if root.is_file() and root not in skipped:
        yield root
    for folder, folders, names in os.walk(root):
        kept = (name for name in folders if Path(folder, name) not in skipped)
        folders[:] = sorted(set(kept) - _CACHES)
        paths = (Path(folder, name) for name in sorted(names))
        yield from (path for path in paths if path not in skipped and path.is_file())


def content_hash(files: list[Path], root: Path | None = None) -> str:
    """Names count only below `root`, so that a toolchain may lie anywhere."""
    total = hashlib.sha256()
    for path in files:
        total.update(os.fsencode(path.relative_to(root)) if root else b"")
        total.update(_file_hash(path, path.stat().st_ctime_ns))
    return total.hexdigest()[:16]


def installed_files(folders: Iterable[Path], skipped: Collection[Path]) -> list[Installed]:
    """An installation may have 100,000 files, so this keeps to plain strings."""
    barred = set(map(str, skipped))
    pending = [(folder.name, str(folder)) for folder in folders if folder not in skipped]
    files: list[Installed] = []
    for name, folder in pending:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in _NEVER_RUN or _OUR_OWN in entry.name or entry.path in barred:
                    continue
                below = f"{name}/{entry.name}"
                if entry.is_dir(follow_symlinks=False):
                    pending.append((below, entry.path))
                elif entry.is_file():
                    status = entry.stat()
                    files.append(Installed(below, entry.path, status.st_size, status.st_mtime_ns))
    return sorted(files)


def installation_hash(files: list[Installed]) -> str:
    """Of the content, where that is quick to read. Other files count by their size and date."""
    small = [file for file in files if file.size <= _SMALL_FILE]
    is_quick = len(small) <= _MOST_FILES_READ and sum(f.size for f in small) <= _MOST_BYTES_READ
    read = {file for file in small if os.access(file.path, os.R_OK)} if is_quick else ()
    total = hashlib.sha256()
    for file in files:
        if file in read:
            total.update(os.fsencode(file.name) + Path(file.path).read_bytes())
        else:
            total.update(os.fsencode(f"{file.name} {file.size} {file.changed_at}"))
    return ("" if len(read) == len(files) else _DATED) + total.hexdigest()[:16]


def differences(
    before: dict[str, Toolchain], now: dict[str, Toolchain], *, on_one_machine: bool = False
) -> str:
    """What differs between two sets of fingerprints, or nothing."""

    def counts(label: str, old: Toolchain) -> bool:
        if label not in old.hashes:  # Release 0.1.0 recorded no installation.
            return not label.startswith(INSTALLATION)
        return on_one_machine or not old.hashes[label].startswith(_DATED)

    changes: list[str] = []
    for name, old in before.items():
        new = now.get(name, old)
        unequal = {label for label, _ in old.hashes.items() ^ new.hashes.items()}
        labels = sorted(label for label in unequal if counts(label, old))
        labels += ["its version"] if old.version != new.version else []
        changes += [f"{', '.join(labels)} in {name}"] if labels else []
    return "; ".join(changes)


@lru_cache
def _file_hash(path: Path, _changed_at: int) -> bytes:
    """Cohorts often share a compiler, and one may be 100 MB."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
