"""Choosing the way of confinement: with namespaces wherever the machine allows them."""

import os
import signal
import sys
from collections.abc import Iterable

from attrs import evolve

from ...events.plan import Limits
from .environment import MB
from .layout import Layout, on_disk

_SPARE_MB = 256  # In memory, beside a check's own files: its input, and a `match` command's.
_BLIND = (
    "it forbids user namespaces and seccomp listeners both, so a correct program could be denied "
    "/tmp unseen and be scored as failed. docs/reference/confinement.md says how to allow "
    "namespaces"
)


def settle(
    folder: str, limits: Limits, share_mb: int, needed: Iterable[str] | None
) -> tuple[Layout, Limits]:
    """Make this process a worker. `needed` are the paths that confined commands use, if any.

    Returns the limits that hold here. Without namespaces, it has `share_mb` of the disk at most.
    """
    os.mkdir(folder)
    layout = None
    if sys.platform == "linux":
        from . import kernel, namespaces

        if needed is not None:
            kernel.landlock_version()
            layout = namespaces.enter(folder, (limits.disk_mb + _SPARE_MB) * MB, needed)
            if not (layout or kernel.can_listen()):
                raise OSError(_BLIND)
        kernel.adopt_orphans()  # So that none escapes.
        kernel.signal_when_parent_dies(signal.SIGKILL)
        kernel.hide_own_memory()
    if layout:
        return layout, limits
    return on_disk(folder), evolve(limits, disk_mb=min(limits.disk_mb, share_mb))
