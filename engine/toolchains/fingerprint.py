"""Hashing the files of a toolchain, and saying how two fingerprints differ."""

import hashlib
import os
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from ...events.types import Toolchain
from . import installation

_CACHES = {"__pycache__", ".git"}
# The sources of miniail in release 0.1.0, and today's, which differ only in speed.
_SAME_MINIAIL = ("16d3a148dc75c6aa", "19f689cded41172f")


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


def differences(
    before: dict[str, Toolchain], now: dict[str, Toolchain], ignored: Collection[str] = ()
) -> str:
    """What differs between two sets of fingerprints, or nothing. `ignored` are labels."""
    changes: list[str] = []
    for name, old in before.items():
        new = now.get(name, old)
        every = sorted({*old.hashes, *new.hashes}.difference(ignored))
        labels = [label for label in every if _differs(label, old, new)]
        labels += ["its version"] if old.version != new.version else []
        changes += [f"{', '.join(labels)} in {name}"] if labels else []
    return "; ".join(changes)


def _differs(label: str, before: Toolchain, now: Toolchain) -> bool:
    old, new = before.hashes.get(label, ""), now.hashes.get(label, "")
    if label.startswith(installation.LABEL):
        are_large = old.startswith(installation.LARGE) and new.startswith(installation.LARGE)
        if are_large or not old:  # Release 0.1.0 recorded no installation.
            return False
    return old != new and (old, new) != _SAME_MINIAIL


@lru_cache
def _file_hash(path: Path, _changed_at: int) -> bytes:
    """Cohorts often share a compiler, and one may be 100 MB."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
